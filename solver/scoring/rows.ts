// What a script is run on: one fold, or the whole task.
import { join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { type Fold, stageInput } from "../../task/fold.ts";
import type { Grader } from "../../task/grade.ts";
import { checkAgainstSample } from "../../task/grading/against-sample.ts";
import { readTaskTable } from "../../task/grading/read-table.ts";
import { type ParsedSubmission, readSubmission } from "../../task/grading/submission.ts";
import { type Scoring, TASK_FILES, type Task } from "../../task/schema.ts";
import { writeSubmission } from "../../task/submission-file.ts";

export interface Rows {
  /** The folder that the script sees as `input/`. If it has to be made, it is made in `scratch`. */
  input(scratch: string): string | Promise<string>;
  /** Checks that a submission predicts these rows. Its verdict is shown to the script's author, so it reads no label. */
  check(submission: string): Promise<ParsedSubmission>;
}

/** The rows that a script must predict. */
interface TestRows {
  ids: string[];
  read(submission: string): Promise<ParsedSubmission>;
}

export interface OpenFold extends Fold {
  /** Holds the labels of the fold's hidden rows. */
  grader: Grader;
  /** The rows of its `test.csv`: the hidden rows and, if it `carriesTest`, the task's test rows. */
  testRows: TestRows;
}

export function foldRows({ input, testRows }: OpenFold): Rows {
  return { input: () => input, check: testRows.read };
}

/**
 * All of a task's training rows, and its test rows to predict. A valid submission is rewritten in the task's own format
 * and in the order of `testRows`, which are read from test.csv unless they are given.
 */
export async function allRows(task: Task, testRows?: TestRows): Promise<Rows> {
  if (task.spec.layout === "free") return publicFolder(task);
  const { ids, read } = testRows ?? (await openTestRows(join(task.path, TASK_FILES.test), task.scoring));
  return {
    input: (scratch) => stageInput(task, join(scratch, "input")),
    async check(submission) {
      const parsed = await read(submission);
      if (parsed.valid) await writeSubmission(submission, task.scoring, ids, parsed.predictions);
      return parsed;
    },
  };
}

/** A free layout's grader could quote the answers in a complaint, so a submission is checked against the sample alone. */
function publicFolder(task: Task): Rows {
  return {
    input: () => join(task.path, TASK_FILES.public),
    check: async (submission) => (await checkAgainstSample(task, submission)) ?? { valid: true, predictions: [] },
  };
}

/** `path` is any table with one row for each: a test file or a sample submission. */
export async function openTestRows(path: string, scoring: Scoring): Promise<TestRows> {
  const { header, rows } = await readTaskTable(path, [scoring.idColumn]);
  const column = header.indexOf(scoring.idColumn);
  if (column < 0) {
    throw inputError("no-id-column", `${path} has no column "${scoring.idColumn}".`, 'Mend "idColumn" in task.json.');
  }
  const ids = rows.map((row) => row[column] ?? "");
  return { ids, read: (submission) => readSubmission(submission, scoring, ids) };
}
