import type { Random } from "../../runtime/random.ts";
import type { Written } from "../engineer.ts";
import type { Operator, ScoredNode, SearchNode } from "../node.ts";

/** What an operator gave. It becomes a node only if the strategy returns it. */
export interface Proposal {
  operator: Operator;
  parent: number | null;
  written: Written;
}

/** A strategy's view of the tree when it is asked for one node, and the operators that it may call. */
export interface Turn {
  index: number;
  steps: number;
  /** The finished nodes that this turn may depend on, in order. */
  nodes: readonly SearchNode[];
  /** Those of `nodes` that were scored, best first. */
  ranked: readonly ScoredNode[];
  random: Random;
  draft(): Promise<Proposal>;
  debug(parent: SearchNode): Promise<Proposal>;
  improve(parent: SearchNode): Promise<Proposal>;
}

/** The settings that a user may change. Each strategy has its own defaults. */
export interface StrategySettings {
  /** How many independent scripts the search starts from. */
  drafts: number;
  debugProbability: number;
  /** A failed node is debugged while no more than this many fixes in a row led to it. */
  maxDebugDepth: number;
}

/**
 * Decides what the next node is. A strategy keeps no state: whatever it needs, such as the stage it has reached, it
 * reads from the turn's nodes. That is what lets the runner resume any strategy, and run several turns at once.
 */
export type Strategy = (turn: Turn, settings: Partial<StrategySettings>) => Promise<Proposal>;
