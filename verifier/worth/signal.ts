import { mean, standardDeviation } from "../../runtime/statistics.ts";
import type { Measurement } from "../../task/measurement.ts";
import { signOf } from "../../task/reward.ts";
import type { Scoring } from "../../task/schema.ts";
import type { GateResult } from "../gate.ts";
import type { Scored } from "./blind.ts";
import { littleHeadroom, noHeadroom, REAL_GAIN, USEFUL_GAIN } from "./findings.ts";
import type { Resampling } from "./noise.ts";
import type { Solution, Validation } from "./validation.ts";

/** Random folds share their rows, so no number of them cuts the variance below this share. */
const SHARED_VARIANCE = 0.25;

/** The share of the way from blind to perfect that is left; for numbers, the share of variance unexplained. */
const ROOM = { number: { least: 0.003, ample: 0.015 }, other: { least: 0.01, ample: 0.04 } };
/** The distance to perfect, in standard errors of the test set. For accuracy, 1.5 is about two wrong rows. */
const ROOM_IN_NOISE = { least: 1.5, ample: 3 };

export interface Signal {
  /** The script's score and the blind one. Like every figure here, they are means over `folds` folds. */
  score: number;
  blind: number;
  folds: number;
  /** Over the blind score; positive is better. */
  gain: number;
  /** Standard errors: of the gain as measured, of the gain on the test set, and of a score on the test set. */
  error: number;
  testError: number;
  noise: number;
}

export async function measureSignal(
  { grader, resampling, blind }: Pick<Validation, "grader" | "resampling" | "blind">,
  solution: Scored,
  scoring: Scoring,
  testRows: number,
): Promise<Signal> {
  const scoresOf = (predictions: string[][]) =>
    grader.scoreMany(resampling.resamples.map((rows) => ({ predictions, rows })));
  const [scores, blindScores] = [await scoresOf(solution.predictions), await scoresOf(blind.predictions)];
  const error = resampling.errorOf(scores.map((score, at) => score - (blindScores[at] as number)));
  const toTest = Math.sqrt(grader.ids.length / testRows);
  return {
    score: solution.score,
    blind: blind.score,
    folds: 1,
    gain: signOf(scoring.direction) * (solution.score - blind.score),
    error: widenedForFew(error, resampling),
    testError: error * toTest,
    noise: resampling.errorOf(scores) * toTest,
  };
}

/** A few groups give an error that is itself uncertain, as with Student's t. */
export function widenedForFew(error: number, { units }: Resampling): number {
  return error * (1 + 2 / Math.max(units - 1, 3));
}

/** The standard error of a mean over folds, as a share of one fold's. */
export function poolingFactor(folds: number): number {
  return Math.sqrt(SHARED_VARIANCE + (1 - SHARED_VARIANCE) / folds);
}

/** Folds of `separate` periods share no validation rows and no spell of luck, so their errors are independent. */
export function pooled(signals: Signal[], separate = false): Signal {
  const meanOf = (key: keyof Signal) => mean(signals.map((signal) => signal[key]));
  return {
    score: meanOf("score"),
    blind: meanOf("blind"),
    folds: signals.length,
    gain: meanOf("gain"),
    error: separate
      ? Math.hypot(...signals.map(({ error }) => error)) / signals.length
      : meanOf("error") * poolingFactor(signals.length),
    testError: meanOf("testError"),
    noise: meanOf("noise"),
  };
}

export const isReal = ({ gain, error }: Signal) => gain > REAL_GAIN * error;
export const isUseful = (signal: Signal) => isReal(signal) && signal.gain > USEFUL_GAIN * signal.testError;

/** What `isUseful` judges by. */
export function measurementsOf({ gain, error, testError }: Signal): Measurement[] {
  const unit = "standard-errors";
  return [
    { name: "Gain over a blind guess, on validation rows", unit, value: gain / error, least: REAL_GAIN },
    { name: "That gain, against the test set's noise", unit, value: gain / testError, least: USEFUL_GAIN },
  ];
}

/** Is there anything left for a contestant to do? */
export function checkHeadroom(
  validation: Validation,
  solution: Solution,
  noise: number,
  scoring: Scoring,
): Partial<GateResult> {
  const { perfect, blind, grader } = validation;
  const gap = Math.abs(perfect - solution.score);
  const numeric = scoring.prediction === "number";
  const left = numeric ? unexplained(solution.predictions, grader.answers) : gap / Math.abs(perfect - blind.score);
  const limits = numeric ? ROOM.number : ROOM.other;
  const below = (level: "least" | "ample") => left <= limits[level] || (!numeric && gap < ROOM_IN_NOISE[level] * noise);
  const facts = { script: solution.name, score: solution.score, perfect, noise, shareLeft: left, isNumeric: numeric };
  if (below("least")) return { defects: [noHeadroom(facts)] };
  return { warnings: below("ample") ? [littleHeadroom(facts)] : [] };
}

/** The largest over the targets. */
function unexplained(predictions: string[][], answers: string[][]): number {
  const shares = (answers[0] ?? []).map((_, target) => {
    const truth = answers.map((row) => Number(row[target]));
    const misses = truth.map((value, row) => value - Number(predictions[row]?.[target]));
    return mean(misses.map((miss) => miss ** 2)) / standardDeviation(truth) ** 2;
  });
  return Math.max(...shares);
}
