import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { freeName } from "../../intake/names.ts";
import { columnKey } from "../../intake/tables/draft.ts";
import type { Dataset } from "../../intake/types.ts";
import { listed } from "../../intake/wording.ts";
import { chooseSideTables } from "../../pipeline/builtin/side-tables.ts";
import { counted } from "../../runtime/figures.ts";
import { writeAtomic } from "../../runtime/files.ts";
import type { Database } from "../../runtime/sql.ts";
import { constantPrediction } from "../../task/blind.ts";
import { datasetTable } from "../../task/build/context.ts";
import { namesOf, sqlOf } from "../../task/build/examples.ts";
import { type Field, fieldsNamed, flattened, isMedia, timeKeyOf, viewFields } from "../../task/build/fields.ts";
import { findTable } from "../../task/build/source.ts";
import { type Scoring, type Split, splitColumns, TASK_FILES, type TaskSpec } from "../../task/schema.ts";
import { type Cell, openCsv, writeCsv } from "../../task/split/csv.ts";
import { textRows, writeSample } from "../../task/split/sample.ts";
import type { Workspace } from "../../task/split/workspace.ts";
import { copyFiles } from "./files.ts";
import type { Form } from "./form.ts";
import type { TrainAndTest } from "./read.ts";
import { cannotShape } from "./request.ts";

const MEDIA_FOLDER = "files";
const ROWS_FOR_CONSTANT = 100_000;

/** Its SQL is over the view `source`, whose training rows with labels are the view `labelled`. */
interface Plan {
  dataset: Dataset;
  rows: TrainAndTest;
  form: Form;
  scoring: Scoring;
  split: Split;
  /** A test row's place in its file. */
  place: string;
  features: Field[];
  targets: Field[];
}

export interface Written {
  spec: Pick<TaskSpec, "split" | "media" | "sideTables">;
  trainRows: number;
  graded: boolean;
  notes: string[];
}

/** Writes the task's tables and media. The test rows go in the order of the user's submission, under its ids. */
export async function writePublic(workspace: Workspace, plan: Plan, folder: string): Promise<Written> {
  const { database } = workspace;
  const { dataset, rows, form, scoring, split, targets } = plan;
  const publicFolder = join(folder, TASK_FILES.public);
  const sides = await writeSideTables(database, plan, publicFolder);
  const needed = [...splitColumns(split), ...sides.flatMap(({ keys }) => keys.map(({ column }) => column))];
  const { trainId, features, nameOf } = await settleId(database, plan, needed);
  const shown = features.filter(({ name }) => !rows.unlabelled.includes(name));
  if (shown.length === 0 && sides.length === 0) throw cannotShape("The rows to predict have an id and nothing else.");

  const media = features.filter(isMedia);
  const paths = media.length === 0 ? [] : await textRows(database, sqlOf(media), "source");
  const files = [...new Set(paths.flat())].filter(Boolean).map((name) => ({ name, path: join(dataset.root, name) }));
  await copyFiles(files, join(publicFolder, MEDIA_FOLDER));
  const cellOf = (field: Field): Cell =>
    isMedia(field) ? { name: field.name, sql: `'${MEDIA_FOLDER}/' || ${field.sql}` } : field;

  // Built-in scripts take the last rows of a forecast's table for the latest.
  const times = split.kind === "time" ? fieldsNamed(plan.features, splitColumns(split)) : [];
  const order = await Promise.all(times.map(async (field) => (await timeKeyOf(database, "labelled", field)).sql));
  const train = [{ name: form.idColumn, sql: trainId }, ...features.map(cellOf), ...targets];
  const trainRows = await writeCsv(
    database,
    join(folder, TASK_FILES.train),
    train,
    `labelled ORDER BY ${[...order, "row"]}`,
  );

  const test = await testInOrder(workspace, plan);
  const id = { name: form.idColumn, sql: "listed0" };
  await writeCsv(database, join(folder, TASK_FILES.test), [id, ...shown.map(cellOf)], test);
  const labels = await textRows(database, sqlOf(targets), `labelled ORDER BY hash(row) LIMIT ${ROWS_FOR_CONSTANT}`);
  await writeSample(join(folder, TASK_FILES.sample), scoring, form.ids, constantPrediction(scoring, labels));
  const graded = await holdsAnswers(database, plan);
  const query = fieldsNamed(features, [scoring.queryColumn ?? []].flat());
  if (graded) await writeCsv(database, join(folder, TASK_FILES.answers), [id, ...targets, ...query], test);

  const fileless = paths.filter((row) => row.includes("")).length;
  const unused = dataset.tables.filter(
    (table) => table !== rows.table && !sides.some(({ source }) => source === table),
  );
  return {
    spec: {
      split: { kind: split.kind, column: split.column && splitColumns(split).map(nameOf) },
      media: media.map(({ name, type }) => ({ column: name, kind: type === "image" ? "image" : "audio" })),
      sideTables: sides.map(({ file, keys }) => ({
        file,
        keys: keys.map(({ column, references }) => ({ column: nameOf(column), references })),
        rows: "all",
      })),
    },
    trainRows,
    graded,
    notes: [
      ...(fileless > 0 ? [`No file was found for ${counted(fileless, "row")}.`] : []),
      ...unused.map(({ sources }) => `Not used: ${listed(sources)}, which joins to no feature or holds labels.`),
    ],
  };
}

