import { join, resolve } from "node:path";
import { runArena } from "../arena/arena.ts";
import { readArenaConfig } from "../arena/config.ts";
import { type AgentSpec, agentsOf, type ContestantSpec, contestantOf, specsOf } from "../arena/contestant-specs.ts";
import type { ArenaSettings } from "../arena/play/lineup.ts";
import { localRunner } from "../arena/play/runner.ts";
import type { RatingReport } from "../arena/rating/report.ts";
import { withTemporal } from "../cluster/sdk.ts";
import type { ModelOptions } from "../runtime/model/choice.ts";
import { openResources, type Resources } from "../runtime/resources.ts";
import { LEDGER_FILE, RUNS_FOLDER, runName } from "../runtime/runs/names.ts";
import { loadTasks } from "../task/collection.ts";
import type { Task } from "../task/schema.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions, SearchBudget } from "./options.ts";

const DEFAULT_STEPS = 10;

export interface ArenaOptions extends SearchBudget, ExecutionOptions, ModelOptions {
  /** The contestants, after those of `config`. Default: the four built-in ones. */
  models?: readonly (string | ContestantSpec)[];
  /** Outside agents, which compete beside them. */
  agents?: readonly AgentSpec[];
  /** A YAML or JSON file of contestants, and perhaps tasks and a budget. Tasks and options given here replace its own. */
  config?: string;
  /** The run folder. Default: one under `runs`, named after the budget. */
  out?: string;
  /** The first seed. */
  seed?: number;
  /** How many seeds each contestant gets on each task. Default: 1. */
  seeds?: number;
  /** Hides each task's title, id, dataset, credit and links from contestants. */
  blind?: boolean;
  /** The `host:port` of a Temporal server, whose workers then play the matches. */
  temporal?: string;
  /** How long a worker may be silent before its match goes to another. Default: 30. */
  heartbeatSeconds?: number;
}

export interface ArenaResult extends RatingReport {
  folder: string;
}

/** What a command asks for, once its config file has been read. */
export interface ArenaPlan {
  tasks: Task[];
  folder: string;
  options: ArenaOptions;
}

/** Results under different budgets are never pooled, so each budget has a folder of its own. */
export function arenaName(options: ArenaOptions): string {
  const { strategy, steps = DEFAULT_STEPS, timeLimitSeconds, scriptSeconds, workers, baseUrl, temperature } = options;
  const { executionLimitSeconds, folds, ensemble, gpus } = options;
  // Only those that are given, so that a folder keeps its name as settings are added.
  const rarer = Object.entries({ executionLimitSeconds, folds, ensemble, gpus, blind: options.blind || undefined });
  return runName("arena", [
    ...[strategy, steps, timeLimitSeconds, scriptSeconds, workers, baseUrl, temperature],
    ...rarer.filter(([, value]) => value !== undefined),
  ]);
}

export function arenaTerms(options: ArenaOptions): ArenaSettings {
  const { steps = DEFAULT_STEPS, seed = 0, seeds = 1 } = options;
  const { strategy, executionLimitSeconds, timeLimitSeconds, scriptSeconds, folds, ensemble, blind } = options;
  return {
    ...{ strategy, steps, executionLimitSeconds, timeLimitSeconds, scriptSeconds, folds, ensemble, blind },
    seeds: Array.from({ length: seeds }, (_, index) => seed + index),
  };
}

export async function planArena(tasks: string | readonly string[], given: ArenaOptions): Promise<ArenaPlan> {
  const config = given.config === undefined ? undefined : await readArenaConfig(given.config);
  const options: ArenaOptions = {
    ...(config && { ...config.budget, blind: config.blind }),
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    ...(config && { models: [...config.contestants, ...(given.models ?? [])] }),
    ...(config && { agents: [...config.agents, ...(given.agents ?? [])] }),
  };
  checkNumbers(options);
  return {
    tasks: await loadTasks(tasks.length > 0 ? tasks : (config?.tasks ?? [])),
    folder: options.out ?? join(RUNS_FOLDER, arenaName(options)),
    options,
  };
}

export async function arenaWith(resources: Resources, { tasks, folder, options }: ArenaPlan): Promise<ArenaResult> {
  const { signal, onEvent } = options;
  const contestants = [...specsOf(options).map((spec) => contestantOf(spec, resources)), ...agentsOf(options)];
  const { executor } = resources;
  const report = await runArena(tasks, contestants, localRunner(executor), {
    ...arenaTerms(options),
    folder,
    signal,
    onEvent,
  });
  return { ...report, folder: resolve(folder) };
}

/** Runs every contestant on every task and rates them. Repeating a call plays only the matches that are missing. */
export async function arena(tasks: string | readonly string[], options: ArenaOptions = {}): Promise<ArenaResult> {
  const plan = await planArena(tasks, options);
  if (options.temporal !== undefined) {
    const { arenaOnCluster } = await withTemporal(() => import("../cluster/arena.ts"));
    return arenaOnCluster(options.temporal, plan);
  }
  await using resources = await openResources(plan.options, join(plan.folder, LEDGER_FILE));
  return await arenaWith(resources, plan);
}
