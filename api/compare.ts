import { join, resolve } from "node:path";
import type { ModelChoice } from "../runtime/model/choice.ts";
import { openResources } from "../runtime/resources.ts";
import { LEDGER_FILE, RUNS_FOLDER } from "../runtime/runs/names.ts";
import { type Comparison, compareStrategies, planComparison } from "../solver/compare.ts";
import { checkNumbers } from "./check.ts";
import type { SearchCommandOptions } from "./solve.ts";

export type { Comparison };

export interface CompareOptions extends SearchCommandOptions {
  model: ModelChoice;
  /** Default: all of them. Each gets those of `strategySettings` that it has. */
  strategies?: readonly string[];
  /** The run folder. Default: one under `runs`, named after the model and the budget. */
  out?: string;
  /** The first seed. */
  seed?: number;
  /** How many seeds each strategy gets on each task. Default: 1. */
  seeds?: number;
}

/** Runs one model under each strategy, on the same tasks, seeds and budget. Repeating a call continues it. */
export async function compare(tasks: string | readonly string[], options: CompareOptions): Promise<Comparison> {
  checkNumbers(options);
  const plan = await planComparison(tasks, options);
  const folder = resolve(options.out ?? join(RUNS_FOLDER, plan.folderName));
  await using resources = await openResources({ ...options, workers: plan.scriptWorkers }, join(folder, LEDGER_FILE));
  return await compareStrategies(plan, folder, resources);
}
