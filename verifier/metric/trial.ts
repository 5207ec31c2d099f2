import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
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
  /** Grades submissions for a custom metric in one job. The metric may refuse any of them. */
  gradeMany(submissions: string[][][]): Promise<Grade[]>;
}

export async function openTrial({ task, database, executor, workFolder, signal }: GateContext): Promise<Trial> {
  const { scoring } = task;
  const { targets, queryColumn } = scoring;
  const header = answerColumns(scoring);
  // Taking turns among the labels keeps rare classes in the sample. A query stays whole.
  const order = queryColumn
    ? `hash(${identifier(queryColumn)})`
    : `row_number() OVER (PARTITION BY ${targets.map(identifier)} ORDER BY hash("#row"))`;
  const found = await database.rows(`
    SELECT [${header.map((name) => `coalesce(${identifier(name)}, '')`)}] AS cells FROM answers
    ORDER BY ${order}, hash("#row") LIMIT ${TRIAL_ROWS}`);
  const inFolder = (name: string) => join(workFolder, "metric", name);
  await writeAtomic(inFolder("answers.csv"), stringify([header, ...found.map(({ cells }) => cells as string[])]));
  const options = { executor, metricScript: join(task.path, TASK_FILES.metric), signal };
  const grader = await openGrader(scoring, inFolder("answers.csv"), options);
  const perfect = grader.perfect();
  let files = 0;
  return {
    scoring,
    grader,
    perfect,
    scrambled: shuffled(perfect, seededRandom("scrambled")),
    async gradeFile(rows) {
      const path = inFolder(`submission-${files++}.csv`);
      await writeAtomic(path, stringify(rows));
      return grader.grade(path);
    },
    gradeMany: (submissions) => grader.judge(submissions.map((predictions) => ({ predictions }))),
  };
}

export function asFile({ scoring, grader }: Trial, predictions: string[][]): string[][] {
  return [
    [scoring.idColumn, ...scoring.submissionColumns],
    ...grader.ids.map((id, row) => [id, ...(predictions[row] ?? [])]),
  ];
}
