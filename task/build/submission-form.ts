import { stringify } from "csv-stringify/sync";
import { freeName, wordsOf } from "../../intake/names.ts";
import { columnKey } from "../../intake/tables/draft.ts";
import { UnclearLayout } from "../../intake/tables/layout.ts";
import type { Dataset, Layout, Sample, Table, TestRows } from "../../intake/types.ts";
import { quoted, quotedList } from "../../intake/wording.ts";
import { faultError, inputError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/figures.ts";
import { writeAtomic } from "../../runtime/files.ts";
import { looseSpelling, matcherOf } from "../grading/spelling.ts";
import { readSubmission } from "../grading/submission.ts";
import type { Scoring } from "../schema.ts";

/** A dataset whose rows to predict have been kept. They are in its first table. */
export type WithTestRows = Dataset & { layout: Layout; testRows: TestRows; tables: [Table, ...Table[]] };

export function hasTestRows(dataset: Dataset): dataset is WithTestRows {
  return dataset.testRows !== undefined;
}

/** How the user wants a submission laid out. The task is built to match, so that a script's own file is in this form. */
export interface SubmissionForm {
  idColumn: string;
  /** For each row of the submission, its id and the place of its row in the test file. */
  ids: string[];
  places: number[];
  sample?: Sample;
  /** The sample's columns that take predictions. */
  outputs?: string[];
  /** The sample's name for each target, in the sample's order. Absent where its columns are one target's classes. */
  renamed?: Map<string, string>;
}

const areUnique = (cells: string[]) => !cells.includes("") && new Set(cells.map(looseSpelling)).size === cells.length;
const columnOf = ({ rows }: Sample, at: number) => rows.map((row) => row[at] ?? "");

export function submissionForm(dataset: WithTestRows, targets: string[]): SubmissionForm {
  const { layout, testRows, tables } = dataset;
  const { sample } = layout;
  const isTarget = (name: string) => targets.map(columnKey).includes(columnKey(name));
  const keys = testRows.keys.filter(({ name }) => !isTarget(name));
  const inOrder = Array.from({ length: testRows.count }, (_, place) => place);
  const taken = [...tables[0].columns.map(({ name }) => name), ...(sample?.header ?? [])];
  const numbered = { name: freeName("id", taken), cells: inOrder.map((place) => String(place + 1)) };
  if (!sample) {
    const id = keys.find(({ cells }) => areUnique(cells)) ?? numbered;
    return { idColumn: id.name, ids: id.cells, places: inOrder, renamed: new Map(targets.map((name) => [name, name])) };
  }

  const { header } = sample;
  const shared = keys.map(({ name }) => header.map(columnKey).indexOf(columnKey(name)));
  const hasOwnId = header.length > 1 && areUnique(columnOf(sample, 0)) && !isTarget(header[0] ?? "");
  const naming = shared.length === 0 && hasOwnId ? [0] : shared;
  const [first = 0] = naming;
  const hasOneId = naming.length === 1 && areUnique(columnOf(sample, first));
  const id = hasOneId ? { name: header[first] ?? "", cells: columnOf(sample, first) } : numbered;
  const places = shared.length > 0 ? placesByKey(layout, sample, keys, shared) : inOrder;
  if (sample.rows.length !== testRows.count) {
    throw mismatch(layout, `has ${counted(sample.rows.length, "row")} for the ${testRows.count} of`);
  }
  const outputs = header.filter((_, at) => !naming.includes(at));
  const columns = tables[0].columns.filter(({ origin }) => origin === undefined).map(({ name }) => name);
  const renamed = sampleNames(sample, outputs, targets, columns);
  return { idColumn: id.name, ids: id.cells, places, sample, outputs, renamed };
}

function mismatch({ sample, test }: Layout, problem: string) {
  const remedy =
    "Mend the sample or move it away. If a submission is not one row for each test row, give --self-report.";
  return inputError("sample-mismatch", `${sample?.file} ${problem} ${test.join(", ")}.`, remedy);
}

/** Rows with the same key are paired in the order in which they come. */
function placesByKey(layout: Layout, sample: Sample, keys: TestRows["keys"], shared: number[]): number[] {
  const keyOf = (cells: (string | undefined)[], spell = (cell: string) => cell) =>
    cells.map((cell = "") => spell(cell)).join("\0");
  const wanted = sample.rows.map((row) => shared.map((at) => row[at]));
  const present = (keys[0]?.cells ?? []).map((_, place) => keys.map(({ cells }) => cells[place]));
  const exact = new Set(present.map((cells) => keyOf(cells)));
  const spell = wanted.every((cells) => exact.has(keyOf(cells))) ? undefined : looseSpelling;
  const waiting = Map.groupBy([...present.keys()].reverse(), (place) => keyOf(present[place] ?? [], spell));
  const places = wanted.map((cells) => waiting.get(keyOf(cells, spell))?.pop());
  if (places.every((place) => place === undefined)) {
    throw new UnclearLayout(`The rows of ${sample.file} are not those of ${layout.test.join(", ")}.`);
  }
  if (places.every((place) => place !== undefined)) return places;
  const absent = wanted[places.indexOf(undefined)]?.join(", ") ?? "";
  throw mismatch(layout, `asks for ${quoted(absent)}, which is not a row of`);
}

function sampleNames(sample: Sample, outputs: string[], targets: string[], columns: string[]) {
  const find = (names: string[], output: string) => names.find((name) => columnKey(name) === columnKey(output));
  const other = outputs.map((output) => find(columns, output)).find((name) => name && !targets.includes(name));
  if (other !== undefined) {
    const message = `${sample.file} asks for ${quoted(other)}, which is not among the targets, ${quotedList(targets)}.`;
    throw inputError("sample-mismatch", message, "Leave out --target, or move the sample away.");
  }
  if (targets.length === 1 && outputs.length > 1) return undefined;
  const pairs = outputs.map((output) => [targets.length === 1 ? targets[0] : find(targets, output), output] as const);
  if (outputs.length === targets.length && pairs.every(([target]) => target))
    return new Map(pairs as [string, string][]);
  throw new UnclearLayout(
    `The columns of ${sample.file}, ${quotedList(outputs)}, do not match ${quotedList(targets)}.`,
  );
}

/** The output for each class, if it has one: named as the class is or, as in `Status_A`, after a common prefix. */
export function outputsFor(classes: string[], outputs: string[]): (string | undefined)[] {
  const words = outputs.map(wordsOf);
  const prefix = words[0]?.findIndex((word, at) => words.some((other) => other[at] !== word)) ?? 0;
  const [byName, byEnding] = [matcherOf(outputs), matcherOf(words.map((each) => each.slice(prefix).join(" ")))];
  return classes.map((name) => outputs[byName(name) ?? byEnding(wordsOf(name).join(" ")) ?? -1]);
}

/** The sample's column for each class. */
export function classColumns({ outputs = [], sample }: SubmissionForm, classes: string[]): Map<string, string> {
  const columns = outputsFor(classes, outputs);
  const lost = classes.find((_, at) => columns[at] === undefined || columns.indexOf(columns[at]) < at);
  if (lost !== undefined)
    throw new UnclearLayout(`No column of ${sample?.file} is for the class ${quoted(lost)} alone.`);
  return new Map(classes.map((name, at) => [name, columns[at] as string]));
}

/** A value of the sample's that is no class of the training rows: a placeholder, or a sign that it wants other spellings. */
export function unknownClass({ sample, outputs = [] }: SubmissionForm, scoring: Scoring): string | undefined {
  if (!sample || scoring.prediction !== "class") return undefined;
  const match = matcherOf(scoring.classes ?? []);
  const cells = outputs.flatMap((name) => columnOf(sample, sample.header.indexOf(name)));
  return [...new Set(cells)].find((cell) => cell !== "" && match(cell) === undefined);
}

/** Puts a valid submission in the user's columns, ids and order. */
export async function rewriteInForm(
  path: string,
  { ids, sample, outputs }: SubmissionForm,
  scoring: Scoring,
): Promise<void> {
  const { idColumn, submissionColumns, positiveClass } = scoring;
  const reading = await readSubmission(path, scoring, ids);
  if (!reading.valid)
    throw faultError("invalid-winner", reading.reason, "Remove the run folder's nodes, and repeat the command.");
  const header = sample?.header ?? [idColumn, ...submissionColumns];
  const rows = reading.predictions.map((cells, row) =>
    header.map((name, at) => {
      if (!(outputs ?? submissionColumns).includes(name)) return sample ? sample.rows[row]?.[at] : ids[row];
      // Of two classes, the task asks only for the positive one's probability.
      return cells[submissionColumns.indexOf(name)] ?? (name === positiveClass ? cells[0] : 1 - Number(cells[0]));
    }),
  );
  await writeAtomic(path, stringify([header, ...rows]));
}
