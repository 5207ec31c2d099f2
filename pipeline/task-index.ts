import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { HeldoutError } from "../runtime/errors.ts";
import { readJson, writeJson } from "../runtime/files.ts";
import { removeLeftovers } from "../runtime/leftovers.ts";
import { type Modality, type Split, TASK_FILES, taskSpecSchema } from "../task/schema.ts";

export const INDEX_FILE = "index.json";
/** Beside the tasks, this folder holds the checkpoints and model calls of the runs that made them. */
export const WORK_FOLDER = ".heldout";

export interface TaskEntry {
  path: string;
  id: string;
  title: string | null;
  dataset: string;
  licence: string | null;
  modality: Modality | null;
  targets: string[];
  metric: string;
  split: Split | null;
  rows: { train: number; test: number } | null;
}

export async function describeTask(path: string): Promise<TaskEntry> {
  const { id, title, source, modality, targets, metric, split, rows } = await readJson(
    join(path, TASK_FILES.spec),
    taskSpecSchema,
  );
  return {
    ...{ path, id, title: title ?? null, dataset: source?.dataset ?? id, licence: source?.licence ?? null },
    ...{ modality: modality ?? null, targets, metric, split: split ?? null, rows: rows ?? null },
  };
}

/** The task folders directly inside a folder, in name order. */
export async function tasksIn(folder: string): Promise<string[]> {
  const paths = (await readdir(folder)).sort().map((name) => join(folder, name));
  return paths.filter((path) => existsSync(join(path, TASK_FILES.spec)));
}

/** Lists every task in the folder, those of earlier runs too, with paths relative to it. */
export async function writeTaskIndex(folder: string): Promise<string> {
  const tasks: TaskEntry[] = [];
  const unreadable: string[] = [];
  for (const path of existsSync(folder) ? await tasksIn(folder) : []) {
    try {
      tasks.push({ ...(await describeTask(path)), path: basename(path) });
    } catch (error) {
      if (!(error instanceof HeldoutError)) throw error;
      unreadable.push(basename(path));
    }
  }
  const index = join(folder, INDEX_FILE);
  await removeLeftovers(folder);
  await writeJson(index, { format: 1, tasks, unreadable });
  return index;
}
