import type { Anchors, Direction, Task } from "./schema.ts";

/** Whether score `a` is strictly better than score `b`. */
export function isBetter(a: number, b: number, direction: Direction): boolean {
  return direction === "higher" ? a > b : a < b;
}

/** What a score is multiplied by so that more is better. */
export function signOf(direction: Direction): 1 | -1 {
  return direction === "higher" ? 1 : -1;
}

/** The height at `x` of the broken line through points in order of x. It is level beyond its ends. */
export function interpolate(points: readonly [x: number, y: number][], x: number): number {
  const next = points.findIndex(([at]) => at >= x);
  const [from, to] = [points.at(next < 0 ? -1 : Math.max(0, next - 1)), points.at(next)];
  if (!from || !to) return Number.NaN;
  return from === to || x === to[0] ? to[1] : from[1] + ((to[1] - from[1]) * (x - from[0])) / (to[0] - from[0]);
}

/** What a test score earns under the anchors that the task has now: 0 for no score, and null where it has none. */
export function testReward({ spec, scoring }: Task, score: number | null): number | null {
  if (!spec.reward) return null;
  return score === null ? 0 : rewardOf(score, spec.reward.test, scoring.direction);
}

/** Piecewise linear from 0 at `blind` to 1 at `perfect`: through `points`, or without them through 0.5 at `baseline`. */
export function rewardOf(score: number, { blind, baseline, perfect, points }: Anchors, direction: Direction): number {
  // This comes first so that, where a blind submission is already perfect, nothing is paid for learning nothing.
  if (!isBetter(score, blind, direction)) return 0;
  if (!isBetter(perfect, score, direction)) return 1;
  const sign = signOf(direction);
  const line = points?.map((point): [number, number] => [sign * point.score, point.reward]);
  if (line) return interpolate(line, sign * score);
  const progress = (from: number, to: number) => (score - from) / (to - from);
  // A baseline that is no better than blind, or is perfect, marks no midpoint.
  if (!isBetter(baseline, blind, direction) || !isBetter(perfect, baseline, direction)) return progress(blind, perfect);
  return isBetter(score, baseline, direction) ? 0.5 + progress(baseline, perfect) / 2 : progress(blind, baseline) / 2;
}
