// Changes chosen cells of one of a dataset's tables. A cell only ever takes the value of another row, its donor, so the
// column keeps its type, its classes and its gaps.

import type { Table } from "../../../intake/types.ts";
import { type Database, identifier } from "../../../runtime/sql.ts";
import { stableHash } from "../../split/hash.ts";
import { datasetTable } from "../context.ts";

/** Columns of a table that are changed together. With no columns, what changes is how often each row occurs. */
export interface Cells {
  table: Table;
  columns: string[];
  /** SQL that holds for the rows which may change, and which may be donors. */
  among?: string;
}

/** SQL for the place of a cell's new value among the `size` distinct values, given the `place` of its own. */
const NEW_PLACE = {
  random: "dice % size",
  other: "(place + 1 + dice % greatest(size - 1, 1)) % size",
  highest: "size - 1",
  lowest: "0",
  mirrored: "size - 1 - place",
};
export type Manner = keyof typeof NEW_PLACE;

/** Runs of positions in the table `cell`, each from its first position to one past its last. */
export type Runs = [number, number][];

export interface Change {
  cells: Cells;
  manner: Manner;
  runs: Runs;
}

/** SQL for a table's rows with their numbers, which are in a column whose name intake never gives. */
function numbered({ name }: Table): string {
  return `(SELECT row_number() OVER () - 1 AS " row", * FROM ${datasetTable(name)})`;
}

/** Makes the table `cell` of the rows that can change, numbered by `position` in the given order. Returns how many. */
export async function lineUp(database: Database, { table, columns, among = "true" }: Cells, order: string[] = []) {
  const [first = "NULL::INTEGER", ...others] = columns.map(identifier);
  const value = others.length > 0 ? `${first}, hash(${others})` : first;
  const filled = columns.map((name) => `${identifier(name)} IS NOT NULL`).join(" OR ") || "true";
  await database.run(`
    CREATE OR REPLACE TABLE cell AS
    SELECT " row" AS row, (${stableHash(['" row"'])} >> 1)::BIGINT AS dice,
      row_number() OVER (ORDER BY ${[...order, '" row"']}) - 1 AS position,
      dense_rank() OVER (ORDER BY ${value}) - 1 AS place
    FROM ${numbered(table)} WHERE (${filled}) AND ${among};
    CREATE OR REPLACE TABLE donor AS SELECT place, min(row) AS donor FROM cell GROUP BY place`);
  return database.number("SELECT count(*) FROM cell");
}

/** Makes the table `swap` (row, donor) for a change to the cells that were last lined up, and the view `changed`. */
export async function applyChange(database: Database, { cells, manner, runs }: Change): Promise<void> {
  const { table, columns } = cells;
  const chosen = runs.map(([from, to]) => `position >= ${from} AND position < ${to}`).join(" OR ") || "false";
  const doubled = manner === "random" ? "dice % 2 = 0" : "true";
  await database.run(`
    CREATE OR REPLACE TABLE swap AS
    SELECT row, donor FROM (
      SELECT row, ${NEW_PLACE[manner]} AS drawn FROM cell, (SELECT count(*) AS size FROM donor)
      WHERE (${chosen}) AND ${columns.length > 0 ? "true" : doubled})
    JOIN donor ON drawn = donor.place`);
  const rows = numbered(table);
  const values = table.columns.map(({ name }) => {
    const own = `own.${identifier(name)}`;
    if (!columns.includes(name)) return own;
    return `CASE WHEN ${own} IS NOT NULL THEN coalesce(given.${identifier(name)}, ${own}) END AS ${identifier(name)}`;
  });
  const from =
    columns.length > 0
      ? `${rows} AS own LEFT JOIN swap ON own." row" = swap.row LEFT JOIN ${rows} AS given ON given." row" = swap.donor`
      : `(FROM ${rows} UNION ALL FROM ${rows} WHERE " row" IN (SELECT swap.row FROM swap)) AS own`;
  await database.run(`CREATE OR REPLACE VIEW changed AS SELECT ${values} FROM ${from} ORDER BY own." row"`);
}
