import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { inputError } from "../runtime/errors.ts";
import { removeTree } from "../runtime/runs/leftovers.ts";
import type { Database } from "../runtime/sql.ts";
import { answerColumns, TASK_FILES, type Task } from "./schema.ts";
import { type Cell, type CsvFile, loadCsv, openCsv, tableFiles, writeCsv } from "./split/csv.ts";
import { type Cut, cutUnits } from "./split/cut.ts";
import { aliasMedia, aliasOf, linkMedia, writeFoldSideTables } from "./split/fold-files.ts";
import { foldSizes, foldsWanted, planFold } from "./split/fold-plan.ts";
import { loadTrainingRows, type TrainingRows } from "./split/fold-rows.ts";
import { draw } from "./split/hash.ts";
import { constantOf, textRows, writeSample } from "./split/sample.ts";
import { linkFile, writeContestantSpec } from "./split/stage.ts";
import { gatherUnits, groupOf } from "./split/units.ts";
import { openWorkspace, type Workspace } from "./split/workspace.ts";

export { stageInput } from "./split/stage.ts";

/** A small task cut from a task's training rows, on which scripts are scored without touching the answers. */
export interface Fold {
  /** Laid out like `public/`, plus `task.json`. */
  input: string;
  answers: string;
  trainRows: number;
  validationRows: number;
  /** Whether the fold's `test.csv` also holds the task's real test rows, so that one run of a script predicts both. */
  carriesTest: boolean;
  /** For a group split, the group of each row of `answers`. */
  groups?: string[];
}

export interface FoldOptions {
  /** Where the folds are written. Whatever it holds is deleted first. */
  folder: string;
  seed: number;
  /** If set, a single fold is cut from a sample of at most this many rows. */
  maxRows?: number;
  /** How many folds to cut. By default there are more for a smaller task, up to `mostFolds`. */
  count?: number;
  mostFolds?: number;
}

/**
 * Cuts folds with the task's own kind of split, from `public/` and the split keys only. Under a time split they roll:
 * the first validates on the latest rows, and each trains only on what came before.
 */
export async function cutFolds(task: Task, options: FoldOptions): Promise<[Fold, ...Fold[]]> {
  const { maxRows } = options;
  if (maxRows !== undefined && !(Number.isInteger(maxRows) && maxRows >= 2)) {
    throw inputError("bad-max-rows", `A fold cannot have ${maxRows} rows.`, "Give a whole number of 2 or more.");
  }
  if (task.spec.layout === "free") {
    const message = `${task.spec.id} has a free layout, so no folds can be cut from it.`;
    throw inputError("cannot-cut-fold", message, "Use a task that has a train.csv and a test.csv.");
  }
  const folder = resolve(options.folder);
  await removeTree(folder);
  const width = (await openCsv(join(task.path, TASK_FILES.train), "cell")).cells.length;
  await using workspace = await openWorkspace(join(folder, "cutting"), width, tableFiles(task));
  return await writeFolds(workspace, task, { ...options, folder });
}

/** What every fold of one task is written from. */
interface Source {
  database: Database;
  task: Task;
  rows: TrainingRows;
  testCells: Cell[];
  carriesTest: boolean;
  /** SQL for the cells that name media files. */
  media: string[];
}

/**
 * Writes folds whose validation rows do not overlap, each in a numbered folder. There are fewer than wanted if the
 * groups or time points run out.
 */
async function writeFolds(workspace: Workspace, task: Task, options: FoldOptions): Promise<[Fold, ...Fold[]]> {
  const { database } = workspace;
  const { folder, seed, maxRows, mostFolds = Infinity } = options;
  const rows = await loadTrainingRows(database, task, options);
  // Under a time split the test rows stay out, since their lagged features may hold the validation rows' targets.
  const carriesTest = rows.kind !== "time" && maxRows === undefined;
  const testCells = await loadTestRows(database, task, rows.file, carriesTest);
  const paths = [...(task.spec.media ?? []).map(({ column }) => column), ...(task.spec.attachments ?? [])];
  const media = paths.map((column) => rows.file.cell(column).sql);
  const source = { database, task, rows, testCells, carriesTest, media };
  if (media.length > 0) await aliasMedia(workspace, task, mediaIn(source, "example"));

  const plan = await planFold(database, task.scoring, rows, published(source, testCells), seed);
  const gathered = await gatherUnits(database, { ...plan, media: media.map(aliasOf) });
  const units = { ...gathered, equalByChance: task.spec.equalByChance };
  const count = maxRows === undefined ? (options.count ?? Math.min(mostFolds, foldsWanted(units))) : 1;
  const sizes = foldSizes(units, { maxRows, count });
  let cut = await cutUnits(database, units, sizes);
  if (cut.train === 0 || cut.test === 0) {
    const message = `The ${units.rows} training rows of ${task.spec.id} cannot be cut by a ${rows.kind} split.`;
    throw inputError("cannot-cut-fold", message, "Give the task more rows, groups or time points.");
  }
  const folds: [Fold, ...Fold[]] = [await writeFold(source, join(folder, "0"), cut, units.salt)];
  while (folds.length < count) {
    cut = await cutUnits(database, units, { ...sizes, testStart: cut.testEnd });
    if (cut.test === 0 || cut.train < cut.test) break;
    folds.push(await writeFold(source, join(folder, String(folds.length)), cut, units.salt));
  }
  return folds;
}

