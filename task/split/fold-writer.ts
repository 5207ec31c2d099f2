import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import type { Database } from "../../runtime/sql.ts";
import type { Fold, FoldOptions } from "../fold.ts";
import { answerColumns, TASK_FILES, type Task } from "../schema.ts";
import { type Cell, type CsvFile, loadCsv, openCsv, writeCsv } from "./csv.ts";
import { type Cut, cutUnits } from "./cut.ts";
import { aliasMedia, aliasOf, linkMedia, writeFoldSideTables } from "./fold-files.ts";
import { foldSizes, foldsWanted, planFold } from "./fold-plan.ts";
import { loadTrainingRows, type TrainingRows } from "./fold-rows.ts";
import { draw } from "./hash.ts";
import { constantOf, textRows, writeSample } from "./sample.ts";
import { linkFile, writeContestantSpec } from "./stage.ts";
import { gatherUnits, groupOf } from "./units.ts";
import type { Workspace } from "./workspace.ts";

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

/** Writes folds whose validation rows do not overlap, each in a numbered folder. Few groups or times make fewer. */
export async function writeFolds(workspace: Workspace, task: Task, options: FoldOptions): Promise<[Fold, ...Fold[]]> {
  const { database } = workspace;
  const { folder, seed, maxRows, mostFolds = Infinity } = options;
  const rows = await loadTrainingRows(database, task, options);
  // Later rows may hold earlier targets as lags.
  const carriesTest = rows.kind !== "time" && maxRows === undefined;
  const testCells = await loadTestRows(database, task, rows.file, carriesTest);
  const media = (task.spec.media ?? []).map(({ column }) => rows.file.cell(column).sql);
  const source = { database, task, rows, testCells, carriesTest, media };
  if (media.length > 0) await aliasMedia(workspace, task, mediaIn(source, "example"));

  const plan = await planFold(database, task.scoring, rows, published(source, testCells), seed);
  const units = await gatherUnits(database, { ...plan, media: media.map(aliasOf) });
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

/** Returns the columns that a validation row shows. Where the fold needs it, makes the table `test` with train's names. */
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

/** The task's own sample was fitted on the validation rows too, so it serves only where heldout cannot make one. */
async function samplePrediction(database: Database, { path, scoring }: Task, train: CsvFile): Promise<string[]> {
  if (scoring.prediction !== "custom") {
    const targets = scoring.targets.map((name) => train.cell(name).sql);
    return constantOf(database, scoring, targets, "fold_train");
  }
  const sample = await openCsv(join(path, TASK_FILES.sample), "sample");
  const columns = scoring.submissionColumns.map((name) => sample.cell(name).sql);
  return (await textRows(database, columns, `${sample.scan} LIMIT 1`)).flat();
}
