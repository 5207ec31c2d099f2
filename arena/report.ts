import type { Usage } from "../runtime/model/types.ts";

/** Pins one contestant's rating, at 1000 unless told. Without an anchor, the mean rating is 1000. */
export interface Anchor {
  contestant: string;
  elo?: number;
}

/** What a contestant's runs show beside its rating. Each is null where the results do not say. */
export interface Effort {
  runs: number | null;
  /** The share of runs that gave a valid submission. */
  validRate: number | null;
  /** Over tasks that have reward anchors. A run with no valid submission counts as 0. */
  meanReward: number | null;
  usage: Usage | null;
  executionSeconds: number | null;
}

export interface Rating extends Effort {
  contestant: string;
  elo: number;
  /** The 95% interval. Where it is null, the report's `intervalReason` says why. */
  low: number | null;
  high: number | null;
  rank: number;
  /** The ranks that the intervals of its differences from the others leave open. */
  bestRank: number | null;
  worstRank: number | null;
  battles: number;
  /** One for a win, a half for a tie. */
  points: number;
  datasets: number;
  /** Why the results alone do not fix this rating. */
  flags: ("never-loses" | "never-wins" | "disconnected")[];
}

/** `a`'s rating less `b`'s, where `a` is listed above `b`. */
export interface Difference {
  a: string;
  b: string;
  elo: number;
  low: number | null;
  high: number | null;
}

/** A match that is nobody's loss. Repeating the arena tries it again. */
export interface LeftOut {
  task: string;
  contestant: string;
  seed: number;
  reason: "outage" | "broken-task" | "budget" | "not-run";
  detail: string;
}

export interface RatingReport {
  /** Best first. */
  ratings: Rating[];
  /** Contestants with no battle. */
  unrated: string[];
  intervalReason: string | null;
  /** What a reader must know before quoting the table, as sentences. */
  warnings: string[];
  /** False when the results fix no finite ratings, so that each contestant was given one imaginary tie. */
  plainFit: boolean;
  differences: Difference[];
  /** In the order of `ratings`: the row's share of the points against the column, or null if they never met. */
  winMatrix: (number | null)[][];
  datasets: number;
  tasks: number;
  battles: number;
  leftOut: LeftOut[];
  /** True when the spending cap stopped the arena, so that these are partial results. */
  budgetReached: boolean;
  /** False if any script ran without a sandbox; null for results from a file. */
  confined: boolean | null;
}
