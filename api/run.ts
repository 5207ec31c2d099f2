import { arenaName, checkPlayable, localSetup, playPlan, withBuiltins } from "../arena/plan.ts";
import type { RatingReport } from "../arena/rating/report.ts";
import { listDatasets } from "../intake/sources/locate.ts";
import { keptArenaFolder } from "../pipeline/factory/folder.ts";
import { generateTasks } from "../pipeline/generate.ts";
import { checkRequest, ledgerOf, localDatasetRunner } from "../pipeline/runner.ts";
import { isLlm } from "../runtime/model/choice.ts";
import { openResources } from "../runtime/resources.ts";
import { loadTasks, TASKS_FOLDER } from "../task/collection.ts";
import { selectTasks, type TaskSelection } from "../task/selection.ts";
import type { ArenaOptions, ArenaResult } from "./arena.ts";
import { checkNumbers } from "./check.ts";
import type { GenerateOptions, GenerateResult } from "./generate.ts";
import type { ClusterChoice } from "./options.ts";

export interface RunOptions
  extends Omit<ArenaOptions, "out" | "config" | keyof TaskSelection | keyof ClusterChoice>,
    Omit<GenerateOptions, keyof ClusterChoice> {}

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
  const generating = { ...options, model: named.find(isLlm) };
  const ranking = { ...options, models: withBuiltins(named) };
  checkNumbers(options);
  await using resources = await openResources(options, ledgerOf(all, generating));
  // What would stop the arena is refused before any task is paid for.
  await checkPlayable(ranking, resources);
  checkRequest(all, generating);

  const generated = await generateTasks(all, await localDatasetRunner(generating, resources), generating);
  if (generated.tasks.length === 0 || generated.budgetReached) return { ...generated, ratings: [], arena: null };
  const folder = keptArenaFolder(options.out ?? TASKS_FOLDER, arenaName(options));
  const paths = [...generated.tasks, ...generated.twins].map(({ path }) => path);
  const selected = await selectTasks(await loadTasks(paths), {});
  const arena = await playPlan({ ...selected, folder, options: ranking }, localSetup(ranking, resources));
  return { ...generated, usage: resources.spent(), ratings: arena.ratings, arena };
}
