import { mean, ratio } from "../../runtime/statistics.ts";
import type { Comparison, Scorer } from "./metric.ts";

export function columnOf(rows: string[][], column: number): string[] {
  return rows.map((row) => row[column] ?? "");
}

export function numbersOf(cells: string[]): Float64Array {
  return new Float64Array(cells.map(Number));
}

/** The labels in a cell of a label-set or ranked-labels column, without repeats. */
export function labelsOf(cell: string): string[] {
  return [...new Set(cell.match(/\S+/g))];
}

export function weightedMean(weights: Float64Array, valueAt: (row: number) => number): number {
  let total = 0;
  let count = 0;
  for (let row = 0; row < weights.length; row++) {
    const weight = weights[row] as number;
    if (weight === 0) continue;
    total += weight * valueAt(row);
    count += weight;
  }
  return ratio(total, count);
}

/** The scorer of a metric that is the mean of one value for each row. */
export function meanOverRows(values: ArrayLike<number>): Scorer {
  return (weights) => weightedMean(weights, (row) => values[row] as number);
}

/** Scores each target apart and takes the mean. */
export function meanOverTargets(
  { scoring, answers, predictions }: Comparison,
  prepare: (actual: string[], predicted: string[]) => Scorer,
): Scorer {
  const scorers = scoring.targets.map((_, column) => prepare(columnOf(answers, column), columnOf(predictions, column)));
  return (weights) => mean(scorers.map((scorer) => scorer(weights)));
}

/** Row numbers in runs of equal value, highest value first. Ties stay together, so file order cannot break them. */
export function tiedRuns(values: Float64Array, rows: Iterable<number> = values.keys()): number[][] {
  const runs = Map.groupBy(rows, (row) => values[row] as number);
  return [...new Float64Array(runs.keys()).sort().reverse()].map((value) => runs.get(value) as number[]);
}

/** Values with their counts, commonest first; ties are in text order, not file order. */
export function byFrequency(values: Iterable<string>): [value: string, count: number][] {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a, countA], [b, countB]) => countB - countA || (a < b ? -1 : 1));
}
