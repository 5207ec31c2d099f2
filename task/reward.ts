import type { Anchors, Direction } from "./schema.ts";

/** Whether score `a` is strictly better than score `b`. */
export function isBetter(a: number, b: number, direction: Direction): boolean {
  return direction === "higher" ? a > b : a < b;
}

/** Piecewise linear through 0 at `blind`, 0.5 at `baseline` and 1 at `perfect`, and clipped to that range. */
export function rewardOf(score: number, { blind, baseline, perfect }: Anchors, direction: Direction): number {
  // This comes first so that, where a blind submission is already perfect, nothing is paid for learning nothing.
  if (!isBetter(score, blind, direction)) return 0;
  if (!isBetter(perfect, score, direction)) return 1;
  const progress = (from: number, to: number) => (score - from) / (to - from);
  // A baseline that is no better than blind, or is perfect, marks no midpoint.
  if (!isBetter(baseline, blind, direction) || !isBetter(perfect, baseline, direction)) return progress(blind, perfect);
  return isBetter(score, baseline, direction) ? 0.5 + progress(baseline, perfect) / 2 : progress(blind, baseline) / 2;
}
