import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import type { Database } from "../../runtime/sql.ts";
import type { Fold } from "../fold.ts";
import { TASK_FILES, type Task } from "../schema.ts";
import { type Cell, type CsvFile, loadCsv, openCsv, writeCsv } from "./csv.ts";
import { cutUnits } from "./cut.ts";
import { aliasMedia, aliasOf, linkMedia, writeFoldSideTables } from "./fold-files.ts";
import { foldSizes, planFold } from "./fold-plan.ts";
import { loadTrainingRows } from "./fold-rows.ts";
import { draw } from "./hash.ts";
import { constantOf, textRows, writeSample } from "./sample.ts";
import { linkFile, writeContestantSpec } from "./stage.ts";
import { gatherUnits, groupOf } from "./units.ts";
import type { Workspace } from "./workspace.ts";

type Paths = Pick<Fold, "input" | "answers">;

/** Writes a fold. Of `public/`, it gets only what `task.json` accounts for: any other file could hold training labels. */
export async function writeFold(
  workspace: Workspace,
  task: Task,
  { input, answers }: Paths,
  options: { seed: number; maxRows?: number },
): Promise<Omit<Fold, keyof Paths>> {
  const { database } = workspace;
  const { scoring } = task;
  const rows = await loadTrainingRows(database, task, options);
  // Later rows may hold earlier targets as lags.
  const carriesTest = rows.kind !== "time" && options.maxRows === undefined;
  const testCells = await loadTestRows(database, task, rows.file, carriesTest);

  const media = (task.spec.media ?? []).map(({ column }) => rows.file.cell(column).sql);
  const mediaIn = (...tables: string[]) =>
    [...tables, ...(carriesTest ? ["test"] : [])].flatMap((table) => media.map((sql) => `SELECT ${sql} FROM ${table}`));
  const published = (cells: Cell[]) =>
    cells.map(({ name, sql }) => ({ name, sql: media.includes(sql) ? aliasOf(sql) : sql }));
  if (media.length > 0) await aliasMedia(workspace, task, mediaIn("example"));

  const plan = await planFold(database, task.scoring, rows, published(testCells), options.seed);
  const units = await gatherUnits(database, { ...plan, media: media.map(aliasOf) });
  const cut = await cutUnits(database, units, foldSizes(units.rows, options.maxRows));
  if (cut.train === 0 || cut.test === 0) {
    const message = `The ${units.rows} training rows of ${task.spec.id} cannot be cut by a ${rows.kind} split.`;
    throw inputError("cannot-cut-fold", message, "Give the task more rows, groups or time points.");
  }
  await database.run(`
    CREATE VIEW fold_train AS FROM example JOIN placed USING (row) WHERE NOT is_test;
    CREATE TABLE validation AS FROM example JOIN placed USING (row) WHERE is_test`);

  const inInput = (file: string) => join(input, basename(file));
  const id = rows.file.cell(scoring.idColumn).sql;
  const columns = testCells.map(({ sql }) => sql).join(", ");
  const toPredict = carriesTest
    ? `(SELECT ${columns} FROM validation UNION ALL SELECT ${columns} FROM test) ORDER BY ${draw(units.salt, id)}`
    : "validation ORDER BY position";
  const answerNames = new Set([scoring.idColumn, ...scoring.targets, scoring.queryColumn ?? scoring.idColumn]);
  const answerCells = [...answerNames].map((name) => rows.file.cell(name));
  await writeCsv(database, inInput(TASK_FILES.train), published(rows.file.cells), "fold_train ORDER BY row");
  await writeCsv(database, inInput(TASK_FILES.test), published(testCells), toPredict);
  await writeCsv(database, answers, answerCells, "validation ORDER BY position");

  const ids = (await textRows(database, [id], toPredict)).flat();
  if (new Set(ids).size < ids.length) {
    const message = `Ids repeat within or between the train and test files of ${task.spec.id}.`;
    throw inputError("repeated-id", message, "Give every row an id of its own.");
  }
  await writeSample(inInput(TASK_FILES.sample), scoring, ids, await samplePrediction(database, task, rows.file));
  await writeFoldSideTables(database, task, rows, input);
  if (media.length > 0) await linkMedia(database, task, mediaIn("fold_train", "validation"), input);
  const description = join(task.path, TASK_FILES.description);
  if (existsSync(description)) await linkFile(description, inInput(description));
  await writeContestantSpec(task, input);

  const counts = { trainRows: cut.train, validationRows: cut.test, carriesTest };
  if (rows.kind !== "group") return counts;
  const group = rows.keys.length === 1 ? rows.keys : [groupOf(rows.keys)];
  return { ...counts, groups: (await textRows(database, group, "validation ORDER BY position")).flat() };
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
