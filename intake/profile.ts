import { z } from "zod";
import { type Database, identifier } from "../runtime/sql.ts";
import { areBooleanLabels } from "./cells.ts";
import type { Column, ColumnType } from "./types.ts";
import { wordCountSql } from "./word-count.ts";

const TOP_VALUES = 10;
const SMALL_TABLE_ROWS = 20_000;
/** The columns of a small table share queries, up to this many cells, because planning one outlasts running it. */
const CELLS_PER_QUERY = 1_000_000;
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

const NO_VALUES = { missing: 0, distinct: 0, min: null, max: null, length: null, top: null };

/** One row for each of some columns that have the same SQL type. */
function summaryQuery(table: string, names: string[], type: ColumnType): string {
  const columns = names.map(identifier);
  const order = "ORDER BY n DESC, v";
  const [place, cells, commonest] =
    columns.length === 1
      ? ["0 AS place", `0, ${columns}`, `${order} LIMIT ${TOP_VALUES}`]
      : [
          "place",
          `unnest(range(${columns.length})), unnest([${columns}])`,
          `QUALIFY row_number() OVER (PARTITION BY place ${order}) <= ${TOP_VALUES}`,
        ];
  const shown = (value: string) => `left(${value}::VARCHAR, ${SHOWN_LENGTH})`;
  const length = type === "list" ? "len(v)" : type === "text" ? wordCountSql("v::VARCHAR") : "NULL::INTEGER";
  const ranked =
    type === "list"
      ? "(SELECT place, item AS v, sum(n) AS n FROM (SELECT place, unnest(v) AS item, n FROM heldout_counts) GROUP BY ALL)"
      : "heldout_counts";
  return `
    WITH heldout_counts AS MATERIALIZED (
      SELECT ${place}, v, count(*) AS n FROM (SELECT ${cells} FROM ${table}) AS cells(place, v) GROUP BY ALL)
    FROM (
      SELECT ${place}, coalesce(sum(n) FILTER (v IS NULL), 0) AS missing, count(v) AS "distinct",
        ${shown("min(v)")} AS min, ${shown("max(v)")} AS max,
        round(sum(n * (${length})) / sum(n) FILTER (v IS NOT NULL), 2) AS length
      FROM heldout_counts GROUP BY ALL)
    LEFT JOIN (
      SELECT place, list({value: ${shown("v")}, count: n} ${order}) AS top
      FROM (SELECT place, v, n FROM ${ranked} WHERE v IS NOT NULL ${commonest}) GROUP BY place) USING (place)
    ORDER BY place`;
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
  const described = (await database.rows(`DESCRIBE SELECT * FROM ${table}`)).map((row, place) => ({
    place,
    name: String(row.column_name),
    sqlType: String(row.column_type),
  }));
  const rows = await database.number(`SELECT count(*) FROM ${table}`);
  const atOnce = rows < SMALL_TABLE_ROWS ? Math.floor(CELLS_PER_QUERY / (rows + 1)) : 1;
  const columns: Column[] = [];
  for (const [sqlType, alike] of Map.groupBy(described, (column) => column.sqlType)) {
    const type = TYPES.find(([pattern]) => pattern.test(sqlType))?.[1] ?? "text";
    for (let start = 0; start < alike.length; start += atOnce) {
      const batch = alike.slice(start, start + atOnce);
      const summaries = await database.rows(
        summaryQuery(
          table,
          batch.map(({ name }) => name),
          type,
        ),
      );
      for (const [at, { place, name }] of batch.entries())
        columns[place] = toColumn(name, type, summarySchema.parse(summaries[at] ?? NO_VALUES));
    }
  }
  return columns;
}
