import type { Operator, SearchNode } from "./search/node.ts";

export type SolverEvent =
  /** A plain folder has been made into a task. The notes say how, a sentence each. */
  | { type: "data-staged"; notes: string[] }
  /** `secondsLeft` is what earlier runs have left of a time limit. */
  | {
      type: "search-started";
      task: string;
      engineer: string;
      steps: number;
      resumedNodes: number;
      secondsLeft?: number;
    }
  | { type: "node-started"; index: number; operator: Operator; parent: number | null }
  /** `best` is true when no finished node ranks above this one. */
  | { type: "node-finished"; node: SearchNode; best: boolean }
  | { type: "search-finished"; nodes: number; reason: "steps" | "time-limit" | "exhausted" }
  /** Comes before the query is sent to a search service. */
  | { type: "web-search"; host: string; query: string }
  /** One search of a comparison of strategies begins. */
  | { type: "comparison-run"; task: string; strategy: string; seed: number }
  | { type: "refit-started"; index: number }
  | { type: "refit-failed"; index: number; outcome: string; detail: string };
