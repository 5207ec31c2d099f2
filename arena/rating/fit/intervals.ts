import jStat from "jstat";
import { centred, independentCovariance } from "./bradley-terry.ts";
import type { Fit } from "./fit.ts";
import { Matrix } from "./matrix.ts";

export const MIN_DATASETS = 5;

/** The upper end of a 95% interval. */
const QUANTILE = 0.975;

/** Half the width of the interval, in log odds, for a's lead over b or, if b is not given, over the mean. */
export type Margin = (a: number, b?: number) => number | null;

/**
 * Margins by a leave-one-dataset-out jackknife, since the tasks, seeds and battles of a dataset are not independent.
 */
export function jackknifeMargins(fit: Fit): Margin {
  const { strengths, datasetCounts } = fit;
  const spread = jackknifeCovariance(fit);
  const floor = independentCovariance(fit, strengths);
  const normal = jStat.normal.inv(QUANTILE, 0, 1);
  const students = datasetCounts.map((count) =>
    count < MIN_DATASETS ? null : jStat.studentt.inv(QUANTILE, count - 1),
  );
  return (a, b) => {
    const [first, second] = [students[a], students[b ?? a]];
    if (!first || !second) return null;
    // Datasets that all agree, as for an unbeaten contestant, give the jackknife no spread. That is not
    // certainty, so a margin is never less than it would be if all battles were independent.
    return Math.max(Math.max(first, second) * deviation(spread, a, b), normal * deviation(floor, a, b));
  };
}

function jackknifeCovariance({ names, datasets }: Fit): Matrix {
  const deviations = names.map((_, index) =>
    centred(datasets.map(({ strengthsWithout }) => strengthsWithout[index] ?? 0)),
  );
  return new Matrix(names.length, (a, b) => {
    const [first = [], second = []] = [deviations[a], deviations[b]];
    let products = 0;
    for (let index = 0; index < first.length; index++) products += (first[index] ?? 0) * (second[index] ?? 0);
    return (products * (datasets.length - 1)) / datasets.length;
  });
}

function deviation(covariance: Matrix, a: number, b?: number): number {
  const other = b === undefined ? 0 : covariance.get(b, b) - 2 * covariance.get(a, b);
  return Math.sqrt(Math.max(0, covariance.get(a, a) + other));
}
