import { existsSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { writeAtomic } from "../../runtime/files.ts";
import type { Resources } from "../../runtime/resources.ts";
import { RUNS_FOLDER } from "../../runtime/runs/names.ts";
import { findTasks, TASKS_FOLDER, tasksIn } from "../../task/collection.ts";
import type { TrainingEvent } from "../events.ts";
import { exchangesOf } from "./exchanges.ts";
import { openRewards, type Rewards } from "./rewards.ts";
import { type Filters, isWanted, rowsOf } from "./rows.ts";
import { findRuns, readRun } from "./runs.ts";

export interface ExportOptions extends Filters {
  /** A `.jsonl` file, which is replaced. Default: `runs/trajectories.jsonl`. */
  out?: string;
  /** The runs' tasks, or folders of them, if they have moved. Default: `generated-tasks`. */
  tasks?: string | readonly string[];
  /** Writes only `messages`, for tools that refuse other fields. */
  messagesOnly?: boolean;
  signal?: AbortSignal;
  onEvent?: (event: TrainingEvent) => void;
}

export interface TrajectoriesResult {
  path: string;
  rows: number;
  /** The rows that the filters dropped. */
  filtered: number;
  /** The searches in which a model wrote a script. */
  runs: number;
  /** Those whose rewards are null, and why. */
  unrewarded: { run: string; reason: NonNullable<Rewards["lacking"]> }[];
}

/** Writes a row for each reply that a model gave to a request for a script, in the searches under `folders`. */
export async function exportTrajectories(
  folders: readonly string[],
  resources: Resources,
  options: ExportOptions,
): Promise<TrajectoriesResult> {
  const path = resolve(options.out ?? join(RUNS_FOLDER, "trajectories.jsonl"));
  if (extname(path).toLowerCase() !== ".jsonl") {
    throw inputError("bad-setting", `${path} is not the name of a .jsonl file.`, "Give --out one that is.");
  }
  const locations = await findRuns(folders);
  const taskPaths = options.tasks === undefined ? await defaultTasks() : await findTasks(options.tasks);
  const rewardsOf = await openRewards(taskPaths, resources, options);
  const result: TrajectoriesResult = { path, rows: 0, filtered: 0, runs: 0, unrewarded: [] };

  async function* lines(): AsyncGenerator<string> {
    for (const location of locations) {
      options.signal?.throwIfAborted();
      const run = readRun(location);
      if (!run) continue;
      const exchanges = exchangesOf(run);
      if (exchanges.length === 0) continue;
      const rewards = await rewardsOf(run);
      if (rewards.lacking) result.unrewarded.push({ run: run.name, reason: rewards.lacking });
      const rows = (await rowsOf(run, exchanges, rewards)).filter((row) => isWanted(row, options));
      result.runs++;
      result.rows += rows.length;
      result.filtered += exchanges.length - rows.length;
      for (const row of rows) yield `${JSON.stringify(options.messagesOnly ? { messages: row.messages } : row)}\n`;
    }
    if (result.runs > 0) return;
    const remedy = "Give runs that were made with --model; the built-in contestants ask none.";
    throw inputError("no-trajectories", "No model has written a script in these runs.", remedy);
  }
  await writeAtomic(path, lines());
  return result;
}

async function defaultTasks(): Promise<string[]> {
  return existsSync(TASKS_FOLDER) ? tasksIn(resolve(TASKS_FOLDER)) : [];
}
