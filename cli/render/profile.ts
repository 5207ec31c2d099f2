import type { Profile } from "../../api/index.ts";
import { table } from "../../runtime/text-table.ts";
import { counted, figure, sections, whole } from "./text.ts";

type Table = Profile["tables"][number];

const MAX_VALUE_LENGTH = 24;
const MAX_LISTED = 10;

function value(cell: number | string): string {
  const text = typeof cell === "number" && !Number.isInteger(cell) ? figure(cell) : String(cell);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : text;
}

function values({ type, min, max, top }: Table["columns"][number]): string {
  const ordered = type !== "text" && type !== "boolean" && min !== null && max !== null;
  return ordered
    ? `${value(min)} to ${value(max)}`
    : top
        .slice(0, 3)
        .map((common) => value(common.value))
        .join(", ");
}

function few(items: string[]): string[] {
  return items.length > MAX_LISTED
    ? [...items.slice(0, MAX_LISTED), `and ${items.length - MAX_LISTED} more (see --json)`]
    : items;
}

function renderTable({ name, rows, columns, sources, notes }: Table): string {
  const lines = columns.map((column) => [
    column.name,
    column.type,
    whole(column.missing),
    whole(column.distinct),
    values(column),
  ]);
  return [
    `${name}: ${counted(rows, "row")}, ${counted(columns.length, "column")}, from ${few(sources).join(", ")}`,
    table(["column", "type", "missing", "distinct", "values"], lines),
    ...notes.map((note) => `Note: ${note}`),
  ].join("\n");
}

function renderLayout({ train, test, labels, sample, testLacks }: NonNullable<Profile["layout"]>): string {
  const list = (items: string[]) => few(items).join(", ");
  const lines = [
    train.length > 0 && `training rows: ${list(train)}${labels ? `, labelled by ${labels}` : ""}`,
    test.length > 0 && `test rows: ${list(test)}${testLacks.length > 0 ? `, without ${list(testLacks)}` : ""}`,
    sample && `sample submission: ${sample.file}, with ${list(sample.header)}`,
  ];
  return ["Layout:", ...lines.filter(Boolean)].join("\n  ");
}

export function renderProfile({ card, origin, layout, tables, relations, skipped }: Profile): string {
  const joins = relations.map((join) => `  ${join.table}.${join.column} → ${join.parentTable}.${join.parentColumn}`);
  return sections(
    origin && `From: ${origin.url}, revision ${origin.revision}`,
    card && `Card: ${card.file}${card.licence ? `; licence: ${card.licence}` : ""}`,
    layout && renderLayout(layout),
    ...tables.map(renderTable),
    joins.length > 0 && ["Joins:", ...joins].join("\n"),
    skipped.length > 0 && ["Skipped:", ...few(skipped.map(({ file, reason }) => `${file}: ${reason}`))].join("\n  "),
  );
}
