import { isDeepStrictEqual } from "node:util";
import { stringify } from "csv-stringify/sync";
import { freeName, wordsOf } from "../../intake/names.ts";
import { columnKey } from "../../intake/tables/draft.ts";
import { quoted } from "../../intake/wording.ts";
import { faultError, inputError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/figures.ts";
import { writeAtomic } from "../../runtime/files.ts";
import { quotedList } from "../../task/grading/refusal.ts";
import { looseSpelling, matcherOf } from "../../task/grading/spelling.ts";
import { readSubmission } from "../../task/grading/submission.ts";
import type { Scoring } from "../../task/schema.ts";
import type { TrainAndTest } from "./read.ts";
import { cannotShape } from "./request.ts";
import type { Sample } from "./roles.ts";

/** How the user wants a submission laid out. The task is staged to match, so that a script's own file is in this form. */
export interface Form {
  idColumn: string;
  /** For each row of the submission, its id and the place of its row in the test file. */
  ids: string[];
  places: number[];
  /** The sample's columns that take predictions. */
  outputs?: string[];
  sample?: Sample;
}

const areUnique = (cells: string[]) => !cells.includes("") && new Set(cells.map(looseSpelling)).size === cells.length;
const columnOf = ({ rows }: Sample, at: number) => rows.map((row) => row[at] ?? "");

export function formOf(rows: TrainAndTest, targets: string[]): Form {
  const { sample, testRows, table } = rows;
  const keys = new Map([...rows.written].filter(([name]) => !targets.map(columnKey).includes(columnKey(name))));
  const inOrder = Array.from({ length: testRows }, (_, place) => place);
  const taken = [...table.columns.map(({ name }) => name), ...(sample?.header ?? [])];
  const numbered = { idColumn: freeName("id", taken), ids: inOrder.map((place) => String(place + 1)) };
  if (!sample) {
    const [idColumn, ids] = [...keys].find(([, cells]) => areUnique(cells)) ?? [numbered.idColumn, numbered.ids];
    return { idColumn, ids, places: inOrder };
  }

  const { header } = sample;
  const shared = [...keys.keys()].map((name) => header.map(columnKey).indexOf(columnKey(name)));
  const hasOwnId =
    header.length > 1 && areUnique(columnOf(sample, 0)) && !targets.map(columnKey).includes(columnKey(header[0] ?? ""));
  const naming = shared.length === 0 && hasOwnId ? [0] : shared;
  const [first = 0] = naming;
  const named = naming.length === 1 && areUnique(columnOf(sample, first));
  const places = shared.length > 0 ? placesByKey(rows, sample, [...keys.values()], shared) : inOrder;
  if (sample.rows.length !== testRows)
    throw mismatch(rows, `has ${counted(sample.rows.length, "row")} for the ${testRows} of`);
  return {
    ...(named ? { idColumn: header[first] ?? "", ids: columnOf(sample, first) } : numbered),
    places,
    outputs: header.filter((_, at) => !naming.includes(at)),
    sample,
  };
}

function mismatch({ sample, files }: TrainAndTest, problem: string) {
  const remedy =
    "Mend the sample or move it away. If a submission is not one row for each test row, give --self-report.";
  return inputError("sample-mismatch", `${sample?.file} ${problem} ${files.test.join(", ")}.`, remedy);
}

/** Rows with the same key are paired in the order in which they come. */
function placesByKey(rows: TrainAndTest, sample: Sample, keys: string[][], shared: number[]): number[] {
  const keyOf = (cells: (string | undefined)[], spell = (cell: string) => cell) =>
    cells.map((cell = "") => spell(cell)).join("\0");
  const [wanted, present] = [
    sample.rows.map((row) => shared.map((at) => row[at])),
    (keys[0] ?? []).map((_, place) => keys.map((cells) => cells[place])),
  ];
  const exact = new Set(present.map((cells) => keyOf(cells)));
  const spell = wanted.every((cells) => exact.has(keyOf(cells))) ? undefined : looseSpelling;
  const waiting = Map.groupBy([...present.keys()].reverse(), (place) => keyOf(present[place] ?? [], spell));
  const places = wanted.map((cells) => waiting.get(keyOf(cells, spell))?.pop());
  if (places.every((place) => place === undefined)) {
    throw cannotShape(`The rows of ${sample.file} are not those of ${rows.files.test.join(", ")}.`);
  }
  if (places.every((place) => place !== undefined)) return places;
  throw mismatch(
    rows,
    `asks for ${quoted(wanted[places.indexOf(undefined)]?.join(", ") ?? "")}, which is not a row of`,
  );
}

/** The sample's name for each target, in the sample's order. Undefined where its columns are one target's classes. */
export function targetNames(
  { outputs, sample }: Form,
  targets: string[],
  columns: string[],
): Map<string, string> | undefined {
  if (!outputs) return new Map(targets.map((name) => [name, name]));
  const find = (names: string[], output: string) => names.find((name) => columnKey(name) === columnKey(output));
  const other = outputs.map((output) => find(columns, output)).find((name) => name && !targets.includes(name));
  if (other !== undefined) {
    const message = `${sample?.file} asks for ${quoted(other)}, which is not among the targets, ${quotedList(targets)}.`;
    throw inputError("sample-mismatch", message, "Leave out --target, or move the sample away.");
  }
  if (targets.length === 1 && outputs.length > 1) return undefined;
  const pairs = outputs.map((output) => [targets.length === 1 ? targets[0] : find(targets, output), output] as const);
  if (outputs.length === targets.length && pairs.every(([target]) => target))
    return new Map(pairs as [string, string][]);
  throw cannotShape(`The columns of ${sample?.file}, ${quotedList(outputs)}, do not match ${quotedList(targets)}.`);
}

/** The sample's column for each class: named as the class is or, as in `Status_A`, after a common prefix. */
export function classColumns({ outputs = [], sample }: Form, classes: string[]): Map<string, string> {
  const words = outputs.map(wordsOf);
  const prefix = words[0]?.findIndex((word, at) => words.some((other) => other[at] !== word)) ?? 0;
  const [byName, byEnding] = [matcherOf(outputs), matcherOf(words.map((each) => each.slice(prefix).join(" ")))];
  const columns = classes.map((name) => outputs[byName(name) ?? byEnding(wordsOf(name).join(" ")) ?? -1]);
  const lost = classes.find((_, at) => columns[at] === undefined || columns.indexOf(columns[at]) < at);
  if (lost !== undefined) throw cannotShape(`No column of ${sample?.file} is for the class ${quoted(lost)} alone.`);
  return new Map(classes.map((name, at) => [name, columns[at] as string]));
}

/** A value of the sample's that is no class of the training rows: a placeholder, or a sign that it wants other spellings. */
export function strangeClass(
  { sample, outputs = [] }: Form,
  { prediction, classes = [] }: Scoring,
): string | undefined {
  if (!sample || prediction !== "class") return undefined;
  const match = matcherOf(classes);
  const cells = outputs.flatMap((name) => columnOf(sample, sample.header.indexOf(name)));
  return [...new Set(cells)].find((cell) => cell !== "" && match(cell) === undefined);
}

/** Whether a script's own file already has the sample's columns. */
export function isNative({ sample }: Form, { idColumn, submissionColumns }: Scoring): boolean {
  return !sample || isDeepStrictEqual(sample.header, [idColumn, ...submissionColumns]);
}

/** Puts a valid submission in the user's columns, ids and order. */
export async function rewrite(path: string, { ids, sample, outputs }: Form, scoring: Scoring): Promise<void> {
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
