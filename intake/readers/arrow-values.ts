import { type DataType, type Field, Precision, type Table, Type } from "@uwdata/flechette";
import { jsonNumber, momentText, singleText, type ValueColumn } from "./values.ts";

/** A column of an Arrow table, or a member of one of its structs. */
interface Leaf {
  name: string;
  type: DataType;
  at(row: number): unknown;
}

type Members = Record<string, unknown>;

const BYTES: number[] = [Type.Binary, Type.LargeBinary, Type.FixedSizeBinary, Type.BinaryView];
const NUMBERS: number[] = [Type.Int, Type.Float, Type.Decimal, Type.Duration];

/** The type of the values, however they are encoded. */
function plainType(type: DataType): DataType {
  if (type.typeId === Type.Dictionary) return plainType(type.dictionary);
  return type.typeId === Type.RunEndEncoded ? plainType(type.children[1].type) : type;
}

function leavesOf({ name, type: encoded }: Pick<Field, "name" | "type">, at: Leaf["at"]): Leaf[] {
  const type = plainType(encoded);
  if (type.typeId !== Type.Struct) return [{ name, type, at }];
  return type.children.flatMap((member) =>
    leavesOf({ ...member, name: `${name}.${member.name}` }, (row) => (at(row) as Members | null)?.[member.name]),
  );
}

function holdsBytes(encoded: DataType): boolean {
  const type = plainType(encoded);
  return BYTES.includes(type.typeId) || ("children" in type && type.children.some((child) => holdsBytes(child.type)));
}

function decimalText(digits: string, scale: number): string {
  if (scale <= 0) return digits === "0" ? digits : digits + "0".repeat(-scale);
  const padded = digits.replace("-", "").padStart(scale + 1, "0");
  return `${digits.startsWith("-") ? "-" : ""}${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
}

function scalarText(value: unknown, type: DataType): string {
  switch (type.typeId) {
    case Type.Float:
      return type.precision === Precision.DOUBLE ? String(value) : singleText(Number(value));
    case Type.Decimal:
      return decimalText(String(value), type.scale);
    case Type.Date:
      return momentText(BigInt(Number(value)), 1000n).slice(0, -9);
    case Type.Timestamp:
      return momentText(BigInt(String(value)), 1000n ** BigInt(type.unit));
    case Type.Time:
      return momentText(BigInt(String(value)), 1000n ** BigInt(type.unit)).slice(11);
    case Type.Duration:
      return String(Number(value) / 1000 ** type.unit);
    default:
      return String(value);
  }
}

function jsonOf(value: unknown, encoded: DataType): string {
  if (value === null || value === undefined) return "null";
  const type = plainType(encoded);
  if (type.typeId === Type.Struct) {
    const members = type.children.map(
      ({ name, type }) => `${JSON.stringify(name)}:${jsonOf((value as Members)[name], type)}`,
    );
    return `{${members}}`;
  }
  if (type.typeId === Type.Map) {
    const [key, item] = (type.children[0].type as { children: Field[] }).children as [Field, Field];
    const entries = (value as unknown[][]).map(
      ([name, held]) => `${JSON.stringify(textOf(name, plainType(key.type)))}:${jsonOf(held, item.type)}`,
    );
    return `{${entries}}`;
  }
  if (isNested(type)) {
    const [item] = type.children as [Field];
    return `[${Array.from(value as Iterable<unknown>, (held) => jsonOf(held, item.type))}]`;
  }
  const text = scalarText(value, type);
  if (type.typeId === Type.Bool) return text;
  return NUMBERS.includes(type.typeId) ? jsonNumber(text) : JSON.stringify(text);
}

function isNested(type: DataType): type is DataType & { children: Field[] } {
  return "children" in type && type.typeId !== Type.Union;
}

function textOf(value: unknown, type: DataType): string {
  if (value === null || value === undefined) return "";
  return isNested(type) ? jsonOf(value, type) : scalarText(value, type);
}

/** A table's columns, with the members of each struct as columns of their own. Moments are in UTC, beside their zone. */
export function columnsOf(table: Table): (ValueColumn & { zone?: string | null; isDuration?: boolean })[] {
  return table.schema.fields
    .flatMap((field, index) => {
      const column = table.getChildAt(index);
      return leavesOf(field, (row) => column.at(row));
    })
    .map(({ name, type, at }) => {
      if (holdsBytes(type)) return { name, bytes: (row) => (isNested(type) ? null : (at(row) as Uint8Array | null)) };
      const zone = type.typeId === Type.Timestamp ? type.timezone : undefined;
      return { name, text: (row) => textOf(at(row), type), zone, isDuration: type.typeId === Type.Duration };
    });
}
