import { createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify";
import { messageOf } from "../runtime/errors.ts";
import { type Database, literal } from "../runtime/sql.ts";
import { MAX_ROW_BYTES, rowTooLong } from "./limits.ts";

/** A temporary table of text, with columns c0, c1 and so on, and rows in file order. */
export interface Staged {
  table: string;
  width: number;
}

/** Holds every reader's rows as text, so that one piece of code gives all of them their types. */
export interface Staging {
  database: Database;
  /** The path of a new file that is removed with the staging. */
  scratchFile(): string;
  stageQuery(sql: string, width: number): Promise<Staged>;
  stageRows(rows: Iterable<readonly string[]> | AsyncIterable<readonly string[]>, width: number): Promise<Staged>;
}

export function cellColumns(width: number): string[] {
  return Array.from({ length: width }, (_, index) => `c${index}`);
}

/** A path for DuckDB's readers, which would otherwise take brackets and stars for a pattern. */
export function fileLiteral(path: string): string {
  return literal(path.replace(/[*?[]/g, "[$&]"));
}

/** Reads text with nothing left to DuckDB's sniffer, which drops rows and rounds numbers without a word. */
export function csvQuery(
  path: string,
  width: number,
  format: { delimiter: string; escape: string | null; skip: number; parallel?: boolean; lineEnd?: string },
): string {
  const columns = cellColumns(width).map((name) => `${name}: 'VARCHAR'`);
  return `SELECT * FROM read_csv(${fileLiteral(path)}, auto_detect = false, header = false, columns = {${columns}},
    delim = ${literal(format.delimiter)}, quote = ${literal(format.escape === null ? "" : '"')}, escape = ${literal(format.escape ?? "")},
    skip = ${format.skip}, comment = '', strict_mode = true, compression = 'none', hive_partitioning = false,
    ${format.lineEnd ? `new_line = ${literal(format.lineEnd)},` : ""} parallel = ${format.parallel ?? true}, max_line_size = ${MAX_ROW_BYTES}, buffer_size = ${4 * MAX_ROW_BYTES})`;
}

/** Rows of a query over staged text, with "" for an empty cell. */
export async function textRows(database: Database, sql: string): Promise<string[][]> {
  return (await database.rows(sql)).map((row) => Object.values(row).map((cell) => String(cell ?? "")));
}

/** Throws DuckDB's error again, or ours if it is for a row that is too long. Its errors have no codes to tell that by. */
export function refuseLongRow(error: unknown, row: string): never {
  throw /maximum line size|maximum_object_size/i.test(messageOf(error)) ? rowTooLong(row, error) : error;
}

export function openStaging(database: Database, folder: string): Staging {
  let made = 0;
  const scratchFile = () => join(folder, `file-${made++}`);
  const stageQuery = async (sql: string, width: number) => {
    const table = `temp.main."#staged${made++}"`;
    await database.run(`CREATE TEMP TABLE ${table} AS SELECT * FROM (${sql}) AS cells(${cellColumns(width)})`);
    return { table, width };
  };
  return {
    database,
    scratchFile,
    stageQuery,
    async stageRows(rows, width) {
      const path = scratchFile();
      await pipeline(rows, stringify({ quoted: true, quoted_empty: true }), createWriteStream(path));
      // DuckDB's parallel reader gives up where long cells hold many line breaks, and its sniffer takes a cell's for a row's.
      const query = csvQuery(path, width, { delimiter: ",", escape: '"', skip: 0, parallel: false, lineEnd: "\\n" });
      const staged = await stageQuery(query, width).catch((error) => refuseLongRow(error, "A row of the data"));
      await rm(path);
      return staged;
    },
  };
}
