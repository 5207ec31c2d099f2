import type { ArenaEvent } from "../arena/events.ts";
import type { IntakeEvent } from "../intake/events.ts";
import type { PipelineEvent } from "../pipeline/events.ts";
import type { ModelEvent } from "../runtime/model/events.ts";
import type { ModelSpec } from "../runtime/model/types.ts";
import type { SandboxEvent } from "../runtime/sandbox/events.ts";
import type { SolverEvent } from "../solver/events.ts";
import type { ImportEvent } from "../task/import/events.ts";
import type { ServeEvent } from "../training/environment/events.ts";
import type { VerifierEvent } from "../verifier/events.ts";

type VerifyEvent =
  | VerifierEvent
  | { type: "verification-started"; path: string }
  | { type: "verification-finished"; path: string; verdict: "verified" | "rejected" };

/** Later releases add kinds of event, so a listener must ignore those that it does not know. */
export type HeldoutEvent =
  | SandboxEvent
  | IntakeEvent
  | ModelEvent
  | PipelineEvent
  | VerifyEvent
  | SolverEvent
  | ArenaEvent
  | ServeEvent
  | ImportEvent;

export interface CommonOptions {
  signal?: AbortSignal;
  onEvent?: (event: HeldoutEvent) => void;
}

export interface ExecutionOptions extends CommonOptions {
  /** How many scripts run at once. */
  workers?: number;
  /** An interpreter of your own, in place of the pinned environment. */
  python?: string;
  /** NVIDIA devices by index or UUID, such as `0,2`; or `all`, the default; or `none`. */
  gpus?: string;
  /** A folder of pretrained weights, which every script sees read-only as `weights/`. */
  weights?: string;
  /** False lets a model's code run on a machine that has no sandbox. Results record it. */
  sandbox?: boolean;
}

/** `provider/name`, `builtin/<name>`, or a model with settings of its own. */
export type ModelChoice = string | ModelSpec;

/** The settings of a `ModelSpec` apply to every model that does not give its own. */
export interface ModelOptions extends Omit<ModelSpec, "model"> {
  /** Refuse any host but loopback. */
  localOnly?: boolean;
  maxCostUsd?: number;
  maxTokens?: number;
}

export interface SearchBudget {
  strategy?: string;
  /** The most nodes in one search. */
  steps?: number;
  /** For one search, refit included. */
  timeLimitSeconds?: number;
  /** For the scripts' own seconds in one search. Waiting for a model does not count. */
  executionLimitSeconds?: number;
  /** For one run of a script, on one fold. */
  scriptSeconds?: number;
  /** How many validation folds each script runs on. Default: up to 5, fewer the more rows there are. */
  folds?: number;
  /** Whether the best nodes may be blended. Default: true for the `default` strategy alone. */
  ensemble?: boolean;
}
