import { existsSync } from "node:fs";
import { join } from "node:path";
import { readRecords } from "../../intake/delimited/records.ts";
import { openSubmission } from "../../task/grading/open-submission.ts";
import { quotedList, refusal } from "../../task/grading/refusal.ts";
import { readSubmission } from "../../task/grading/submission.ts";
import { type Scoring, TASK_FILES, type Task } from "../../task/schema.ts";
import type { SubmissionCheck } from "../attempt.ts";

export function hasSample(task: Task): boolean {
  return existsSync(join(task.path, TASK_FILES.sample));
}

/**
 * Checks a submission against the public sample alone, since the task's grader holds the answers and could tell of
 * them. It must be a table, with the sample's columns and, where those name each row, the sample's ids.
 */
export async function openForm(task: Task): Promise<SubmissionCheck> {
  const { header, rows } = hasSample(task)
    ? await readRecords(join(task.path, TASK_FILES.sample))
    : { header: [] as string[], rows: [] };
  const place = Math.max(0, header.indexOf(task.scoring.idColumn));
  const [idColumn = "", submissionColumns] = [header[place], header.toSpliced(place, 1)];
  const scoring: Scoring = { ...task.scoring, prediction: "custom", idColumn, submissionColumns };
  const ids = rows.map((row) => row[place] ?? "");
  const hasIds = submissionColumns.length > 0 && ids.length > 1 && new Set(ids).size === ids.length;
  if (hasIds) return { read: (path) => readSubmission(path, scoring, ids) };

  return {
    async read(path) {
      const records = await openSubmission(path, scoring, Infinity);
      if ("valid" in records) return records;
      if (header.length > 0 && new Set(header).symmetricDifference(new Set(records.header)).size > 0) {
        return refusal(
          "wrong-columns",
          `The columns must be ${quotedList(header)}, not ${quotedList(records.header)}.`,
        );
      }
      if (records.rows.length === 0) return refusal("no-rows", "The submission has a header but no rows.");
      return { valid: true, predictions: records.rows };
    },
  };
}
