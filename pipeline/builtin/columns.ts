import { isMediaKind } from "../../intake/media/kinds.ts";
import { wordsOf } from "../../intake/names.ts";
import type { Column, Table } from "../../intake/types.ts";

const ID_WORDS = ["id", "uuid", "guid", "key", "index", "idx", "no", "nr", "num", "number", "row", "serial", "unnamed"];
const PARTITION_VALUE = /train|test|dev|val|eval|holdout|data|part|shard|fold|chunk|sheet|batch|^\d+$/i;
export const MAX_CLASSES = 1000;
const LEAST_ROWS_PER_CLASS = 5;

export const named = (column: Column, words: readonly string[]) =>
  wordsOf(column.name).some((word) => words.includes(word));
export const isNumeric = ({ type }: Column) => type === "integer" || type === "number";
export const isMedia = ({ type }: Column) => isMediaKind(type);
export const isMoment = ({ type }: Column) => type === "date" || type === "datetime";
export const isProse = (column: Column) =>
  column.type === "text" && (column.meanLength ?? 0) >= 3 && column.distinct > 100;
/** Whether a table's examples are pictures, sounds or texts, rather than rows of measurements. */
export const isUnstructured = ({ columns }: Table) =>
  columns.some(
    (column) => isMedia(column) || (isProse(column) && columns.length <= ((column.meanLength ?? 0) >= 6 ? 10 : 3)),
  );

export function columnsNamed({ columns }: Table, names: string[]): Column[] {
  return names.flatMap((name) => columns.filter((column) => column.name === name));
}

export function isConstant(column: Column): boolean {
  return column.distinct === 0 || (column.distinct === 1 && column.missing === 0);
}

/** The column's values that mean "not known". Among codes of two capitals, `NA` is one more code. */
export function blanksOf({ top }: Column): Column["top"] {
  const codes = top.length > 2 && top.every(({ value }) => /^[A-Z]{2}$/.test(value));
  return codes ? [] : top.filter(({ value }) => /^(n\/?a|nan|null|\?)$/i.test(value));
}

/** The column as it is once the rows with such values are gone. */
export function withoutBlanks(column: Column): Column {
  const blanks = blanksOf(column);
  return {
    ...column,
    missing: blanks.reduce((sum, { count }) => sum + count, column.missing),
    distinct: column.distinct - blanks.length,
    top: column.top.filter((common) => !blanks.includes(common)),
  };
}

/** Whether the column's name ends or starts as a key's does: `user_id`, `subject#`, `id_card`. */
function namedLikeKey({ name }: Column): boolean {
  const words = wordsOf(name);
  return name.endsWith("#") || ID_WORDS.includes(words.at(-1) ?? "") || ["id", "unnamed"].includes(words[0] ?? "");
}

/** Whether the column only names or counts rows, and so says nothing about them. */
export function isRowKey(column: Column, table: Table): boolean {
  const present = table.rows - column.missing;
  if (column.distinct < 0.95 * present) return false;
  if (column.type === "text") return (column.meanLength ?? 1) < 1.5 && (namedLikeKey(column) || isCode(column));
  if (column.type !== "integer") return false;
  return namedLikeKey(column) || Number(column.max) - Number(column.min) < 1.1 * table.rows;
}

/** Generated codes all have one length and hold digits, which words do not. */
function isCode({ top }: Column): boolean {
  const lengths = new Set(top.map(({ value }) => value.length));
  return top.length > 5 && lengths.size === 1 && top.some(({ value }) => /\d/.test(value));
}

/** Whether the column only says which of the publisher's files a row came in, such as train or test. */
export function isPackaging(column: Column): boolean {
  const partition =
    column.origin === "partition" || ["split", "fold", "set", "subset"].includes(column.name.toLowerCase());
  return partition && column.top.some(({ value }) => PARTITION_VALUE.test(value));
}

export function canBeTarget(column: Column, table: Table): boolean {
  if (column.annotates) return column.distinct > 1;
  if (
    table.columns.some(
      ({ annotates }) =>
        annotates && [annotates.input, annotates.group, ...(annotates.given ?? [])].includes(column.name),
    )
  )
    return false;
  const present = table.rows - column.missing;
  if (isConstant(column) || column.distinct < 2 || isMedia(column) || isMoment(column) || column.type === "time")
    return false;
  if (isRowKey(column, table) || isPackaging(column)) return false;
  return (
    isNumeric(column) ||
    column.type === "list" ||
    (column.distinct <= MAX_CLASSES && present / column.distinct >= LEAST_ROWS_PER_CLASS)
  );
}
