import type { Usage } from "../runtime/model/types.ts";
import type { Random } from "../runtime/random.ts";
import type { Modality, Scoring, Split, TaskSpec } from "../task/schema.ts";
import type { Operator, SearchNode, WriteFailure } from "./node.ts";

/** All that an engineer knows about a task. None of it comes from the private answers. */
export interface TaskBrief {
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
  scriptSeconds: number;
  /** Versions by package name. */
  packages: Record<string, string>;
  cores: number;
}

export interface WriteRequest {
  operator: Operator;
  /** The node being written. */
  index: number;
  /** The script to debug or improve. A draft has none. */
  parent?: SearchNode;
  /** The finished nodes that this one may learn from, in order. With several workers, the latest are not among them. */
  nodes: readonly SearchNode[];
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
  write(request: WriteRequest): Promise<Written>;
}
