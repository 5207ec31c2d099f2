import type { Executor } from "../runtime/sandbox/types.ts";
import type { Database } from "../runtime/sql.ts";
import type { Finding } from "../task/finding.ts";
import type { Task } from "../task/schema.ts";

/** What every gate is given. Gates run side by side, so one that makes tables or files gives them names of its own. */
export interface GateContext {
  task: Task;
  /**
   * The tables `train`, `test`, `answers` and `sample`, and `split_keys` where the task has them. Every column is
   * VARCHAR, with NULL for an empty cell, except the BIGINT `"#row"`, which counts from 0 in file order.
   */
  database: Database;
  executor: Executor;
  /** Scratch space outside the task's folder. */
  workFolder: string;
  signal?: AbortSignal;
}

export interface GateResult {
  defects: Finding[];
  warnings: Finding[];
  /** What the gate could not look at, and why, as sentences. */
  notChecked: string[];
  /** Measured facts, as sentences, for the reviewer and the report. */
  evidence: string[];
}

export interface Gate<Context = GateContext, Result = GateResult> {
  name: string;
  run(context: Context): Promise<Result>;
}

/** Joins the results of several checks, each of which may leave out what it has nothing to say about. */
export function combine(parts: readonly Partial<GateResult>[]): GateResult {
  return {
    defects: parts.flatMap((part) => part.defects ?? []),
    warnings: parts.flatMap((part) => part.warnings ?? []),
    notChecked: parts.flatMap((part) => part.notChecked ?? []),
    evidence: parts.flatMap((part) => part.evidence ?? []),
  };
}
