import { type GradedSubmission, gradeSubmission } from "../task/grade.ts";
import { loadTask } from "../task/load.ts";
import type { ExecutionOptions } from "./options.ts";
import { openResources } from "./resources.ts";

export interface GradeResult extends GradedSubmission {
  metric: string;
  direction: "higher" | "lower";
}

/** Scores a submission on a task's private answers. An invalid submission is a result, with its reason. */
export async function grade(task: string, submission: string, options: ExecutionOptions = {}): Promise<GradeResult> {
  const opened = await loadTask(task);
  const { metric, direction, prediction } = opened.scoring;
  await using resources = await openResources(options);
  const executor = prediction === "custom" ? resources.executor : undefined;
  return { ...(await gradeSubmission(opened, submission, { executor, signal: options.signal })), metric, direction };
}
