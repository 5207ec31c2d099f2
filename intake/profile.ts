import { z } from "zod";
import { type Database, identifier } from "../runtime/sql.ts";
import { areBooleanLabels } from "./cells.ts";
import type { Column, ColumnType } from "./types.ts";

const TOP_VALUES = 10;
const SMALL_TABLE_ROWS = 200_000;
/** A profile goes into prompts and onto screens, so it shows only the start of a long text. */
const SHOWN_LENGTH = 200;

const TYPES: [RegExp, ColumnType][] = [
  [/\[\d*\]$/, "list"],
  [/^U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?$/, "integer"],
  [/^(DOUBLE|FLOAT|DECIMAL)/, "number"],
  [/^BOOLEAN$/, "boolean"],
  [/^DATE$/, "date"],
  [/^TIMESTAMP/, "datetime"],
  [/^TIME/, "time"],
];

const summarySchema = z.object({
  missing: z.coerce.number(),
  distinct: z.coerce.number(),
  min: z.string().nullable(),
  max: z.string().nullable(),
  length: z.number().nullable(),
  top: z.array(z.object({ value: z.string(), count: z.coerce.number() })).nullable(),
});

function summaryQuery(table: string, name: string, type: ColumnType): string {
  const column = identifier(name);
  const shown = (value: string) => `left(${value}::VARCHAR, ${SHOWN_LENGTH})`;
  const spaces = "strlen(v::VARCHAR) - strlen(replace(v::VARCHAR, ' ', ''))";
  const length = type === "list" ? "len(v)" : type === "text" ? `${spaces} + 1` : "NULL::INTEGER";
  const ranked =
    type === "list"
      ? "(SELECT item AS v, sum(n) AS n FROM (SELECT unnest(v) AS item, n FROM heldout_counts) GROUP BY item)"
      : "heldout_counts";
  return `
    WITH heldout_counts AS MATERIALIZED (SELECT ${column} AS v, count(*) AS n FROM ${table} GROUP BY 1)
    SELECT coalesce(sum(n) FILTER (v IS NULL), 0) AS missing, count(v) AS "distinct",
      ${shown("min(v)")} AS min, ${shown("max(v)")} AS max,
      round(sum(n * (${length})) / sum(n) FILTER (v IS NOT NULL), 2) AS length,
      (SELECT list({value: ${shown("v")}, count: n} ORDER BY n DESC, v)
       FROM (SELECT v, n FROM ${ranked} WHERE v IS NOT NULL ORDER BY n DESC, v LIMIT ${TOP_VALUES})) AS top
    FROM heldout_counts`;
}

function bound(type: ColumnType, text: string | null): number | string | null {
  if (text === null || type === "list" || type === "boolean") return null;
  if (type === "integer" || type === "number") return Number.isFinite(Number(text)) ? Number(text) : null;
  return type === "datetime" ? text.replace(" ", "T") : text;
}

function toColumn(name: string, stored: ColumnType, summary: z.infer<typeof summarySchema>): Column {
  const top = summary.top ?? [];
  const isBoolean =
    stored === "text" && summary.distinct <= TOP_VALUES && areBooleanLabels(top.map(({ value }) => value));
  const type = isBoolean ? "boolean" : stored;
  return {
    name,
    type,
    missing: summary.missing,
    distinct: summary.distinct,
    min: bound(type, summary.min),
    max: bound(type, summary.max),
    top,
    ...(summary.length !== null && !isBoolean && { meanLength: summary.length }),
  };
}

/** Describes each column of a table whose values already have their types. Counts are exact. */
export async function profileColumns(database: Database, table: string): Promise<Column[]> {
  const described = (await database.rows(`DESCRIBE SELECT * FROM ${table}`)).map((row) => ({
    name: String(row.column_name),
    type: TYPES.find(([pattern]) => pattern.test(String(row.column_type)))?.[1] ?? "text",
  }));
  // One column of a small table keeps only one core busy, while several of a large one would not fit in memory.
  const atOnce = (await database.number(`SELECT count(*) FROM ${table}`)) < SMALL_TABLE_ROWS ? 8 : 1;
  const columns: Column[] = [];
  for (let start = 0; start < described.length; start += atOnce) {
    const batch = described.slice(start, start + atOnce);
    const queries = batch.map(
      ({ name, type }, index) => `SELECT ${index} AS place, * FROM (${summaryQuery(table, name, type)})`,
    );
    const rows = await database.rows(`${queries.join(" UNION ALL ")} ORDER BY place`);
    columns.push(...batch.map(({ name, type }, index) => toColumn(name, type, summarySchema.parse(rows[index]))));
  }
  return columns;
}
