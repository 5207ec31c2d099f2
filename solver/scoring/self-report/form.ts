import { checkAgainstSample } from "../../../task/grading/against-sample.ts";
import type { Task } from "../../../task/schema.ts";
import type { SubmissionCheck } from "../attempt.ts";

/** The task's grader holds the answers and could tell of them, so a script's submission is held to the sample alone. */
export function formCheck(task: Task): SubmissionCheck {
  return { read: async (path) => (await checkAgainstSample(task, path)) ?? { valid: true, predictions: [] } };
}
