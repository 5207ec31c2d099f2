import { openResources } from "../runtime/resources.ts";
import { type GradedSubmission, gradeSubmission, runsCode } from "../task/grade.ts";
import { type Placing, placeOn, readLeaderboard } from "../task/leaderboard.ts";
import { loadTask } from "../task/load.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions } from "./options.ts";

export interface GradeResult extends GradedSubmission {
  metric: string;
  direction: "higher" | "lower";
  /** Present if the task has a leaderboard. */
  placing?: Placing;
}

/** Scores a submission on a task's private answers. An invalid submission is a result, with its reason. */
export async function grade(task: string, submission: string, options: ExecutionOptions = {}): Promise<GradeResult> {
  const opened = await loadTask(task);
  const { metric, direction } = opened.scoring;
  checkNumbers(options);
  await using resources = await openResources(options);
  const executor = runsCode(opened.scoring) ? resources.executor : undefined;
  const graded = await gradeSubmission(opened, submission, { executor, signal: options.signal });
  // A leaderboard decides no score, so one that cannot be read does not withhold it. `verify` names its fault.
  const leaderboard = await readLeaderboard(opened).catch(() => undefined);
  return { ...graded, metric, direction, ...(leaderboard && { placing: placeOn(leaderboard, graded.score) }) };
}
