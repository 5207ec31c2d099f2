import { mean, ratio, sum } from "../../runtime/statistics.ts";
import { meanOverRows, meanOverTargets, numbersOf, tiedRuns, weightedMean } from "./columns.ts";
import { eachTarget } from "./constants.ts";
import { ANY_NUMBER, type Metric, type Naming, NOT_NEGATIVE, perTargetNote, type Scorer } from "./metric.ts";

interface Definition extends Naming, Pick<Metric, "direction" | "perfect" | "range"> {
  explanation: string;
  /** Scores one target. */
  column(actual: Float64Array, predicted: Float64Array): Scorer;
  /** The one number that scores best when it is predicted for all these values. */
  best(values: Float64Array): number;
}

/** A metric for numbers, taken on each target apart. */
export function regressionMetric({ explanation, column, best, ...facts }: Definition): Metric {
  return {
    range: ANY_NUMBER,
    ...facts,
    target: "numbers",
    prediction: () => "number",
    explain: (scoring) => explanation + perTargetNote(scoring),
    prepare: (comparison) =>
      meanOverTargets(comparison, (actual, predicted) => column(numbersOf(actual), numbersOf(predicted))),
    constant: eachTarget((values) => best(numbersOf(values))),
  };
}

export function meanError(error: (actual: number, predicted: number) => number): Definition["column"] {
  return (actual, predicted) => meanOverRows(actual.map((value, row) => error(value, predicted[row] as number)));
}

const squaredError = meanError((actual, predicted) => (actual - predicted) ** 2);

function rootOf(scorer: Scorer): Scorer {
  return (weights) => Math.sqrt(scorer(weights));
}

/** Values minus their mean. One value is subtracted first, so that equal values give exact zeros despite rounding. */
function centred(values: Float64Array, weights: Float64Array): (row: number) => number {
  const origin = values[weights.findIndex((weight) => weight > 0)] ?? 0;
  const offset = weightedMean(weights, (row) => (values[row] as number) - origin);
  return (row) => (values[row] as number) - origin - offset;
}

function correlation(first: Float64Array, second: Float64Array, weights: Float64Array): number {
  const [x, y] = [centred(first, weights), centred(second, weights)];
  const deviation = (value: typeof x) => Math.sqrt(weightedMean(weights, (row) => value(row) ** 2));
  const covariance = weightedMean(weights, (row) => x(row) * y(row));
  const result = ratio(covariance, deviation(x) * deviation(y));
  // Rounding must not keep perfect answers from the perfect score, or carry them past it.
  return Math.abs(result) > 1 - 1e-14 ? Math.sign(result) : result;
}

/** Tied rows share the middle of their ranks. */
function midRanks(runs: number[][], weights: Float64Array): Float64Array {
  const ranks = new Float64Array(weights.length);
  let above = 0;
  for (const run of runs) {
    let size = 0;
    for (const row of run) size += weights[row] as number;
    for (const row of run) ranks[row] = above + size / 2;
    above += size;
  }
  return ranks;
}

function weightedMedian(values: Float64Array, weightOf: (value: number) => number): number {
  const sorted = values.toSorted();
  let remaining = sum(sorted.map(weightOf)) / 2;
  for (const value of sorted) {
    remaining -= weightOf(value);
    if (remaining <= 0) return value;
  }
  return 0;
}

const relativeWeight = (actual: number) => 1 / Math.max(Math.abs(actual), Number.EPSILON);

const ERROR = { direction: "lower", perfect: 0 } as const;
const AGREEMENT = { direction: "higher", perfect: 1 } as const;

export const rmse = regressionMetric({
  name: "rmse",
  aliases: ["root_mean_squared_error", "mcrmse"],
  label: "root mean squared error",
  ...ERROR,
  explanation: "The score is the square root of the mean of `(prediction - actual)^2`.",
  column: (actual, predicted) => rootOf(squaredError(actual, predicted)),
  best: mean,
});

export const mse = regressionMetric({
  name: "mse",
  aliases: ["mean_squared_error"],
  label: "mean squared error",
  ...ERROR,
  explanation: "The score is the mean of `(prediction - actual)^2`.",
  column: squaredError,
  best: mean,
});

export const mae = regressionMetric({
  name: "mae",
  aliases: ["mean_absolute_error"],
  label: "mean absolute error",
  ...ERROR,
  absoluteError: true,
  explanation: "The score is the mean of `|prediction - actual|`.",
  column: meanError((actual, predicted) => Math.abs(actual - predicted)),
  best: (values) => weightedMedian(values, () => 1),
});

export const rmsle = regressionMetric({
  name: "rmsle",
  aliases: ["root_mean_squared_log_error"],
  label: "root mean squared logarithmic error",
  ...ERROR,
  range: NOT_NEGATIVE,
  logarithmic: true,
  explanation:
    "The score is the square root of the mean of `(ln(1 + prediction) - ln(1 + actual))^2`. " +
    "A negative prediction is refused.",
  column: (actual, predicted) => rootOf(squaredError(actual.map(Math.log1p), predicted.map(Math.log1p))),
  best: (values) => Math.expm1(mean(values.map(Math.log1p))),
});

export const mape = regressionMetric({
  name: "mape",
  label: "mean absolute percentage error",
  ...ERROR,
  absoluteError: true,
  dividesByActual: true,
  explanation: "The score is the mean of `|prediction - actual| / |actual|`, as a fraction: 0.1 is 10%.",
  column: meanError((actual, predicted) => Math.abs(actual - predicted) * relativeWeight(actual)),
  best: (values) => weightedMedian(values, relativeWeight),
});

export const r2 = regressionMetric({
  name: "r2",
  aliases: ["r_squared"],
  label: "coefficient of determination",
  ...AGREEMENT,
  explanation: "The score is R²: 1 minus the mean squared error divided by the variance of the actual values.",
  column(actual, predicted) {
    const errorOf = squaredError(actual, predicted);
    return (weights) => {
      const deviation = centred(actual, weights);
      const variance = weightedMean(weights, (row) => deviation(row) ** 2);
      const error = errorOf(weights);
      return 1 - ratio(error, variance, Math.sign(error));
    };
  },
  best: mean,
});

export const pearson = regressionMetric({
  name: "pearson",
  aliases: ["pearsonr"],
  label: "Pearson correlation",
  ...AGREEMENT,
  explanation: "The score is the linear correlation of predictions and actual values. A constant prediction scores 0.",
  column: (actual, predicted) => (weights) => correlation(actual, predicted, weights),
  best: mean,
});

export const spearman = regressionMetric({
  name: "spearman",
  aliases: ["spearmanr"],
  label: "Spearman rank correlation",
  ...AGREEMENT,
  explanation:
    "The score is the correlation between the ranks of the predictions and of the actual values. " +
    "Ties share their mean rank, and a constant prediction scores 0.",
  column(actual, predicted) {
    const [actualRuns, predictedRuns] = [tiedRuns(actual), tiedRuns(predicted)];
    return (weights) => correlation(midRanks(actualRuns, weights), midRanks(predictedRuns, weights), weights);
  },
  best: mean,
});
