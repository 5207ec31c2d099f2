import jStat from "jstat";
import { type Battles, centred, fitStrengths, independentCovariance } from "./bradley-terry.ts";
import { hasPlainFit } from "./connection.ts";
import { Matrix, mean } from "./matrix.ts";

export const LEAST_DATASETS = 5;

/** The upper end of a 95% interval. */
const QUANTILE = 0.975;

/** Half the width of the interval, in log odds, for a's gap over b, or without b over the mean. */
export type Margin = (a: number, b?: number) => number | null;

/**
 * Margins by a leave-one-dataset-out jackknife, since the tasks, seeds and battles of a dataset are not independent.
 * `datasets` tallies each one's wins on demand, and `datasetCounts` says how many each contestant was in.
 */
export function jackknifeMargins(
  battles: Battles,
  strengths: readonly number[],
  datasets: readonly (() => Matrix)[],
  datasetCounts: readonly number[],
): Margin {
  const spread = jackknifeCovariance(refits(battles, strengths, datasets), strengths.length);
  const floor = independentCovariance(battles, strengths);
  const normal = jStat.normal.inv(QUANTILE, 0, 1);
  const students = datasetCounts.map((count) =>
    count < LEAST_DATASETS ? null : jStat.studentt.inv(QUANTILE, count - 1),
  );
  return (a, b) => {
    const [first, second] = [students[a], students[b ?? a]];
    if (!first || !second) return null;
    // Datasets that all agree, as for an unbeaten contestant, give the jackknife no spread. That is not certainty.
    return Math.max(Math.max(first, second) * deviation(spread, a, b), normal * deviation(floor, a, b));
  };
}

function refits(
  { wins, padded }: Battles,
  strengths: readonly number[],
  datasets: readonly (() => Matrix)[],
): number[][] {
  return datasets.map((tally) => {
    const left = tally();
    const rest = new Matrix(wins.size, (a, b) => wins.get(a, b) - left.get(a, b));
    return centred(fitStrengths({ wins: rest, padded: padded || !hasPlainFit(rest) }, strengths));
  });
}

function jackknifeCovariance(fits: number[][], size: number): Matrix {
  const deviations = Array.from({ length: size }, (_, index) => centred(fits.map((fit) => fit[index] ?? 0)));
  return new Matrix(size, (a, b) => {
    const [first = [], second = []] = [deviations[a], deviations[b]];
    return (fits.length - 1) * mean(first.map((value, index) => value * (second[index] ?? 0)));
  });
}

function deviation(covariance: Matrix, a: number, b?: number): number {
  const other = b === undefined ? 0 : covariance.get(b, b) - 2 * covariance.get(a, b);
  return Math.sqrt(Math.max(0, covariance.get(a, a) + other));
}
