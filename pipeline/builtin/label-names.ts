import { basename } from "node:path";
import { sideTexts } from "../../intake/files/side-texts.ts";
import { readTables } from "../../intake/read-tables.ts";
import { textRows } from "../../intake/staging.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { measure } from "./measure.ts";

const MOST_NAMED_CLASSES = 100;

/** The small table that only names a column's codes, as species.csv does for `species_id`, with its key and its names. */
export function lookupOf({ name }: Column, table: Table, { relations, tables }: Dataset) {
  const relation = relations.find((each) => each.table === table.name && each.column === name);
  const lookup = tables.find((each) => each.name === relation?.parentTable);
  if (!relation || !lookup || lookup.rows > Math.min(MOST_NAMED_CLASSES, table.rows / 10)) return undefined;
  const others = lookup.columns.filter((column) => column.name !== relation.parentColumn);
  const names = others.find(({ distinct }) => distinct === lookup.rows);
  if (!names || others.some(({ type }) => type !== "text")) return undefined;
  return { table: lookup.name, key: relation.parentColumn, names: names.name };
}

/** "0 cat, 1 dog": the names of a target's codes, from a lookup table or a list beside the data that has one line for each. */
export async function legendOf(target: Column, table: Table, dataset: Dataset): Promise<string | undefined> {
  const lookup = lookupOf(target, table, dataset);
  if (lookup) {
    const [key, names] = [lookup.key, lookup.names].map(identifier);
    const query = `SELECT ${key}, ${names} FROM source.${identifier(lookup.table)} ORDER BY 1`;
    const rows = await readTables(dataset, (database) => textRows(database, query));
    return rows.map((row) => row.join(" ")).join(", ");
  }
  const lists = (await sideTexts(dataset)).filter(
    ({ file }) => /class|label|categor|name/i.test(file) || dataset.card?.text.includes(basename(file)),
  );
  if (lists.length === 0 || (target.type !== "integer" && target.type !== "list")) return undefined;
  const column = identifier(target.name);
  const codes = target.type === "list" ? `TRY_CAST(${column} AS BIGINT[])` : `[${column}]`;
  const [first = Number.NaN, last = Number.NaN] = await measure(dataset, table, [
    `min(list_min(${codes}))`,
    `max(list_max(${codes}))`,
  ]);
  if (first !== 0 && first !== 1) return undefined;
  const names = lists.find(({ lines }) => lines.length === last - first + 1)?.lines;
  return names?.map((name, index) => `${first + index} ${name}`).join(", ");
}
