// A small learner for trials, which runs in this process: gradient-boosted trees over binned columns.
import { mean } from "../../runtime/statistics.ts";
import type { Cells } from "../study/sample.ts";

const BINS = 24;
const DEPTH = 3;
const ROUNDS = [6, 15, 40];
const LEARNING_RATE = 0.15;
/** Added to a leaf's rows, so that a leaf of few stays near zero. */
const SHRINKAGE = 15;

/** Each row's bin, 0 for a missing value. Categories are put in the order of their mean label over the `fitted` rows. */
function binned({ codes, levels, column }: Cells, labels: Float64Array, fitted: number[]): Uint8Array {
  let places: number[] = levels.map((_, code) => code);
  if (column.type === "text") {
    const [totals, counts] = [levels.map(() => 0), levels.map(() => SHRINKAGE)];
    for (const row of fitted) {
      const code = codes[row] as number;
      if (code < 0) continue;
      (totals[code] as number) += labels[row] as number;
      (counts[code] as number)++;
    }
    const levelOf = (code: number) => (totals[code] as number) / (counts[code] as number);
    const sorted = places.toSorted((a, b) => levelOf(a) - levelOf(b));
    places = [];
    for (const [place, code] of sorted.entries()) places[code] = place;
  }
  const binOf = (code: number) =>
    code < 0 ? 0 : 1 + Math.floor(((places[code] as number) * (BINS - 1)) / levels.length);
  return new Uint8Array(codes.map(binOf));
}

/** The cut that best parts these rows' residuals, if any helps. */
function bestCut(columns: Uint8Array[], residuals: Float64Array, rows: number[], total: number) {
  let best: { bins: Uint8Array; last: number } | undefined;
  let most = total ** 2 / (rows.length + SHRINKAGE);
  const [totals, counts] = [new Float64Array(BINS), new Float64Array(BINS)];
  for (const bins of columns) {
    totals.fill(0);
    counts.fill(0);
    for (const row of rows) {
      (totals[bins[row] as number] as number) += residuals[row] as number;
      (counts[bins[row] as number] as number)++;
    }
    for (let last = 0, left = 0, count = 0; last < BINS - 1; last++) {
      left += totals[last] as number;
      count += counts[last] as number;
      const gain = left ** 2 / (count + SHRINKAGE) + (total - left) ** 2 / (rows.length - count + SHRINKAGE);
      if (gain > most) [most, best] = [gain, { bins, last }];
    }
  }
  return best;
}

/**
 * Fits the labels of the `fitted` rows. Gives every row's error before any learning, and then after a few, some and
 * many trees.
 */
export function boostedErrors(features: Cells[], labels: Float64Array, fitted: number[], others: number[]) {
  const level = mean(fitted.map((row) => labels[row] as number));
  const residuals = labels.map((label) => label - level);
  const columns = features.map((cells) => binned(cells, residuals, fitted));
  function grow(rows: number[], unseen: number[], depth: number): void {
    let total = 0;
    for (const row of rows) total += residuals[row] as number;
    const cut = depth < DEPTH && bestCut(columns, residuals, rows, total);
    if (cut) {
      for (const side of [true, false]) {
        const isThere = (row: number) => (cut.bins[row] as number) <= cut.last === side;
        grow(rows.filter(isThere), unseen.filter(isThere), depth + 1);
      }
      return;
    }
    const step = (LEARNING_RATE * total) / (rows.length + SHRINKAGE);
    for (const each of [rows, unseen]) for (const row of each) (residuals[row] as number) -= step;
  }
  const errors = [residuals.slice()];
  for (let round = 1; round <= Math.max(...ROUNDS); round++) {
    grow(fitted, others, 0);
    if (ROUNDS.includes(round)) errors.push(residuals.slice());
  }
  return errors;
}
