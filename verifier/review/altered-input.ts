// Runs a script on the task's public files with something taken away, to see what its score depends on.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { writeAtomic } from "../../runtime/files.ts";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { literal } from "../../runtime/sql.ts";
import { type Script, scoreScript } from "../../solver/scoring/score-script.ts";
import { stageInput } from "../../task/fold.ts";
import { readSubmission } from "../../task/grading/submission.ts";
import { splitColumns, TASK_FILES } from "../../task/schema.ts";
import { type CsvFile, loadCsv, openCsv, writeCsv } from "../../task/split/csv.ts";
import { textRows } from "../../task/split/sample.ts";
import { timeKeyFromText } from "../../task/split/time-key.ts";
import { openWorkspace } from "../../task/split/workspace.ts";
import { writeSubmission } from "../../task/submission-file.ts";
import type { GateContext } from "../gate.ts";
import { sampleCells } from "../labels.ts";

const SCRIPT_SECONDS = 180;

export interface Alteration {
  /** The training labels are dealt to other rows, and so are the side tables that are computed from them. */
  labels?: boolean;
  /** The cells of these columns are dealt to other rows, in train.csv and test.csv. */
  columns?: string[];
  /** The keys of these side tables are dealt to other rows. */
  sideTables?: string[];
  /** Only these test rows are shown, by their places in test.csv. */
  rows?: number[];
  /** The test rows are shown in a new order, and trade ids. */
  disguised?: boolean;
}

/** `predictions` has an entry for each test row that was shown, by its place in test.csv. */
export type AlteredRun = { ok: true; predictions: Map<number, string[]> } | { ok: false; failure: string };

export interface AlteredInput extends AsyncDisposable {
  /** In the order of test.csv. */
  ids: string[];
  /** The places of the test rows from earliest to latest. Only a time split has them. */
  inTimeOrder?: number[];
  run(script: Script, alteration?: Alteration): Promise<AlteredRun>;
}

