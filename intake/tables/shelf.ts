// DuckDB holds about 40 kB for each table, and 300 kB for each branch of a union. So a table that comes in thousands of
// small files is kept, and put together, without either.

import type { Database } from "../../runtime/sql.ts";
import { cellColumns, type Staged } from "../staging.ts";
import type { Part } from "./draft.ts";

/** Up to this many parts each have a table, and are read by one query. */
const FEW_PARTS = 100;
const MOST_SHELVED_ROWS = 10_000;

/** A shelved part's `table` is a query, which ends in a column `rowid`. */
const isShelved = ({ table }: Part) => table.startsWith("(");

/** Moves a small part into the table that all those of its width share, if it is `place`th of many. */
export async function shelve(database: Database, part: Part, { width }: Staged, place: number): Promise<Part> {
  if (place < FEW_PARTS || part.rows > MOST_SHELVED_ROWS) return part;
  const [shelf, cells] = [`temp.main."#shelf${width}"`, cellColumns(width)];
  await database.run(`
    CREATE TEMP TABLE IF NOT EXISTS ${shelf} (${cells.map((cell) => `${cell} VARCHAR`)}, place INTEGER, position BIGINT);
    INSERT INTO ${shelf} SELECT ${cells}, ${place}, rowid FROM ${part.table};
    DROP TABLE ${part.table}`);
  return { ...part, table: `(SELECT ${cells}, position AS rowid FROM ${shelf} WHERE place = ${place})` };
}

/** `value` is SQL for the cell of every row. */
export async function addColumn(database: Database, part: Part, name: string, value: string): Promise<void> {
  const index = (await database.rows(`DESCRIBE FROM ${part.table}`)).length - Number(isShelved(part));
  if (isShelved(part))
    part.table = `(SELECT * EXCLUDE (rowid), (${value})::VARCHAR AS c${index}, rowid FROM ${part.table})`;
  else await database.run(`ALTER TABLE ${part.table} ADD COLUMN c${index} VARCHAR DEFAULT ${value}`);
  part.columns = [...part.columns, { name, index }];
}

/** `value` is SQL for each row's new `cell`. */
export async function setCells(database: Database, part: Part, cell: string, value: string): Promise<void> {
  if (isShelved(part)) part.table = `(SELECT * REPLACE ((${value})::VARCHAR AS ${cell}) FROM ${part.table})`;
  else await database.run(`UPDATE ${part.table} SET ${cell} = ${value}`);
}

export async function dropParts(database: Database, parts: Part[]): Promise<void> {
  for (const part of parts) if (!isShelved(part)) await database.run(`DROP TABLE ${part.table}`);
}

/** SQL to put after FROM, for the rows of each query in turn. */
export async function unionOf(database: Database, selects: string[]): Promise<string> {
  const batchAt = (start: number) => `(${selects.slice(start, start + FEW_PARTS).join(" UNION ALL ")})`;
  if (selects.length <= FEW_PARTS) return batchAt(0);
  const table = `temp.main."#union ${crypto.randomUUID()}"`;
  await database.run(`CREATE TEMP TABLE ${table} AS FROM ${batchAt(0)}`);
  for (let start = FEW_PARTS; start < selects.length; start += FEW_PARTS)
    await database.run(`INSERT INTO ${table} FROM ${batchAt(start)}`);
  return `(FROM ${table})`;
}
