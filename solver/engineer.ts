import type { Usage } from "../runtime/model/types.ts";
import type { Random } from "../runtime/random.ts";
import type { Workbench } from "../runtime/sandbox/types.ts";
import type { Modality, Scoring, Split, TaskSpec } from "../task/schema.ts";
import type { Operator, SearchNode, WriteFailure } from "./node.ts";
import type { Strategy } from "./strategies/strategy.ts";

/** All that an engineer knows about a task. None of it comes from the private answers. */
export interface TaskBrief extends Pick<Workbench, "packages" | "cores" | "gpu" | "weights"> {
  scoring: Scoring;
  modality?: Modality;
  split?: Split;
  media: NonNullable<TaskSpec["media"]>;
  sideTables: NonNullable<TaskSpec["sideTables"]>;
  description: string;
  /** The files that a script will find in `input/`, and what they hold. */
  dataPreview: string;
  /** The training rows that a node's script gets. The refit gets more. */
  trainRows: number;
  /** The rows that it must predict. */
  testRows: number;
  /** The columns of `train.csv`, less the id and the targets. */
  featureColumns: number;
  /** How many times a script is run, each time on another fold. */
  folds: number;
  /** For one such run. */
  scriptSeconds: number;
  /** Under a time limit: how long the search has left, its refits set aside. */
  searchSeconds?: number;
  /** The columns after the id of the `probabilities.csv` that a script may also write. Absent where it is of no use. */
  probabilityColumns?: string[];
}

export interface WriteRequest {
  operator: Operator;
  /** The node being written. */
  index: number;
  /** The script to debug or improve. A draft has none. */
  parent?: SearchNode;
  /** The finished nodes that this one may learn from, in order. With several workers, the latest are not among them. */
  nodes: readonly SearchNode[];
  /** The nodes that are written but not yet finished. Empty without a time limit, where a search must be repeatable. */
  underway: readonly Pick<SearchNode, "index" | "plan" | "code">[];
  brief: TaskBrief;
  /** Seeded by the search's seed and `index`. */
  random: Random;
  journalFolder: string;
  signal?: AbortSignal;
}

export type Written =
  | { kind: "script"; plan: string; code: string; usage: Usage }
  | { kind: "failed"; reason: WriteFailure; detail: string; usage: Usage }
  /** There is nothing more to try, so the search ends. */
  | { kind: "exhausted" };

/** Writes the script for one node. It throws only for what is not its own doing, such as an outage. */
export interface Engineer {
  readonly id: string;
  /** True only where the scripts are heldout's own, which may run without a sandbox. */
  readonly trusted: boolean;
  /** A policy of its own, for an engineer that asks no model. It takes the place of every strategy but `aide`. */
  readonly strategy?: Strategy;
  /** True if it writes one script and no more, so that there is nothing to choose between. */
  readonly single?: boolean;
  write(request: WriteRequest): Promise<Written>;
}
