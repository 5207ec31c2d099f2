import { join } from "node:path";
import { BUILTIN_CONTESTANTS, contestantName } from "../arena/contestant-specs.ts";
import type { RatingReport } from "../arena/rating/report.ts";
import { isLlm } from "../runtime/model/choice.ts";
import { openResources } from "../runtime/resources.ts";
import { chooseEngineer } from "../solver/engineers/choose.ts";
import { findStrategy } from "../solver/strategies/index.ts";
import { loadTasks, TASKS_FOLDER, WORK_FOLDER } from "../task/collection.ts";
import { type ArenaOptions, type ArenaResult, arenaName, arenaWith } from "./arena.ts";
import { checkNumbers } from "./check.ts";
import { type GenerateOptions, type GenerateResult, generateWith, ledgerOf } from "./generate.ts";
import { listDatasets } from "./sources.ts";

export interface RunOptions
  extends Omit<ArenaOptions, "out" | "config" | "temporal" | "heartbeatSeconds">,
    Omit<GenerateOptions, "temporal" | "heartbeatSeconds"> {}

export interface RunResult extends GenerateResult {
  ratings: RatingReport["ratings"];
  /** The whole report. Null where no task was made, or the budget ran out first. */
  arena: ArenaResult | null;
}

/**
 * Makes tasks, then ranks contestants on them. `model`, or else the first of `models`, makes the tasks; all of them
 * compete, beside the built-in contestants.
 */
export async function run(datasets: string | readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const all = await listDatasets(datasets, options.from);
  const named = [...(options.model ? [options.model] : []), ...(options.models ?? [])];
  const entrants = [...named, ...BUILTIN_CONTESTANTS];
  const models = entrants.filter(
    (model, index) => entrants.findIndex((other) => contestantName(other) === contestantName(model)) === index,
  );
  const making = { ...options, model: named.find(isLlm) };
  checkNumbers(options);
  await using resources = await openResources(options, ledgerOf(all, making));
  // What would stop the arena is refused before any task is paid for.
  findStrategy(options.strategy ?? "default");
  if (models.some((model) => !chooseEngineer(model, resources).trusted)) await resources.executor.requireUntrusted();

  const generated = await generateWith(resources, all, making);
  if (generated.tasks.length === 0 || generated.budgetReached) return { ...generated, ratings: [], arena: null };
  const folder = join(options.out ?? TASKS_FOLDER, WORK_FOLDER, arenaName(options));
  const tasks = await loadTasks(generated.tasks.map(({ path }) => path));
  const arena = await arenaWith(resources, { tasks, folder, options: { ...options, models } });
  return { ...generated, usage: resources.spent(), ratings: arena.ratings, arena };
}
