import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { stringify } from "csv-stringify/sync";
import type { Records } from "../../intake/delimited/records.ts";
import { messageOf } from "../../runtime/errors.ts";
import { type ImportedGrader, type PredictionKind, type Scoring, TASK_FILES, type Task } from "../schema.ts";
import { openFreeSubmission, samplePath, unlikePattern, wrongIds } from "./against-sample.ts";
import { type AnswerKey, perfectPredictions } from "./answers.ts";
import type { CustomMetricOptions } from "./custom-judge.ts";
import type { Grade, Judge, ScoringCase } from "./judge.ts";
import { crashFault, runMetricJob, type Verdict } from "./metric-job.ts";
import { openSubmission } from "./open-submission.ts";
import { plainCsv } from "./plain-csv.ts";
import { readTaskTable } from "./read-table.ts";
import { graderFault, type Refusal, refusedByMetric } from "./refusal.ts";
import { isNumeric, matcherOf } from "./spelling.ts";
import { readPredictions } from "./submission.ts";

export interface ImportedOptions extends CustomMetricOptions {
  /** Gives scores as the grader's own harness reports them, which for MLE-bench is to five decimals. */
  rounded?: boolean;
}

type Content = string | Uint8Array;

/** The files that an imported grader is called on. */
interface Call {
  answers: Content;
  /** Submissions that should score. If none does, the grader is at fault. */
  references: Content[];
  cases: { submission: Content; rows?: number[] }[];
}

/** Graders of masks and boxes are slow. */
const SECONDS = 1800;

function blame({ metricScript = "" }: ImportedOptions) {
  const folder = join(dirname(metricScript), basename(TASK_FILES.grader));
  const remedy = "Mend the competition's grader or its prepared data, and import it again.";
  return { folder, subject: `The grader in ${folder}`, remedy };
}

export function callGrader(grader: ImportedGrader, call: Call, options: ImportedOptions) {
  const { executor, metricScript, signal } = options;
  const { folder, subject, remedy } = blame(options);
  if (!executor || !metricScript) {
    throw graderFault("An imported grader needs its folder and an executor to run it.", "Pass both to the grader.");
  }
  if (!existsSync(folder)) throw graderFault(`There is no grader in ${folder}.`, remedy);
  const submissions = [...new Set([...call.references, ...call.cases.map(({ submission }) => submission)])];
  const nameOf = (submission: Content) => `${submissions.indexOf(submission)}.csv`;
  const request = {
    ...grader,
    answers: grader.jsonl ? "answers.jsonl" : "answers.csv",
    references: call.references.map(nameOf),
    cases: call.cases.map(({ submission, rows }) => ({ submission: nameOf(submission), rows })),
  };
  const input = {
    "cases.json": JSON.stringify(request),
    [request.answers]: call.answers,
    ...Object.fromEntries(submissions.map((content) => [nameOf(content), content])),
  };
  const job = { input, mounts: { grader: folder }, cases: call.cases.length, seconds: SECONDS };
  return runMetricJob({ ...job, module: "imported_grader", executor, subject, remedy, signal });
}

/**
 * Turns what the grader did into a grade. A crash is blamed on the submission only if the grader can score other
 * submissions and `flaw` finds something wrong with this one.
 */
function gradeOf(verdict: Verdict, options: ImportedOptions, flaw?: () => Refusal | undefined): Grade {
  if (verdict.kind === "scored")
    return { valid: true, score: (options.rounded ? verdict.rounded : undefined) ?? verdict.score };
  if (verdict.kind === "refused" && verdict.complaint) return refusedByMetric(verdict.complaint);
  const found = verdict.kind === "refused" || verdict.scoresOthers ? flaw?.() : undefined;
  if (found) return found;
  if (verdict.kind === "crashed") throw crashFault(blame(options), verdict);
  return refusedByMetric(verdict.undefined ? "its score is undefined, as a correlation with a constant is." : null);
}

function readTaskFile(path: string): Promise<Uint8Array> {
  return readFile(path).catch((error: unknown) => {
    throw graderFault(`Cannot read ${path}: ${messageOf(error)}`, "Restore it, or import the competition again.");
  });
}

export function answersPath({ path, spec }: Task): string {
  return join(path, spec.grader?.jsonl ? TASK_FILES.jsonlAnswers : TASK_FILES.answers);
}