export async function openAlteredInput(context: GateContext): Promise<AlteredInput> {
  const { task, executor, signal } = context;
  const { scoring, spec } = task;
  const workspace = await openWorkspace(join(context.workFolder, "review", "altered"));
  const { database, folder } = workspace;

  const loaded = new Map<string, Promise<CsvFile & { table: string }>>();
  function load(file: string) {
    const table = `file${loaded.size}`;
    const loading =
      loaded.get(file) ??
      openCsv(join(task.path, file), "cell").then(async (csv) => {
        await loadCsv(
          database,
          `CREATE TABLE ${table}_cells AS FROM ${csv.scan}; CREATE VIEW ${table} AS SELECT *, rowid AS row FROM ${table}_cells`,
        );
        return { ...csv, table };
      });
    loaded.set(file, loading);
    return loading;
  }

  /** SQL for a file's rows, in which some columns hold another row's cells. */
  async function dealt(file: string, columns: string[]): Promise<string> {
    const { table, cells } = await load(file);
    const swaps = cells.filter(({ name }) => columns.includes(name)).map(({ sql }) => `donor.${sql} AS ${sql}`);
    if (swaps.length === 0) return table;
    const donors = `SELECT *, row_number() OVER (ORDER BY hash(row, 'donor')) - 1 AS taker FROM ${table}`;
    return `(SELECT own.* REPLACE (${swaps}) FROM ${table} AS own JOIN (${donors}) AS donor ON own.row = taker)`;
  }

  async function replace(input: string, file: string, from: string): Promise<void> {
    const path = join(input, relative(TASK_FILES.public, file));
    // The staged file is a hard link to the task's own, which writing in place would change.
    await rm(path);
    await writeCsv(database, path, (await load(file)).cells, from);
  }

  async function timeOrder(ids: string[]): Promise<number[]> {
    const [column = ""] = splitColumns(spec.split);
    const isPublished = (await load(TASK_FILES.test)).cells.some(({ name }) => name === column);
    const file =
      isPublished || !existsSync(join(task.path, TASK_FILES.splitKeys)) ? TASK_FILES.test : TASK_FILES.splitKeys;
    const { table, cells, cell } = await load(file);
    const text = cells.find(({ name }) => name === column)?.sql;
    const key = text === undefined ? undefined : await timeKeyFromText(database, table, text);
    const order = key && "sql" in key ? `${key.sql}, row` : "row";
    const places = new Map(ids.map((id, place) => [id, place]));
    const ordered = await textRows(database, [cell(scoring.idColumn).sql], `${table} ORDER BY ${order}`);
    return ordered.flatMap(([id = ""]) => places.get(id) ?? []);
  }

  try {
    const test = await load(TASK_FILES.test);
    const idCell = test.cell(scoring.idColumn).sql;
    const ids = (await textRows(database, [idCell], `${test.table} ORDER BY row`)).flat();
    const [placeholder = []] = await sampleCells(context, "sample", scoring.submissionColumns, 1);
    const isKey = spec.sideTables?.some(({ keys }) => keys.some(({ column }) => column === scoring.idColumn));

    async function run(script: Script, alteration: Alteration = {}): Promise<AlteredRun> {
      const { labels, rows = [...ids.keys()], disguised } = alteration;
      const columns = [...(alteration.columns ?? []), ...(labels ? scoring.targets : [])];
      const sideTables = (spec.sideTables ?? []).filter(
        ({ file, trainSql }) => alteration.sideTables?.includes(file) || (labels && trainSql),
      );
      const shown = disguised ? shuffled(rows, seededRandom("disguise")) : rows;
      const shownIds = (isKey ? shown : rows).map((row) => ids[row] as string);

      async function input(scratch: string): Promise<string> {
        const staged = await stageInput(task, join(scratch, "input"));
        if (columns.length > 0)
          await replace(staged, TASK_FILES.train, `${await dealt(TASK_FILES.train, columns)} ORDER BY row`);
        for (const { file, keys } of sideTables) {
          const path = join(TASK_FILES.public, file);
          await replace(
            staged,
            path,
            `${await dealt(
              path,
              keys.map(({ references }) => references),
            )} ORDER BY row`,
          );
        }
        if (columns.length === 0 && !alteration.rows) return staged;
        const list = join(scratch, "shown.jsonl");
        await writeAtomic(
          list,
          shown.map((row, place) => JSON.stringify({ row, place, id: shownIds[place] })).join("\n"),
        );
        const listed = `read_json(${literal(list)}, format = 'newline_delimited', columns = {row: 'BIGINT', place: 'BIGINT', id: 'VARCHAR'})`;
        const joined = `SELECT * REPLACE (id AS ${idCell}) FROM ${await dealt(TASK_FILES.test, columns)} JOIN ${listed} USING (row)`;
        await replace(staged, TASK_FILES.test, `(${joined}) ORDER BY place`);
        const sample = join(staged, basename(TASK_FILES.sample));
        await rm(sample);
        await writeSubmission(
          sample,
          scoring,
          shownIds,
          shown.map(() => placeholder),
        );
        return staged;
      }

      const check = (submission: string) => readSubmission(submission, scoring, shownIds);
      const result = await scoreScript(
        script,
        { input, check },
        async ({ predictions }) => ({ ok: true, predictions }),
        { executor, folder, seconds: SCRIPT_SECONDS, signal },
      );
      if (!result.ok) return { ok: false, failure: `${result.outcome}: ${result.detail}` };
      return {
        ok: true,
        predictions: new Map(shown.map((row, place) => [row, result.predictions[place] as string[]])),
      };
    }

    const inTimeOrder = spec.split?.kind === "time" ? await timeOrder(ids) : undefined;
    return { ids, inTimeOrder, run, [Symbol.asyncDispose]: () => workspace[Symbol.asyncDispose]() };
  } catch (error) {
    await workspace[Symbol.asyncDispose]();
    throw error;
  }
}
