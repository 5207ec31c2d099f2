import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { allEnded } from "../../runtime/abort.ts";
import { HeldoutError } from "../../runtime/errors.ts";
import { writeAtomic } from "../../runtime/files.ts";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { identifier } from "../../runtime/sql.ts";
import { type Grader, openGrader } from "../../task/grade.ts";
import type { Grade } from "../../task/grading/judge.ts";
import { answerColumns, type Scoring, TASK_FILES } from "../../task/schema.ts";
import type { GateContext } from "../gate.ts";

const TRIAL_ROWS = 1000;

/** The task's metric over a sample of its answers, to try submissions on. */
export interface Trial {
  scoring: Scoring;
  grader: Grader;
  perfect: string[][];
  /** The answers, each given to another row. */
  scrambled: string[][];
  /** Grades rows, header included, as a file. */
  gradeFile(rows: string[][]): Promise<Grade>;
}

const inFolder = ({ workFolder }: GateContext, name: string) => join(workFolder, "metric", name);

/** A grader whose answers are the rows that the SQL `from` gives. */
async function openSampleGrader(context: GateContext, name: string, from: string): Promise<Grader> {
  const { task, database, executor, signal } = context;
  const header = answerColumns(task.scoring);
  const found = await database.rows(
    `SELECT [${header.map((column) => `coalesce(${identifier(column)}, '')`)}] AS cells FROM ${from}`,
  );
  const path = inFolder(context, name);
  await writeAtomic(path, stringify([header, ...found.map(({ cells }) => cells as string[])]));
  return openGrader(task.scoring, path, { executor, metricScript: join(task.path, TASK_FILES.metric), signal });
}

/** The task's metric over a seeded sample of its training rows. */
export function openTrainingGrader(context: GateContext, rows: number): Promise<Grader> {
  return openSampleGrader(context, "training.csv", `train ORDER BY hash("#row") LIMIT ${rows}`);
}

/** Each submission's score, or undefined where the metric gives it none. */
export async function tryAll(grader: Grader, submissions: string[][][]): Promise<(number | undefined)[]> {
  if (submissions.length === 0) return [];
  try {
    const grades = await grader.judge(submissions.map((predictions) => ({ predictions })));
    return grades.map((grade) => (grade.valid ? grade.score : undefined));
  } catch (error) {
    if (!(error instanceof HeldoutError) || error.code !== "grader-fault") throw error;
    // One submission that crashes an imported grader, or ends a metric's process, takes its whole batch with it.
    if (submissions.length === 1) return [undefined];
    return (await allEnded(submissions.map((predictions) => tryAll(grader, [predictions])))).flat();
  }
}

export async function openTrial(context: GateContext): Promise<Trial> {
  const { scoring } = context.task;
  const { targets, queryColumn } = scoring;
  // Taking turns among the labels keeps rare classes in the sample. A query stays whole.
  const order = queryColumn
    ? `hash(${identifier(queryColumn)})`
    : `row_number() OVER (PARTITION BY ${targets.map(identifier)} ORDER BY hash("#row"))`;
  const grader = await openSampleGrader(
    context,
    "answers.csv",
    `answers ORDER BY ${order}, hash("#row") LIMIT ${TRIAL_ROWS}`,
  );
  const perfect = grader.perfect();
  let files = 0;
  return {
    scoring,
    grader,
    perfect,
    scrambled: shuffled(perfect, seededRandom("scrambled")),
    async gradeFile(rows) {
      const path = inFolder(context, `submission-${files++}.csv`);
      await writeAtomic(path, stringify(rows));
      return grader.grade(path);
    },
  };
}

export function asFile({ scoring, grader }: Trial, predictions: string[][]): string[][] {
  return [
    [scoring.idColumn, ...scoring.submissionColumns],
    ...grader.ids.map((id, row) => [id, ...(predictions[row] ?? [])]),
  ];
}
