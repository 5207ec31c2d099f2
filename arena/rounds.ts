import type { Direction } from "../task/schema.ts";
import { Matrix } from "./matrix.ts";

/** Contestants who met on equal terms: one version of a task, one seed, one budget. Every two of them make a battle. */
export interface Round {
  /** The unit of uncertainty. Null if the results do not say what they share. */
  dataset: string | null;
  task: string | null;
  /** The higher merit wins. */
  entrants: { contestant: string; merit: number }[];
}

/** A run with no valid submission loses to any valid one, and ties with another such run. */
export function meritOf(score: number | null, direction: Direction): number {
  if (score === null) return -Infinity;
  return direction === "higher" ? score : -score;
}

/** Each row's points against each column: one for a win and a half for a tie. */
export function tallyWins(rounds: readonly Round[], indexes: ReadonlyMap<string, number>): Matrix {
  const wins = new Matrix(indexes.size);
  for (const { entrants } of rounds) {
    const placed = entrants.map(({ contestant, merit }) => ({ index: indexes.get(contestant) ?? -1, merit }));
    for (const a of placed) {
      for (const b of placed) {
        if (a !== b && a.merit >= b.merit) wins.add(a.index, b.index, a.merit > b.merit ? 1 : 0.5);
      }
    }
  }
  return wins;
}

export function battlesBetween(wins: Matrix, a: number, b: number): number {
  return wins.get(a, b) + wins.get(b, a);
}
