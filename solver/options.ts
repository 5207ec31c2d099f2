import { z } from "zod";
import { inputError } from "../runtime/errors.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import type { Engineer } from "./engineer.ts";
import type { SolverEvent } from "./events.ts";
import { findStrategy } from "./strategies/index.ts";
import type { StrategySettings } from "./strategies/strategy.ts";

export interface SearchOptions {
  engineer: Engineer;
  executor: Executor;
  /** The run folder. Repeating the call on it resumes. */
  folder: string;
  strategy?: string;
  strategySettings?: Partial<StrategySettings>;
  /** The most nodes in the tree, unusable replies included. */
  steps: number;
  seed: number;
  /** How many nodes are in progress at once. One by default. */
  workers?: number;
  /** For the whole search, refit included, summed over resumed runs. */
  timeLimitSeconds?: number;
  /** For the scripts' own seconds, summed over nodes, folds and refits. Waiting for a model does not count. */
  executionLimitSeconds?: number;
  /** How many validation folds each script runs on. By default, as many as the data's size calls for. */
  folds?: number;
  /** Whether the best nodes may be blended. By default, under the `default` strategy alone. */
  ensemble?: boolean;
  /** For one run of a node's script, on one fold. */
  scriptSeconds?: number;
  /** The most rows in the validation fold. */
  maxRows?: number;
  signal?: AbortSignal;
  onEvent?: (event: SolverEvent) => void;
}

const count = z.number().int().positive();
/** Timers overflow a little beyond 24 days. */
const seconds = z.number().positive().max(2_000_000);

const numbersSchema = z.object({
  steps: count,
  seed: z.number().int(),
  workers: count.optional(),
  timeLimitSeconds: seconds.optional(),
  executionLimitSeconds: seconds.optional(),
  folds: count.max(10).optional(),
  scriptSeconds: seconds.optional(),
  maxRows: count.optional(),
  drafts: count.optional(),
  debugProbability: z.number().min(0).max(1).optional(),
  maxDebugDepth: z.number().int().nonnegative().optional(),
});

/** Refuses a search that cannot work, before a folder is made or a model is paid. */
export async function checkOptions(options: SearchOptions): Promise<void> {
  const [issue] =
    numbersSchema.safeParse({ ...options, ...options.strategySettings }, { reportInput: true }).error?.issues ?? [];
  if (issue) {
    const name = issue.path.join(".");
    throw inputError(
      "bad-setting",
      `${name} cannot be ${issue.input}. ${issue.message}.`,
      `Give ${name} another value.`,
    );
  }
  findStrategy(options.strategy ?? "default");
  if (!options.engineer.trusted) await options.executor.requireUntrusted();
}

/** What a resumed run must share with the run that it continues. Steps, time and workers may change. */
export function fixedSettings(options: SearchOptions) {
  return {
    engineer: options.engineer.id,
    strategy: options.strategy ?? "default",
    drafts: options.strategySettings?.drafts ?? null,
    debugProbability: options.strategySettings?.debugProbability ?? null,
    maxDebugDepth: options.strategySettings?.maxDebugDepth ?? null,
    seed: options.seed,
    scriptSeconds: options.scriptSeconds ?? null,
    maxRows: options.maxRows ?? null,
  };
}
