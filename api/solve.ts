import { join, resolve } from "node:path";
import { type Solution, solveTask } from "../solver/solve.ts";
import { taskVersion } from "../task/hashes.ts";
import { loadTask } from "../task/load.ts";
import { LEDGER_FILE, RUNS_FOLDER, runName } from "./folders.ts";
import type { ExecutionOptions, ModelChoice, ModelOptions, SearchBudget } from "./options.ts";
import { nameOf, openResources } from "./resources.ts";

const DEFAULT_STEPS = 20;
/** With a time limit and no step count, time alone ends the search. */
const STEPS_UNDER_TIME_LIMIT = 500;

export interface SolveOptions extends SearchBudget, ExecutionOptions, ModelOptions {
  /** Default: `builtin/search`. */
  model?: ModelChoice;
  /** The run folder. Default: one under `runs`, named after the task and settings. */
  out?: string;
  seed?: number;
  /** The strategy's own settings. */
  drafts?: number;
  debugProbability?: number;
  maxDebugDepth?: number;
}

export interface SolveResult extends Solution {
  metric: string;
  direction: "higher" | "lower";
  folder: string;
}

/** Searches for the best script for a task, and grades it once. Repeating a call continues it. */
export async function solve(task: string, options: SolveOptions = {}): Promise<SolveResult> {
  const { model = "builtin/search", seed = 0, strategy, timeLimitSeconds, scriptSeconds, workers = 1 } = options;
  const { folds, ensemble, drafts, debugProbability, maxDebugDepth, signal, onEvent } = options;
  const steps = options.steps ?? (timeLimitSeconds === undefined ? DEFAULT_STEPS : STEPS_UNDER_TIME_LIMIT);
  const strategySettings = { drafts, debugProbability, maxDebugDepth };
  const opened = await loadTask(task);
  const identity = [
    await taskVersion(opened),
    seed,
    strategy,
    scriptSeconds,
    strategySettings,
    options.baseUrl,
    options.temperature,
  ];
  const folder = resolve(options.out ?? join(RUNS_FOLDER, runName(`${opened.spec.id}-${nameOf(model)}`, identity)));

  await using resources = await openResources({ ...options, workers }, join(folder, LEDGER_FILE));
  const solution = await solveTask(opened, {
    engineer: resources.engineer(model),
    executor: resources.executor,
    ...{ folder, strategy, strategySettings, steps, seed, workers, timeLimitSeconds, scriptSeconds, signal, onEvent },
    ...{ folds, ensemble },
  });
  return { ...solution, metric: opened.scoring.metric, direction: opened.scoring.direction, folder };
}
