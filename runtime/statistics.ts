/** Adds in order, with no compensation for rounding: stored scores were summed this way and must not move. */
export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** A quotient that stays finite. */
export function ratio(numerator: number, denominator: number, whenUndefined = 0): number {
  return denominator === 0 ? whenUndefined : numerator / denominator;
}

export function mean(values: readonly number[] | Float64Array, whenEmpty = 0): number {
  return ratio(sum(values), values.length, whenEmpty);
}

/** The sample standard deviation; 0 for fewer than two values. */
export function standardDeviation(values: readonly number[]): number {
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / Math.max(values.length - 1, 1));
}
