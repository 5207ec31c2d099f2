import { constants, existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import type { DatabaseSync, SQLOutputValue } from "node:sqlite";
import { identifier } from "../../runtime/sql.ts";
import { firstBytes } from "../delimited/text.ts";
import type { DataFile, RawTable, ReadContext, Reader, Skipped } from "./reader.ts";
import { stageColumns, unreadableAs, type ValueColumn } from "./values.ts";

/** The header's byte that is 2 in a database with a write-ahead log. */
const JOURNAL_MODE_BYTE = 18;

/** Even a read-only connection to a database with a write-ahead log makes files beside it, so that kind is copied. */
async function safePath({ path }: DataFile, { staging }: ReadContext): Promise<string> {
  if ((await firstBytes(path, JOURNAL_MODE_BYTE + 1))[JOURNAL_MODE_BYTE] !== 2) return path;
  const copy = staging.scratchFile();
  await copyFile(path, copy, constants.COPYFILE_FICLONE);
  if (existsSync(`${path}-wal`)) await copyFile(`${path}-wal`, `${copy}-wal`);
  return copy;
}

/** Gives the cells of a query's rows one at a time, so that no table is held in memory. Row 0 starts it again. */
function cursorOver(database: DatabaseSync, sql: string): (row: number, column: number) => SQLOutputValue {
  const statement = database.prepare(sql);
  statement.setReadBigInts(true);
  let rows: Iterator<Record<string, SQLOutputValue>> | undefined;
  let [at, cells]: [number, SQLOutputValue[]] = [-1, []];
  return (row, column) => {
    if (rows === undefined || row < at) {
      rows?.return?.();
      [rows, at] = [statement.iterate(), -1];
    }
    for (; at < row; at++) cells = Object.values(rows.next().value);
    return cells[column] ?? null;
  };
}

function readTable(database: DatabaseSync, file: string, name: string, context: ReadContext) {
  // A covering index would give the rows in its own order.
  const from = `FROM ${identifier(name)} NOT INDEXED`;
  const names = database
    .prepare("SELECT name FROM pragma_table_xinfo(?)")
    .all(name)
    .map((column) => String(column.name));
  const hasBytes = names.map((column, at) => `max(typeof(${identifier(column)}) = 'blob') AS c${at}`);
  const summary = database.prepare(`SELECT count(*) AS n, ${hasBytes} ${from}`).get() ?? {};
  const cell = cursorOver(database, `SELECT ${names.map((column, at) => `${identifier(column)} AS c${at}`)} ${from}`);
  const columns = names.map((column, at): ValueColumn => {
    if (!summary[`c${at}`]) return { name: column, text: (row) => String(cell(row, at) ?? "") };
    const bytes = (row: number) => {
      const value = cell(row, at);
      return value instanceof Uint8Array ? value : null;
    };
    return { name: column, bytes };
  });
  return stageColumns({ file, section: name }, columns, Number(summary.n), context);
}

async function readDatabase(file: DataFile, context: ReadContext): Promise<(RawTable | Skipped)[]> {
  const { DatabaseSync } = await import("node:sqlite");
  using database = new DatabaseSync(await safePath(file, context), { readOnly: true });
  // A shadow table is the storage of a virtual one, such as a text index.
  const entries = database
    .prepare(
      `SELECT name, list.type FROM sqlite_schema JOIN pragma_table_list AS list USING (name)
       WHERE sqlite_schema.type IN ('table', 'view') AND list.type <> 'shadow' AND name NOT GLOB 'sqlite_*'
       ORDER BY sqlite_schema.rowid`,
    )
    .all();
  const tables: (RawTable | Skipped)[] = [];
  for (const { name, type } of entries) {
    const reason = `It is a ${type === "view" ? "view" : "virtual table"}. To use its rows, save them as a table.`;
    tables.push(
      type === "table"
        ? await readTable(database, file.name, String(name), context)
        : { file: `${file.name}#${name}`, reason },
    );
  }
  return tables.length > 0 ? tables : [{ file: file.name, reason: "It is a database with no tables." }];
}

export const sqliteReader: Reader = {
  accepts: (_, start) => start.toString("latin1", 0, 16) === "SQLite format 3\0",
  read: (file, context) => readDatabase(file, context).catch(unreadableAs("SQLite", file.name)),
};