/** The file that holds the answers as a submission, if any can. */
export function goldPath(task: Task): string | undefined {
  return [TASK_FILES.gold, TASK_FILES.answers].map((file) => join(task.path, file)).find(existsSync);
}

/** The answers and references of a task whose files go to the grader whole. */
export async function wholeFiles(task: Task): Promise<Omit<Call, "cases">> {
  const references = [samplePath(task), goldPath(task) ?? []].flat();
  return {
    answers: await readTaskFile(answersPath(task)),
    references: await Promise.all(references.map(readTaskFile)),
  };
}

/** In a free layout the grader alone decides what is valid, and gets the rows as they stand. */
export async function freeGrader(task: Task, grader: ImportedGrader, options: ImportedOptions) {
  const files = await wholeFiles(task);
  const sample = await readTaskTable(samplePath(task), [task.scoring.idColumn]);
  return {
    async grade(path: string): Promise<Grade> {
      const records = await openFreeSubmission(task, path);
      if ("valid" in records) return records;
      const cases = [{ submission: plainCsv(records, sample.header) }];
      const { verdicts } = await callGrader(grader, { ...files, cases }, options);
      const flaw = () => (grader.fixedIds && wrongIds(records, sample)) || unlikePattern(records, sample);
      return gradeOf(verdicts[0] as Verdict, options, flaw);
    },
  };
}

/** Where each id has one row, the ids are checked first, and the grader gets the rows in the answers' order. */
export async function tableGrader(
  scoring: Scoring & { grader: ImportedGrader },
  key: AnswerKey & { path: string },
  options: ImportedOptions,
): Promise<{ judge: Judge; grade(path: string): Promise<Grade> }> {
  const { grader, idColumn, submissionColumns } = scoring;
  const header = [idColumn, ...submissionColumns];
  const rowsOf = (predictions: string[][]) => key.ids.map((id, row) => [id, ...(predictions[row] ?? [])]);
  const fileOf = (predictions: string[][]) => stringify([header, ...rowsOf(predictions)]);
  const perfect = perfectPredictions(scoring, key.answers);
  const references = [fileOf(perfect)];
  const answers = grader.oneHot ? fileOf(perfect) : await readTaskFile(key.path);
  const call = async (cases: Call["cases"]) =>
    (await callGrader(grader, { answers, references, cases }, options)).verdicts;
  const numeric = perfect.every((row) => row.every(isNumeric));
  const readAs = (prediction: PredictionKind, records: Records) =>
    readPredictions(records, { ...scoring, metric: "custom", prediction }, key.ids);

  async function grade(path: string): Promise<Grade> {
    const records = await openSubmission(path, scoring, key.ids.length);
    if ("valid" in records) return records;
    const wanted = withOnly(header, records);
    const parsed = readAs("custom", wanted);
    if (!parsed.valid) return parsed;
    // The grader decides which cells are valid. Only a missing number is refused here, because pandas would skip its
    // row when taking a mean.
    const numbers = numeric ? readAs("number", wanted) : parsed;
    if (!numbers.valid && ["empty-cell", "nan"].includes(numbers.code)) return numbers;
    const aligned = { header, rows: rowsOf(parsed.predictions), decimal: records.decimal };
    // Some graders pass over a surplus column and some refuse it, so such a file is also tried as it stands.
    const tables = wanted.header.length < records.header.length ? [aligned, records] : [aligned];
    const verdicts = await call(tables.map((table) => ({ submission: plainCsv(table, header) })));
    const verdict = verdicts.find(({ kind }) => kind !== "scored") ?? (verdicts[0] as Verdict);
    return gradeOf(verdict, options, () => unlikePattern(records, { header, rows: rowsOf(perfect) }));
  }

  async function judge(cases: ScoringCase[]): Promise<Grade[]> {
    const files = new Map([...new Set(cases.map(({ predictions }) => predictions))].map((one) => [one, fileOf(one)]));
    const verdicts = await call(
      cases.map(({ predictions, rows }) => ({ submission: files.get(predictions) ?? "", rows })),
    );
    return verdicts.map((verdict) => gradeOf(verdict, options));
  }
  return { judge, grade };
}

function withOnly(columns: string[], records: Records): Records {
  const match = matcherOf(columns);
  const kept = records.header.map((name) => match(name) !== undefined);
  const pick = (cells: string[]) => cells.filter((_, column) => kept[column]);
  return { ...records, header: pick(records.header), rows: records.rows.map(pick) };
}
