import type { Operator, SearchNode } from "./node.ts";

export type SolverEvent =
  | { type: "search-started"; task: string; engineer: string; steps: number; resumedNodes: number }
  | { type: "node-started"; index: number; operator: Operator; parent: number | null }
  /** `best` is true when no finished node ranks above this one. */
  | { type: "node-finished"; node: SearchNode; best: boolean }
  | { type: "search-finished"; nodes: number; reason: "steps" | "time-limit" | "exhausted" }
  | { type: "refit-started"; index: number }
  | { type: "refit-failed"; index: number; outcome: string; detail: string };
