import { join, resolve } from "node:path";
import { inputError } from "../runtime/errors.ts";
import { scratchFolder } from "../runtime/files.ts";
import type { ModelChoice } from "../runtime/model/choice.ts";
import { isLlm, nameOf } from "../runtime/model/choice.ts";
import type { Usage } from "../runtime/model/types.ts";
import { addUsage, NO_USAGE } from "../runtime/model/usage.ts";
import { openResources } from "../runtime/resources.ts";
import { LEDGER_FILE, RUNS_FOLDER, runName } from "../runtime/runs/names.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import { chooseEngineer } from "../solver/engineers/choose.ts";
import { checkStrategy, given } from "../solver/options.ts";
import type { Solution } from "../solver/run-folder.ts";
import { openTree } from "../solver/search/tree.ts";
import { solveTask } from "../solver/solve.ts";
import { findStrategy, STRATEGY_NAMES } from "../solver/strategies/index.ts";
import type { StrategySettings } from "../solver/strategies/strategy.ts";
import { findTasks } from "../task/collection.ts";
import { taskVersion } from "../task/hashes.ts";
import { loadTask } from "../task/load.ts";
import { checkNumbers } from "./check.ts";
import { knowledgeVersion, planSearch, type SearchRequest } from "./search-options.ts";

export interface CompareOptions extends SearchRequest {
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

interface ComparedRun extends Pick<Solution, "score" | "validationScore" | "reward" | "nodes" | "usage" | "findings"> {
  task: string;
  metric: string;
  direction: "higher" | "lower";
  strategy: string;
  seed: number;
  /** By the clock, up to the last node, summed over resumed runs. */
  searchSeconds: number;
  folder: string;
}

/** Sums over one strategy's runs. */
interface StrategyTotals {
  strategy: string;
  runs: number;
  /** The runs that gave a valid submission. */
  solved: number;
  /** Null unless every task has a reward. A run without a submission counts as 0. */
  meanReward: number | null;
  usage: Usage;
  searchSeconds: number;
}

export interface Comparison {
  model: string;
  strategies: StrategyTotals[];
  runs: ComparedRun[];
  folder: string;
}

/** Runs one model under each strategy, on the same tasks, seeds and budget. Repeating a call continues it. */
export async function compare(tasks: string | readonly string[], options: CompareOptions): Promise<Comparison> {
  const { model, seed: firstSeed = 0, seeds = 1 } = options;
  checkNumbers(options);
  if (!isLlm(model)) {
    throw inputError("model-needed", "Strategies can be compared only with a model.", "Give --model provider/name.");
  }
  const entrants = shareSettings(options);
  const opened = [];
  for (const path of await findTasks(tasks)) opened.push(await loadTask(path));
  const { search, scriptWorkers } = planSearch(options, model);
  const budget = await budgetOf(options, search);
  const folder = resolve(options.out ?? join(RUNS_FOLDER, runName(`compare-${nameOf(model)}`, budget)));

  await using resources = await openResources({ ...options, workers: scriptWorkers }, join(folder, LEDGER_FILE));
  const shared = { ...search, engineer: chooseEngineer(model, resources), executor: resources.executor };
  await warmUp(resources.executor, options.signal);
  const runs: ComparedRun[] = [];
  for (const task of opened) {
    const { metric, direction } = task.scoring;
    const taskFolder = join(folder, runName(task.spec.id, await taskVersion(task)));
    for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
      for (const { strategy, strategySettings } of entrants) {
        const which = { task: task.spec.id, strategy, seed };
        options.onEvent?.({ type: "comparison-run", ...which });
        // A search under another budget gets a folder of its own, so that a longer one never stands in for a shorter.
        const run = { folder: join(taskFolder, runName(`${strategy}-seed-${seed}`, [budget, strategySettings])) };
        const solution = await solveTask(task, { ...shared, ...run, strategy, strategySettings, seed });
        const { score, validationScore, reward, nodes, usage, findings } = solution;
        const { elapsedSeconds: searchSeconds } = openTree(run.folder);
        runs.push({
          ...which,
          metric,
          direction,
          score,
          validationScore,
          reward,
          nodes,
          usage,
          findings,
          searchSeconds,
          ...run,
        });
      }
    }
  }
  return { model: nameOf(model), strategies: entrants.map(({ strategy }) => totalsOf(strategy, runs)), runs, folder };
}

/** Otherwise Python's start would be counted against whichever strategy runs first. */
async function warmUp(executor: Executor, signal: AbortSignal | undefined): Promise<void> {
  await using scratch = await scratchFolder();
  await executor.run({ code: "", trusted: true, mounts: {}, outputs: [], outFolder: scratch.path, signal });
}

/** Checks every strategy and setting before the first search is paid for. */
function shareSettings({ strategies = STRATEGY_NAMES, strategySettings = {} }: CompareOptions) {
  const has = (strategy: string, name: string) => Object.hasOwn(findStrategy(strategy).settings.shape, name);
  const anyHas = (name: string) => strategies.some((strategy) => has(strategy, name));
  return [...new Set(strategies)].map((strategy) => {
    const own = Object.entries(strategySettings).filter(([name]) => has(strategy, name) || !anyHas(name));
    const settings: StrategySettings | undefined = given(Object.fromEntries(own));
    checkStrategy(strategy, settings);
    return { strategy, strategySettings: settings };
  });
}

async function budgetOf(options: CompareOptions, search: ReturnType<typeof planSearch>["search"]) {
  const { steps, workers, timeLimitSeconds, executionLimitSeconds, scriptSeconds, folds, ensemble, searchUrl } = search;
  const limits = [steps, workers, timeLimitSeconds, executionLimitSeconds, scriptSeconds, folds, ensemble];
  const { model, baseUrl, temperature } = options;
  return [nameOf(model), baseUrl, temperature, ...limits, searchUrl, await knowledgeVersion(options)];
}

function totalsOf(strategy: string, all: readonly ComparedRun[]): StrategyTotals {
  const runs = all.filter((run) => run.strategy === strategy);
  const sum = (value: (run: ComparedRun) => number) => runs.reduce((total, run) => total + value(run), 0);
  return {
    strategy,
    runs: runs.length,
    solved: runs.filter(({ score }) => score !== null).length,
    meanReward: runs.some(({ reward }) => reward === null) ? null : sum(({ reward }) => reward ?? 0) / runs.length,
    usage: runs.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    searchSeconds: sum((run) => run.searchSeconds),
  };
}
