import { join, resolve } from "node:path";
import type { ModelChoice } from "../runtime/model/choice.ts";
import { nameOf } from "../runtime/model/choice.ts";
import { openResources } from "../runtime/resources.ts";
import { LEDGER_FILE, RUNS_FOLDER, runName } from "../runtime/runs/names.ts";
import { chooseEngineer } from "../solver/engineers/choose.ts";
import type { FinishOptions } from "../solver/finish/solution.ts";
import { given } from "../solver/options.ts";
import type { Solution } from "../solver/run-folder.ts";
import { solveTask } from "../solver/solve.ts";
import { taskVersion } from "../task/hashes.ts";
import { loadTask } from "../task/load.ts";
import type { Task } from "../task/schema.ts";
import { checkNumbers } from "./check.ts";
import { knowledgeVersion, planSearch, type SearchRequest } from "./search-options.ts";

const DEFAULT_MODEL = "builtin/search";

export interface SolveOptions extends SearchRequest {
  /** Default: `builtin/search`. */
  model?: ModelChoice;
  /** The run folder. Default: one under `runs`, named after the task and settings. */
  out?: string;
  seed?: number;
  strategy?: string;
  /** Whether a model's search opens with built-in scripts. Default: under the `default` strategy, unless `steps` is given. */
  headStart?: boolean;
  /** Short for the `strategySettings` of the same names. */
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
  checkNumbers(options);
  const opened = await loadTask(task);
  return solveIn(await runFolderFor(opened, options), opened, options);
}

export async function runFolderFor(task: Task, options: SolveOptions): Promise<string> {
  const name = runName(`${task.spec.id}-${nameOf(options.model ?? DEFAULT_MODEL)}`, await identityOf(task, options));
  return resolve(options.out ?? join(RUNS_FOLDER, name));
}

export async function solveIn(
  folder: string,
  task: Task,
  options: SolveOptions,
  finishing?: FinishOptions,
): Promise<SolveResult> {
  const { model = DEFAULT_MODEL, seed = 0, strategy = "default" } = options;
  // Whoever counts the steps is promised that many nodes by the model.
  const headStart = options.headStart ?? ((strategy === "default" && options.steps === undefined) || undefined);
  const { search, scriptWorkers } = planSearch(options, model);

  await using resources = await openResources({ ...options, workers: scriptWorkers }, join(folder, LEDGER_FILE));
  const searching = {
    ...search,
    ...{ folder, seed, strategy, headStart, strategySettings: settingsOf(options) },
    engineer: chooseEngineer(model, resources),
    executor: resources.executor,
  };
  const { metric, direction } = task.scoring;
  return { ...(await solveTask(task, searching, finishing)), metric, direction, folder };
}

function settingsOf({ drafts, debugProbability, maxDebugDepth, strategySettings = {} }: SolveOptions) {
  return { drafts, debugProbability, maxDebugDepth, ...given(strategySettings) };
}

/** The last item is there only when it has something in it, so that the folders of earlier releases are still found. */
async function identityOf(task: Task, options: SolveOptions): Promise<unknown[]> {
  const { seed = 0, strategy, scriptSeconds, baseUrl, temperature, folds, headStart, searchUrl } = options;
  const { drafts, debugProbability, maxDebugDepth, ...others } = settingsOf(options);
  const further = given({
    settings: given(others),
    folds,
    headStart,
    searchUrl,
    notes: await knowledgeVersion(options),
  });
  return [
    ...[await taskVersion(task), seed, strategy, scriptSeconds, { drafts, debugProbability, maxDebugDepth }],
    ...[baseUrl, temperature, ...(further ? [further] : [])],
  ];
}
