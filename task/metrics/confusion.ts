import { ratio } from "../../runtime/statistics.ts";

/** The margins and diagonal of a confusion matrix: one entry for each class. */
export interface Tally {
  actual: number;
  predicted: number;
  correct: number;
}

/** Numbers each cell by its place among the classes. A class outside them is added, so that it still counts. */
export function encodeClasses(cells: string[], codes: Map<string, number>): Int32Array {
  return new Int32Array(cells.map((cell) => codes.get(cell) ?? codes.set(cell, codes.size).size - 1));
}

/** Tallies any resample of one target. */
export function tallier(
  classes: string[],
  actualCells: string[],
  predictedCells: string[],
): (weights: Float64Array) => Tally[] {
  const codes = new Map(classes.map((name, code) => [name, code]));
  const actual = encodeClasses(actualCells, codes);
  const predicted = encodeClasses(predictedCells, codes);
  return (weights) => {
    const tallies = Array.from(codes, () => ({ actual: 0, predicted: 0, correct: 0 }));
    for (let row = 0; row < weights.length; row++) {
      const weight = weights[row] as number;
      const truth = tallies[actual[row] as number] as Tally;
      const guess = tallies[predicted[row] as number] as Tally;
      truth.actual += weight;
      guess.predicted += weight;
      if (truth === guess) truth.correct += weight;
    }
    return tallies;
  };
}

export function totalOf(tallies: Tally[], term: (tally: Tally, code: number) => number): number {
  return tallies.reduce((total, tally, code) => total + term(tally, code), 0);
}

export function f1Of({ actual, predicted, correct }: Tally, whenEmpty = 0): number {
  return ratio(2 * correct, actual + predicted, whenEmpty);
}
