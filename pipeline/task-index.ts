import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { HeldoutError } from "../runtime/errors.ts";
import { readJson, writeJson } from "../runtime/files.ts";
import { removeLeftovers } from "../runtime/runs/leftovers.ts";
import { INDEX_FILE, tasksIn } from "../task/collection.ts";
import { type Modality, type Split, TASK_FILES, taskSpecSchema } from "../task/schema.ts";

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