function mediaIn({ media, carriesTest }: Source, ...tables: string[]): string[] {
  const all = carriesTest ? [...tables, "test"] : tables;
  return all.flatMap((table) => media.map((sql) => `SELECT ${sql} FROM ${table}`));
}

function published({ media }: Source, cells: Cell[]): Cell[] {
  return cells.map(({ name, sql }) => ({ name, sql: media.includes(sql) ? aliasOf(sql) : sql }));
}

/** Of `public/`, a fold gets only what `task.json` accounts for: any other file could hold training labels. */
async function writeFold(source: Source, folder: string, cut: Cut, salt: string): Promise<Fold> {
  const { database, task, rows, testCells, carriesTest, media } = source;
  const { scoring } = task;
  const [input, answers] = [join(folder, "input"), join(folder, "answers.csv")];
  await database.run(`
    CREATE OR REPLACE VIEW fold_train AS FROM example JOIN placed USING (row) WHERE NOT is_test;
    CREATE OR REPLACE TABLE validation AS FROM example JOIN placed USING (row) WHERE is_test`);

  const inInput = (file: string) => join(input, basename(file));
  const id = rows.file.cell(scoring.idColumn).sql;
  const columns = testCells.map(({ sql }) => sql).join(", ");
  const toPredict = carriesTest
    ? `(SELECT ${columns} FROM validation UNION ALL SELECT ${columns} FROM test) ORDER BY ${draw(salt, id)}`
    : "validation ORDER BY position";
  const answerCells = answerColumns(scoring).map((name) => rows.file.cell(name));
  await writeCsv(database, inInput(TASK_FILES.train), published(source, rows.file.cells), "fold_train ORDER BY row");
  await writeCsv(database, inInput(TASK_FILES.test), published(source, testCells), toPredict);
  await writeCsv(database, answers, answerCells, "validation ORDER BY position");

  const ids = (await textRows(database, [id], toPredict)).flat();
  if (new Set(ids).size < ids.length) {
    const message = `Ids repeat within or between the train and test files of ${task.spec.id}.`;
    throw inputError("repeated-id", message, "Give every row an id of its own.");
  }
  await writeSample(inInput(TASK_FILES.sample), scoring, ids, await samplePrediction(database, task, rows.file));
  await writeFoldSideTables(database, task, rows, input);
  if (media.length > 0) await linkMedia(database, task, mediaIn(source, "fold_train", "validation"), input);
  const description = join(task.path, TASK_FILES.description);
  if (existsSync(description)) await linkFile(description, inInput(description));
  await writeContestantSpec(task, input);

  const fold = { input, answers, trainRows: cut.train, validationRows: cut.test, carriesTest };
  if (rows.kind !== "group") return fold;
  const group = rows.keys.length === 1 ? rows.keys : [groupOf(rows.keys)];
  return { ...fold, groups: (await textRows(database, group, "validation ORDER BY position")).flat() };
}

/**
 * Returns the columns that a validation row shows. If the fold needs the task's test rows, loads them into the table
 * `test`, under the same SQL names as the training file's columns.
 */
async function loadTestRows(database: Database, task: Task, train: CsvFile, carried: boolean): Promise<Cell[]> {
  const test = await openCsv(join(task.path, TASK_FILES.test), "test");
  const shown = test.cells.filter(({ name }) => !task.scoring.targets.includes(name));
  const columns = train.cells.map(
    ({ name, sql }) => `${shown.find((cell) => cell.name === name)?.sql ?? "NULL"} AS ${sql}`,
  );
  if (carried || task.spec.sideTables?.length)
    await loadCsv(database, `CREATE TABLE test AS SELECT ${columns.join(", ")} FROM ${test.scan}`);
  return shown.map(({ name }) => train.cell(name));
}

/**
 * The row that fills a fold's sample submission. The task's own sample was fitted on the validation rows too, so it is
 * used only for a custom metric, whose best constant heldout cannot work out.
 */
async function samplePrediction(database: Database, { path, scoring }: Task, train: CsvFile): Promise<string[]> {
  if (scoring.prediction !== "custom") {
    const targets = scoring.targets.map((name) => train.cell(name).sql);
    return constantOf(database, scoring, targets, "fold_train");
  }
  const sample = await openCsv(join(path, TASK_FILES.sample), "sample");
  const columns = scoring.submissionColumns.map((name) => sample.cell(name).sql);
  return (await textRows(database, columns, `${sample.scan} LIMIT 1`)).flat();
}
