import { join } from "node:path";
import type { TaskSets } from "../pipeline/evaluation-split/manifest.ts";
import { splitTasks } from "../pipeline/evaluation-split/split.ts";
import { RUNS_FOLDER } from "../runtime/runs/names.ts";
import { findTasks } from "../task/collection.ts";
import { checkSelection, type TaskSelection } from "../task/selection.ts";
import { checkNumbers } from "./check.ts";

export interface SplitOptions extends TaskSelection {
  /** The folder that gets `split.json`. A split already there is extended. Default: `runs/split`. */
  out?: string;
  seed?: number;
  /** Each source's chance of going to evaluation. Default: 0.2. */
  evaluationFraction?: number;
}

/** Deals tasks into a training set and an evaluation set that share no source data. */
export async function split(tasks: string | readonly string[], options: SplitOptions = {}): Promise<TaskSets> {
  checkNumbers(options);
  checkSelection(options);
  return splitTasks(await findTasks(tasks), { ...options, out: options.out ?? join(RUNS_FOLDER, "split") });
}
