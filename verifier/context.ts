import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { readRecords } from "../intake/delimited/records.ts";
import { inputError } from "../runtime/errors.ts";
import { writeAtomic } from "../runtime/files.ts";
import { type Database, identifier, memorySettings, openDatabaseFor } from "../runtime/sql.ts";
import { plainCsv } from "../task/grading/plain-csv.ts";
import { readTaskTable } from "../task/grading/read-table.ts";
import { TASK_FILES, type Task } from "../task/schema.ts";
import { loadCsv, openCsv, tableFiles } from "../task/split/csv.ts";
import type { GateContext, GateOptions } from "./gate.ts";
import { asCode } from "./wording.ts";

const ROW = "#row";
/** The gates' scripts and the cutting of a fold need their share of a command's 2 GB while this database is open. */
const MEMORY_MB = 600;
/** The gates ask for these dozens of times, and DuckDB's catalog is slow to answer. */
const loadedColumns = new WeakMap<Database, Map<string, string[]>>();

/** Loads a task's tables as text, once, for all gates; a free layout has none. A table that cannot be read is an input error. */
export async function openGateContext(task: Task, options: GateOptions): Promise<GateContext & Disposable> {
  const { workFolder } = options;
  await mkdir(workFolder, { recursive: true });
  const width =
    task.spec.layout === "free" ? 0 : (await openCsv(join(task.path, TASK_FILES.train), "cell")).cells.length;
  const database = await openDatabaseFor(
    { files: tableFiles(task), columns: width },
    { temp_directory: join(workFolder, "spill"), ...memorySettings(MEMORY_MB, width) },
  );
  const inTask = (file: string) => join(task.path, file);
  const { idColumn, targets, submissionColumns } = task.scoring;
  const load = (table: string, path: string) => loadTable(database, table, path, [idColumn, ...targets]);
  // Each file is read as its user reads it: the grader takes any dialect, and scripts only plain CSV.
  const loadGraded = async (table: string, file: string, columns: string[]) =>
    load(table, await asPlainCsv(inTask(file), join(workFolder, `${table}.csv`), [idColumn, ...columns]));
  const context = { ...options, task, database, [Symbol.dispose]: () => database.close() };
  if (task.spec.layout === "free") return context;
  try {
    await load("train", inTask(TASK_FILES.train));
    await load("test", inTask(TASK_FILES.test));
    await loadGraded("answers", TASK_FILES.answers, targets);
    await loadGraded("sample", TASK_FILES.sample, submissionColumns);
    if (existsSync(inTask(TASK_FILES.splitKeys))) await load("split_keys", inTask(TASK_FILES.splitKeys));
  } catch (error) {
    database.close();
    throw error;
  }
  return context;
}

/** The names in a loaded file's header; none if the task has no such table. */
export async function columnsOf(database: Database, table: string): Promise<string[]> {
  return [...(loadedColumns.get(database)?.get(table) ?? [])];
}

async function loadTable(database: Database, table: string, path: string, required: string[]): Promise<void> {
  const { cells, scan } = await openCsv(path, "cell");
  const names = cells.map(({ name }) => name);
  if (!names.includes(required[0] as string)) await refuseOtherDialect(path, names, required[0] as string);
  const repeated = names.find((name, at) => name !== "" && names.indexOf(name) < at);
  if (repeated !== undefined) {
    throw inputError("repeated-column", `${path} has two columns called ${asCode(repeated)}.`, "Rename or remove one.");
  }
  // SQL ignores letter case, so of `x` and `X` one gets another name, and never the id or a target.
  const taken = new Set([
    "",
    ROW,
    ...required.filter((name) => names.includes(name)).map((name) => name.toLowerCase()),
  ]);
  const columns = cells.map(({ name, sql }) => {
    let unique = name;
    while (!required.includes(name) && taken.has(unique.toLowerCase())) unique += "_";
    taken.add(unique.toLowerCase());
    return { name: unique, sql: `${sql} AS ${identifier(unique)}` };
  });
  // A table's own row numbers come free, where counting rows as they are read would take one thread.
  await loadCsv(
    database,
    `CREATE TABLE ${table}_cells AS FROM ${scan} WHERE coalesce(${cells.map(({ sql }) => sql)}) IS NOT NULL;
     CREATE VIEW ${table} AS SELECT ${columns.map(({ sql }) => sql)}, rowid AS ${identifier(ROW)} FROM ${table}_cells`,
  );
  const loaded = columns.map(({ name }) => name);
  loadedColumns.set(database, new Map(loadedColumns.get(database)).set(table, loaded));
}

/** If the id column is missing only because the file is not plain CSV, says so. */
async function refuseOtherDialect(path: string, plainHeader: string[], idColumn: string): Promise<void> {
  if (plainHeader.length > 1 && !plainHeader.includes("")) return;
  if (!(await readRecords(path)).header.includes(idColumn)) return;
  throw inputError(
    "not-plain-csv",
    `${path} has another separator or encoding, or lines above its header: scripts would read its header as ${asCode(plainHeader)}.`,
    "Save it as comma-separated UTF-8, with the header on the first line.",
  );
}

async function asPlainCsv(path: string, into: string, expected: string[]): Promise<string> {
  await writeAtomic(into, plainCsv(await readTaskTable(path, expected), expected));
  return into;
}
