import { changedFiles } from "../../task/hashes.ts";
import { TASK_FILES, type TaskSpec } from "../../task/schema.ts";
import type { Worth } from "../../task/verification.ts";

/** Sums of floats differ by less than this share between machines. */
const TOLERANCE = 1e-6;

/**
 * Whether the rewards that a task had still describe it. A change of metric shows in the blind or the perfect score. A
 * change of data shows in the hashes, unless the baseline scores as it did, as after an edit to the description.
 */
export function rewardsStillHold(earlier: TaskSpec, hashes: Record<string, string>, measured: Partial<Worth>): boolean {
  const [before, now] = [earlier.reward?.test, measured.reward?.test];
  if (!before || !now) return false;
  const isSame = (a: number, b: number) => Math.abs(a - b) <= TOLERANCE * Math.abs(now.perfect - now.blind);
  const isUnchanged =
    earlier.hashes && changedFiles(earlier.hashes, hashes).every((file) => file === TASK_FILES.description);
  // A custom metric is among the hashed files, and its blind score is the result of a search, which may improve.
  const isSameMetric = isSame(before.blind, now.blind) || (isUnchanged && earlier.metric === "custom");
  if (!isSameMetric || !isSame(before.perfect, now.perfect)) return false;
  if (isUnchanged) return true;
  return measured.ladder?.some(({ test }) => test !== null && isSame(test, before.baseline)) ?? false;
}
