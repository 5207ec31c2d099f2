// Runs a recipe's query or script, and its side tables' queries, on a changed copy of the dataset.

import { copyFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { materialize } from "../../../intake/query.ts";
import type { Table } from "../../../intake/types.ts";
import { isOwnInputError } from "../../../runtime/errors.ts";
import { listFiles, sha256File, writeAtomic } from "../../../runtime/files.ts";
import { identifier, literal } from "../../../runtime/sql.ts";
import { loadCsv, openCsv } from "../../split/csv.ts";
import { visibleSideRows } from "../../split/side-rows.ts";
import { attach, type BuildContext, datasetTable } from "../context.ts";
import { sqlOf } from "../examples.ts";
import { viewFields } from "../fields.ts";
import { executePrepare, preparedFolder } from "../prepare.ts";
import type { SourceSideTable } from "../side-tables.ts";
import { stageDataset, stageTable } from "../stage-dataset.ts";
import { applyChange, type Change } from "./change.ts";
import { mirrorRawFiles } from "./raw-files.ts";

/** What a recipe gave, apart from its rows. */
export interface Outcome {
  /** The names of the rows' columns, which in SQL are `value0`, `value1` and so on, after `row`. */
  columns: string[];
  /** For each side table, a digest of the rows that it would publish. */
  sideDigests: string[];
}

export interface Trials {
  /** What the build gave. Its rows are the table `before`. */
  before: Outcome;
  /** Leaves the rows in the table `after`. Undefined if the recipe fails on the changed dataset. */
  run(change?: Change): Promise<Outcome | undefined>;
}

export async function openTrials(context: BuildContext, sides: SourceSideTable[]): Promise<Trials> {
  const { database, dataset, recipe, scratch, signal } = context;
  const { source } = recipe;
  const copy = { database: join(scratch, "changed.duckdb") };
  await copyFile(dataset.database, copy.database);
  const script = source.kind === "script" ? await openScript(context, source.code) : undefined;
  const needsCopy = source.kind !== "script" || sides.length > 0;
  let changedTable: Table | undefined;

  async function write(table: Table, from: string): Promise<void> {
    await script?.stage(table, from);
    if (!needsCopy) return;
    await database.run(`
      ATTACH ${literal(copy.database)} AS copied;
      CREATE OR REPLACE TABLE copied.main.${identifier(table.name)} AS FROM ${from}; DETACH copied`);
  }

  /** Hands `read` the rows that a table or a query has in the changed dataset. */
  async function select<Result>(rows: { table: string; sql?: string }, read: (from: string) => Promise<Result>) {
    const file = rows.sql === undefined ? copy.database : join(scratch, "trial.duckdb");
    if (rows.sql !== undefined && !(await materialize(copy, rows.sql, file, signal)).ok) return undefined;
    await attach(database, file, "tried");
    const result = await read(`tried.main.${identifier(rows.sql === undefined ? rows.table : "rows")}`);
    await database.run("DETACH tried");
    return result;
  }

  async function load(table: string, from: string): Promise<string[]> {
    const fields = await viewFields(database, "value", from, []);
    await database.run(`CREATE OR REPLACE TABLE ${table} AS FROM value; DROP VIEW value`);
    return fields.map(({ name }) => name);
  }

  async function digestOf({ fields, rule }: SourceSideTable, side: string): Promise<string> {
    const visible = visibleSideRows(rule, { side, train: "train", test: "test" });
    return JSON.stringify(
      await database.rows(`SELECT sum(hash(${sqlOf(fields)})::HUGEINT) AS digest FROM (${visible})`),
    );
  }

  async function run(change?: Change): Promise<Outcome | undefined> {
    signal?.throwIfAborted();
    if (changedTable && changedTable !== change?.cells.table)
      await write(changedTable, datasetTable(changedTable.name));
    changedTable = change?.cells.table;
    if (change) {
      await applyChange(database, change);
      await write(change.cells.table, "changed");
    }
    const rows = { table: source.kind === "table" ? source.table : "", sql: "sql" in source ? source.sql : undefined };
    const columns = script ? await script.run(change) : await select(rows, (from) => load("after", from));
    if (!columns) return undefined;
    const sideDigests = [];
    for (const side of sides) {
      const digest = await select(side.wanted, async (from) => {
        const fields = await viewFields(database, "tried_side", from, []);
        const names = fields.map((_, at) => `${side.view}${at}`);
        return digestOf(side, `tried_side AS renamed(row, ${names})`).finally(() =>
          database.run("DROP VIEW tried_side"),
        );
      });
      if (digest === undefined) return undefined;
      sideDigests.push(digest);
    }
    return { columns, sideDigests };
  }

  const built = source.kind === "table" ? datasetTable(source.table) : "selected.main.rows";
  const columns = script ? await loadWritten(context, "before", preparedFolder(scratch)) : await load("before", built);
  const sideDigests = [];
  for (const side of sides) sideDigests.push(await digestOf(side, side.view));
  return { before: { columns, sideDigests }, run };
}

async function openScript(context: BuildContext, code: string) {
  const { database, dataset, scratch } = context;
  const staged = await stageDataset(dataset, join(scratch, "restaged"));
  const raw = await mirrorRawFiles(staged.raw, join(scratch, "mirrored"));
  const outFolder = join(scratch, "tried");
  return {
    stage: (table: Table, from: string) => stageTable(database, table, from, staged.tables),
    async run(change?: Change): Promise<string[] | undefined> {
      if (change) {
        const swaps = await database.rows("SELECT row::INTEGER AS row, donor::INTEGER AS donor FROM swap");
        await raw.change(change.cells, swaps as { row: number; donor: number }[]);
      }
      await rm(outFolder, { recursive: true, force: true });
      const mounts = { tables: staged.tables, raw: change ? raw.folder : staged.raw };
      const { outcome, collected } = await executePrepare(context, code, mounts, outFolder);
      if (outcome !== "finished" || !collected.includes("rows.csv")) return undefined;
      return loadWritten(context, "after", outFolder).catch((error) => {
        if (isOwnInputError(error)) return undefined;
        throw error;
      });
    },
  };
}

/** Loads a script's rows as text. A file that it made stands for its content, as it does once it is published. */
async function loadWritten({ database, scratch }: BuildContext, table: string, folder: string): Promise<string[]> {
  const { cells, scan } = await openCsv(join(folder, "rows.csv"), "value");
  await loadCsv(database, `CREATE OR REPLACE TABLE ${table} AS SELECT row_number() OVER () - 1 AS row, * FROM ${scan}`);
  const made = [];
  for (const path of (await listFiles(folder)).filter((file) => file.startsWith("files/"))) {
    made.push(JSON.stringify({ path, content: await sha256File(join(folder, path)) }));
  }
  if (made.length > 0) {
    const list = join(scratch, "made.jsonl");
    await writeAtomic(list, made.join("\n"));
    const files = `read_json(${literal(list)}, format = 'newline_delimited', columns = {path: 'VARCHAR', content: 'VARCHAR'})`;
    for (const { sql } of cells) {
      await database.run(`UPDATE ${table} SET ${sql} = content FROM ${files} WHERE ${sql} IN (path, './' || path)`);
    }
  }
  return cells.map(({ name }) => name.trim());
}
