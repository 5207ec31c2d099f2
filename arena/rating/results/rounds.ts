import type { Usage } from "../../../runtime/model/types.ts";
import type { Placing } from "../../../task/leaderboard.ts";
import { signOf } from "../../../task/reward.ts";
import type { Direction } from "../../../task/schema.ts";
import { Matrix } from "../fit/matrix.ts";

/** The task that a result comes from. A CSV file may not say. */
export interface Origin {
  /** Intervals treat datasets as independent, and the tasks of one dataset as not. */
  dataset: string | null;
  task: string | null;
  modality?: string | null;
}

/** Contestants who met on equal terms: one version of a task, one seed, one budget. Every two of them make a battle. */
export interface Round extends Origin {
  /** `merit` is a score turned so that higher is better: see `meritOf`. */
  participants: { contestant: string; merit: number }[];
}

/** One contestant's attempt at a task. Only an arena records the optional fields. */
export interface Run {
  origin: Origin;
  seed: string | number;
  contestant: string;
  merit: number;
  reward?: number | null;
  /** What the baseline earns, if the task is calibrated. */
  baselineReward?: number;
  usage?: Usage;
  executionSeconds?: number;
  gpuSeconds?: number;
  wallSeconds?: number;
  placing?: Placing;
  strategy?: string;
  designedTask?: boolean;
}

export interface Results {
  /** Everyone who entered. */
  contestants: string[];
  rounds: Round[];
  /** Empty where only battles are known. */
  runs: Run[];
}

/** A run with no valid submission loses to any valid one, and ties with another such run. */
export function meritOf(score: number | null, direction: Direction): number {
  if (score === null) return -Infinity;
  return signOf(direction) * score;
}

/** Runs on the same task and seed make a round. */
export function roundsOf(runs: readonly Run[]): Round[] {
  return [...Map.groupBy(runs, ({ origin }) => origin.task).values()].flatMap((onTask) =>
    [...Map.groupBy(onTask, ({ seed }) => seed).values()].map((participants) => ({
      ...(participants[0] as Run).origin,
      participants,
    })),
  );
}

/** Keeps the results whose origin is wanted, and the contestants who have such a result. */
export function resultsOn({ rounds, runs }: Results, wanted: (origin: Origin) => boolean): Results {
  const kept = rounds.filter(wanted);
  return { contestants: [...namesIn(kept)], rounds: kept, runs: runs.filter(({ origin }) => wanted(origin)) };
}

export function namesIn(rounds: readonly Round[]): Set<string> {
  const names = new Set<string>();
  for (const { participants } of rounds) for (const { contestant } of participants) names.add(contestant);
  return names;
}

/** Visits each battle once, with the contestants' indexes and a's points: one for a win and a half for a tie. */
export function forEachBattle(
  rounds: readonly Round[],
  indexes: ReadonlyMap<string, number>,
  visit: (a: number, b: number, points: number) => void,
): void {
  for (const { participants } of rounds) {
    const ids = participants.map(({ contestant }) => indexes.get(contestant) ?? -1);
    const merits = participants.map(({ merit }) => merit);
    for (let a = 1; a < ids.length; a++) {
      for (let b = 0; b < a; b++) {
        const [first, second] = [merits[a] ?? 0, merits[b] ?? 0];
        visit(ids[a] ?? 0, ids[b] ?? 0, (Number(first > second) + Number(first >= second)) / 2);
      }
    }
  }
}

/** Each row's points against each column. */
export function tallyWins(rounds: readonly Round[], indexes: ReadonlyMap<string, number>): Matrix {
  const wins = new Matrix(indexes.size);
  forEachBattle(rounds, indexes, (a, b, points) => {
    wins.add(a, b, points);
    wins.add(b, a, 1 - points);
  });
  return wins;
}

export function battlesBetween(wins: Matrix, a: number, b: number): number {
  return wins.get(a, b) + wins.get(b, a);
}
