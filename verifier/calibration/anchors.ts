// The rules that turn measured scores into a reward and a difficulty.
import { interpolate, signOf } from "../../task/reward.ts";
import type { Anchors, CalibratedAnchors, Difficulty, Direction } from "../../task/schema.ts";

/** A gap of fewer standard errors than this may be noise, and is never stretched. */
export const REAL_GAP = 2;
/** What is left above it is all that the answers themselves can add. */
const BEST_REWARD = 0.9;
/** Where there is headroom, the half of the range from here to the best score pays for beating the baseline. */
const BASELINE_REWARD = 0.4;
/** A task is hard if its baseline gets less than this share of the way from blind to best. */
const HARD_BELOW_SHARE = 0.9;
/** On other rows, the baseline is taken to keep at least this share of its gain, so that an unlucky fold is not stretched. */
const LEAST_GAIN_KEPT = 0.5;

/** The scores on one set of rows. */
export interface Scores extends Omit<CalibratedAnchors, "points"> {
  /** The standard error of the difference between `best` and `blind`. */
  gainError: number;
}

/** How far a score lies on the way from blind to perfect. */
function shareOf(score: number, { blind, perfect }: Anchors): number {
  return (score - blind) / (perfect - blind);
}

export function anchorsFor(
  { gainError, ...scores }: Scores,
  headroom: number,
  direction: Direction,
): CalibratedAnchors {
  const { blind, baseline, best, perfect } = scores;
  const sign = signOf(direction);
  const isGainReal = sign * (best - blind) >= REAL_GAP * gainError;
  const top = isGainReal ? best : blind + sign * REAL_GAP * gainError;
  const [baselineShare, topShare] = [shareOf(baseline, scores), shareOf(top, scores)];
  const points = [{ score: blind, reward: 0 }];
  // A score that is nearly perfect keeps its own share, so that the last few errors are not stretched either.
  const topReward = Math.min(1, Math.max(BEST_REWARD, topShare));
  const isLowered = baselineShare < topShare && (topReward * baselineShare) / topShare > BASELINE_REWARD;
  if (headroom >= REAL_GAP && isLowered) points.push({ score: baseline, reward: BASELINE_REWARD });
  if (topShare > 0 && topShare < 1) points.push({ score: top, reward: topReward });
  return { ...scores, points: [...points, { score: perfect, reward: 1 }] };
}

export function difficultyOf({ blind, baseline, best }: Scores, headroom: number): Difficulty {
  if (headroom < REAL_GAP) return "easy";
  return (baseline - blind) / (best - blind) < HARD_BELOW_SHARE ? "hard" : "medium";
}

/**
 * Carries anchors to other rows, on which only the three cheap scores were measured. Each anchor keeps its reward, and
 * its place between the two of those scores that it lay between.
 */
export function moveAnchors(frozen: CalibratedAnchors, measured: Anchors): CalibratedAnchors {
  const from = shareOf(frozen.baseline, frozen);
  const to = Math.max(shareOf(measured.baseline, measured), LEAST_GAIN_KEPT * from);
  const middle: [number, number][] = from > 0 && from < 1 && to < 1 ? [[from, to]] : [];
  const move = (score: number) =>
    measured.blind +
    (measured.perfect - measured.blind) * interpolate([[0, 0], ...middle, [1, 1]], shareOf(score, frozen));
  const points = frozen.points.map(({ score, reward }) => ({ score: move(score), reward }));
  return { ...measured, best: move(frozen.best), points };
}