/**
 * Training rows keep their ids if no test row has the same, and are otherwise numbered on from the test rows; so too
 * where ids name files, whose paths may hold a label. An id that is also a date, a file or a key is then a feature too.
 */
async function settleId(database: Database, { form, rows, features, targets }: Plan, needed: string[]) {
  const own = features.find(({ name }) => columnKey(name) === columnKey(form.idColumn));
  const namesFiles = rows.table.sources.some((source) => source.endsWith("/"));
  const kept =
    own && !namesFiles && (await database.number(`SELECT count(*) - count(DISTINCT ${own.sql}) FROM source`)) === 0;
  const highest = form.ids
    .map(Number)
    .filter(Number.isSafeInteger)
    .reduce((most, id) => Math.max(most, id), 0);
  const isMoment = own?.type === "date" || own?.type === "datetime";
  const copy = own &&
    (isMoment || isMedia(own) || needed.includes(own.name)) && {
      ...own,
      name: freeName(isMedia(own) ? own.type : own.name, [form.idColumn, ...namesOf([...features, ...targets])]),
    };
  return {
    trainId: kept ? own.sql : `row + ${highest + 1}`,
    features: features.flatMap((field) => (field === own ? copy || [] : field)),
    nameOf: (name: string) => (copy && name === own.name ? copy.name : name),
  };
}

/** SQL for the test rows in the submission's order, with each one's id as `listed0`. */
async function testInOrder({ folder }: Workspace, { form, place }: Plan): Promise<string> {
  const path = join(folder, "listed.csv");
  const rows = form.ids.map((id, row) => [id, form.places[row], row]);
  await writeAtomic(path, stringify([["id", "place", "row"], ...rows]));
  return `source JOIN ${(await openCsv(path, "listed")).scan} ON ${place} = listed1::BIGINT ORDER BY listed2::BIGINT`;
}

/** One value on every test row is a placeholder. */
async function holdsAnswers(database: Database, { targets, place }: Plan): Promise<boolean> {
  const complete = targets.map(({ sql }) => `count(${sql}) = count(*)`).join(" AND ");
  const varied = targets.map(({ sql }) => `count(DISTINCT ${sql}) > 1`).join(" OR ");
  const query = `SELECT (${complete} AND (${varied}))::INTEGER FROM source WHERE ${place} IS NOT NULL`;
  return (await database.number(query)) === 1;
}

/** A table that gives a target by the rows' id is an answer key, and is left out. */
async function writeSideTables(database: Database, { dataset, rows, form, features, targets }: Plan, folder: string) {
  const taken = ["train", "test", "sample_submission"];
  const labels = [...rows.unlabelled, ...(form.outputs ?? []), ...namesOf(targets)].map(columnKey);
  const sides = [];
  // The user's test rows are to be predicted with all these tables at hand, so none is withheld as in a forecast.
  for (const side of chooseSideTables(dataset, rows.table, { kind: "random" })) {
    const keys = side.keys.filter(
      ({ column }) => namesOf(features).includes(column) && !rows.unlabelled.includes(column),
    );
    const source = findTable(dataset, side.table, "sideTables");
    const byId = keys.some(({ column }) => columnKey(column) === columnKey(form.idColumn));
    if (keys.length === 0 || (byId && source.columns.some(({ name }) => labels.includes(columnKey(name))))) continue;
    const view = `side${sides.length}_`;
    const fields = await viewFields(database, view, datasetTable(source.name), source.columns);
    const name = freeName(source.name, taken);
    taken.push(name);
    await writeCsv(database, join(folder, `${name}.csv`), fields.map(flattened), `${view} ORDER BY row`);
    sides.push({ source, file: `${name}.csv`, keys });
  }
  return sides;
}
