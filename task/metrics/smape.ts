// A metric in a file of its own, to copy for a new one. Its twin is export/shipped/heldout_grader/metrics/smape.py.
import { mean, ratio } from "../../runtime/statistics.ts";
import { meanError, regressionMetric } from "./regression.ts";

const symmetricError = (actual: number, predicted: number) =>
  ratio(2 * Math.abs(actual - predicted), Math.abs(actual) + Math.abs(predicted));

/** The symmetric error is not convex, so its best constant is searched for among the percentiles. */
function bestPercentile(values: Float64Array): number {
  const sorted = values.toSorted();
  const spaced = (count: number) => sorted.filter((_, rank) => rank % Math.ceil(sorted.length / count) === 0);
  const sample = spaced(10_000);
  const candidates = spaced(100);
  const errors = candidates.map((candidate) => mean(sample.map((value) => symmetricError(value, candidate))));
  return candidates[errors.indexOf(Math.min(...errors))] ?? 0;
}

export const smape = regressionMetric({
  name: "smape",
  label: "symmetric mean absolute percentage error",
  direction: "lower",
  perfect: 0,
  absoluteError: true,
  explanation:
    "The score is the mean of `2 |prediction - actual| / (|prediction| + |actual|)`, from 0 to 2. " +
    "A row where both are zero counts as 0.",
  column: meanError(symmetricError),
  best: bestPercentile,
});
