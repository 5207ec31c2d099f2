import { join, resolve } from "node:path";
import { type RatingReport, runArena } from "../arena/arena.ts";
import { BUILTIN_NAMES } from "../solver/builtin/index.ts";
import { loadTask } from "../task/load.ts";
import { findTasks, LEDGER_FILE, RUNS_FOLDER, runName } from "./folders.ts";
import type { ExecutionOptions, ModelChoice, ModelOptions, SearchBudget } from "./options.ts";
import { nameOf, openResources, type Resources } from "./resources.ts";

const DEFAULT_STEPS = 10;

export const BUILTIN_CONTESTANTS = BUILTIN_NAMES.map((name) => `builtin/${name}`);

export interface ArenaOptions extends SearchBudget, ExecutionOptions, ModelOptions {
  /** The contestants. Default: the four built-in ones. */
  models?: readonly ModelChoice[];
  /** The run folder. Default: one under `runs`, named after the budget. */
  out?: string;
  /** The first seed. */
  seed?: number;
  /** How many seeds each contestant gets on each task. Default: 1. */
  seeds?: number;
}

export interface ArenaResult extends RatingReport {
  folder: string;
}

/** Results under different budgets are never pooled, so each budget has a folder of its own. */
export function arenaName({
  strategy,
  steps = DEFAULT_STEPS,
  timeLimitSeconds,
  scriptSeconds,
  ...rest
}: ArenaOptions): string {
  return runName("arena", [
    strategy,
    steps,
    timeLimitSeconds,
    scriptSeconds,
    rest.workers,
    rest.baseUrl,
    rest.temperature,
  ]);
}

export async function arenaWith(
  resources: Resources,
  paths: string[],
  folder: string,
  options: ArenaOptions,
): Promise<ArenaResult> {
  const { models = BUILTIN_CONTESTANTS, steps = DEFAULT_STEPS, seed = 0, seeds = 1 } = options;
  const { strategy, timeLimitSeconds, scriptSeconds, signal, onEvent } = options;
  const contestants = models.map((model) => ({ name: nameOf(model), engineer: resources.engineer(model) }));
  const tasks = [];
  for (const path of paths) tasks.push(await loadTask(path));
  const report = await runArena(tasks, contestants, {
    executor: resources.executor,
    seeds: Array.from({ length: seeds }, (_, index) => seed + index),
    ...{ folder, strategy, steps, timeLimitSeconds, scriptSeconds, signal, onEvent },
  });
  return { ...report, folder: resolve(folder) };
}

/** Runs every contestant on every task and rates them. Repeating a call plays only the matches that are missing. */
export async function arena(tasks: string | readonly string[], options: ArenaOptions = {}): Promise<ArenaResult> {
  const paths = await findTasks(tasks);
  const folder = options.out ?? join(RUNS_FOLDER, arenaName(options));
  await using resources = await openResources(options, join(folder, LEDGER_FILE));
  return await arenaWith(resources, paths, folder, options);
}
