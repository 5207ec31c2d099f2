import { DuckDBInstance, type Json } from "@duckdb/node-api";

/** A column or table name, safe to place in SQL. */
export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A text value, safe to place in SQL. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/**
 * SQL that holds for the `wanted` smallest of `rows` 64-bit hashes, and for few others. Put before `ORDER BY hash
 * LIMIT wanted`, it leaves the result as it is and spares the sort nearly all of a large table.
 */
export function amongSmallest(hash: string, wanted: number, rows: number): string {
  const share = (wanted + 10 * Math.sqrt(wanted) + 50) / rows;
  return share < 1 ? `${hash} < ${BigInt(Math.floor(share * 2 ** 64))}::UBIGINT` : "true";
}

export type Row = Record<string, Json>;

/** A DuckDB connection for heldout's own SQL. A model's SQL goes through intake's guarded queries. */
export interface Database {
  run(sql: string): Promise<void>;
  /** Values are JSON: BIGINT, HUGEINT, DECIMAL and dates arrive as strings. */
  rows(sql: string): Promise<Row[]>;
  /** The first value of the first row, as a number; NaN if it is null. */
  number(sql: string): Promise<number>;
  close(): void;
}

/** DuckDB spills to disk past this, which keeps a command under 2 GB whatever the table's size. */
const MEMORY_LIMIT = "1GB";

/** From this many columns, DuckDB's usual block of 256 kB for each column of each table would fill the memory. */
const WIDE_COLUMNS = 300;

/** Settings for tables of this width. A query holds buffers for every column, which cannot spill: about 1 MB each. */
export function memorySettings(leastMb: number, columns: number): Record<string, string> {
  const blocks = columns >= WIDE_COLUMNS ? { default_block_size: "16384" } : undefined;
  return { memory_limit: `${Math.max(leastMb, columns)}MB`, ...blocks };
}

/** Opens a database file, or ":memory:". Extensions are never downloaded. */
export async function openDatabase(path: string, settings: Record<string, string> = {}): Promise<Database> {
  const instance = await DuckDBInstance.create(path, {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    memory_limit: MEMORY_LIMIT,
    ...settings,
  });
  const connection = await instance.connect();
  return {
    run: async (sql) => void (await connection.run(sql)),
    rows: async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJson(),
    number: async (sql) => Number((await connection.runAndReadAll(sql)).getRowsJson()[0]?.[0] ?? Number.NaN),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
