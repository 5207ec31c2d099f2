import { readRecords } from "../../intake/delimited/records.ts";
import { inputError } from "../../runtime/errors.ts";
import { type ParsedSubmission, readSubmission } from "../../task/grading/submission.ts";
import type { Scoring } from "../../task/schema.ts";

/** The rows that a script must predict, and a check of its submission that needs no answers. */
export interface TestRows {
  ids: string[];
  read(submission: string): Promise<ParsedSubmission>;
}

/** `path` is any table with one row for each: a test file or a sample submission. */
export async function openTestRows(path: string, scoring: Scoring): Promise<TestRows> {
  const { header, rows } = await readRecords(path);
  const column = header.indexOf(scoring.idColumn);
  if (column < 0) {
    throw inputError("no-id-column", `${path} has no column "${scoring.idColumn}".`, 'Mend "idColumn" in task.json.');
  }
  const ids = rows.map((row) => row[column] ?? "");
  return { ids, read: (submission) => readSubmission(submission, scoring, ids) };
}
