import { rm } from "node:fs/promises";
import { type DuckDBConnection, DuckDBInstance, type Json, StatementType } from "@duckdb/node-api";
import pLimit from "p-limit";
import { asFullDisk, messageOf } from "../runtime/errors.ts";
import { literal } from "../runtime/sql.ts";
import type { Dataset } from "./types.ts";

type Failure = { ok: false; error: string };

type Preview = { ok: true; columns: { name: string; type: string }[]; rows: Json[][]; truncated: boolean } | Failure;

/** A dataset's tables, open to SQL that nobody has vetted. */
export interface Queries {
  preview(sql: string, maxRows: number): Promise<Preview>;
  close(): void;
}

const PREVIEW_SECONDS = 20;
const MATERIALIZE_SECONDS = 300;

interface Locked {
  connection: DuckDBConnection;
  close(): void;
}

/** A connection that sees the dataset read-only, reaches no other file, and cannot be reconfigured. */
async function openLocked(dataset: Pick<Dataset, "database">, preparation: string): Promise<Locked> {
  const instance = await DuckDBInstance.create(":memory:", {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    memory_limit: "1GB",
  });
  const connection = await instance.connect();
  const close = () => {
    connection.closeSync();
    instance.closeSync();
  };
  try {
    await connection.run(`
      ATTACH ${literal(dataset.database)} AS heldout_dataset (READ_ONLY); USE heldout_dataset; ${preparation};
      SET TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true`);
  } catch (error) {
    close();
    throw error;
  }
  return { connection, close };
}

/** The lock alone lets COPY overwrite an attached file, so the kind of statement is checked too. */
async function isOneSelect(connection: DuckDBConnection, sql: string): Promise<boolean> {
  if (sql.trim() === "") return false;
  const statements = await connection.extractStatements(sql);
  if (statements.count !== 1) return false;
  const prepared = await statements.prepare(0);
  const { statementType } = prepared;
  prepared.destroySync();
  return statementType === StatementType.SELECT;
}

async function guarded<T>(
  connection: DuckDBConnection,
  query: { sql: string; seconds: number; signal?: AbortSignal },
  work: () => Promise<T>,
): Promise<T | Failure> {
  const deadline = performance.now() + query.seconds * 1000;
  const isLate = () => performance.now() > deadline;
  // An interrupt that lands between two statements is lost, so it is repeated.
  const watch = setInterval(() => (isLate() || query.signal?.aborted) && connection.interrupt(), 50);
  try {
    query.signal?.throwIfAborted();
    if (await isOneSelect(connection, query.sql)) return await work();
    return { ok: false, error: "Only a single SELECT statement is allowed. A PIVOT must list its values with IN." };
  } catch (error) {
    query.signal?.throwIfAborted();
    if (asFullDisk(error)) throw error;
    return { ok: false, error: isLate() ? `The query ran past its limit of ${query.seconds} s.` : messageOf(error) };
  } finally {
    clearInterval(watch);
  }
}

export async function openQueries(dataset: Pick<Dataset, "database">, seconds = PREVIEW_SECONDS): Promise<Queries> {
  const { connection, close } = await openLocked(dataset, "SET temp_directory = ''");
  const inTurn = pLimit(1);
  const read = async (sql: string, maxRows: number): Promise<Preview> => {
    const result = await connection.runAndReadAll(
      `SELECT * FROM query(${literal(sql)}) LIMIT ${Math.trunc(maxRows) + 1}`,
    );
    const columns = result.columnNames().map((name, index) => ({ name, type: result.columnType(index).toString() }));
    const rows = result.getRowsJson();
    return { ok: true, columns, rows: rows.slice(0, maxRows), truncated: rows.length > maxRows };
  };
  return {
    preview: (sql, maxRows) => inTurn(() => guarded(connection, { sql, seconds }, () => read(sql, maxRows))),
    close,
  };
}

/** Runs one SELECT over the dataset and stores its result as the table "rows" of a new DuckDB file. */
export async function materialize(
  dataset: Pick<Dataset, "database">,
  sql: string,
  into: string,
  signal?: AbortSignal,
): Promise<{ ok: true } | Failure> {
  const discard = () => Promise.all([into, `${into}.wal`].map((path) => rm(path, { force: true })));
  await discard();
  // One thread makes the order of joined rows, and sums of floats, the same on every run.
  const { connection, close } = await openLocked(
    dataset,
    `ATTACH ${literal(into)} AS heldout_result; SET temp_directory = ${literal(`${into}.tmp`)}; SET threads = 1`,
  );
  const outcome = await guarded(connection, { sql, seconds: MATERIALIZE_SECONDS, signal }, async () => {
    await connection.run(`CREATE TABLE heldout_result."rows" AS SELECT * FROM query(${literal(sql)})`);
    return { ok: true } as const;
  }).finally(close);
  if (!outcome.ok) await discard();
  return outcome;
}
