import { existsSync } from "node:fs";
import { cp, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { writeJson } from "../../runtime/files.ts";
import { loadTask } from "../../task/load.ts";
import { type Scoring, TASK_FILES } from "../../task/schema.ts";

/** A sound task as a person would write it by hand, and the task that it was stripped from. */
export interface Base {
  name: string;
  path: string;
  origin: string;
  scoring: Scoring;
}

export async function foldersIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  return entries
    .filter((entry) => !entry.isFile() && !entry.name.startsWith("."))
    .map((entry) => join(folder, entry.name))
    .sort();
}

export async function tasksIn(folder: string): Promise<string[]> {
  return (await foldersIn(folder)).filter((path) => existsSync(join(path, TASK_FILES.spec)));
}

/** Copies a task without any hash or record of its making, which would give every plant away. */
export async function strip(given: string, into: string): Promise<Base> {
  const { path: origin, spec, scoring } = await loadTask(given);
  const name = basename(origin);
  const path = join(into, name);
  for (const part of [TASK_FILES.public, TASK_FILES.answers, TASK_FILES.splitKeys, TASK_FILES.metric]) {
    if (!existsSync(join(origin, part))) continue;
    await cp(join(origin, part), join(path, part), { recursive: true, preserveTimestamps: true });
  }
  const { hashes, reward, calibration, reviewed, source, authors, rows, ...byHand } = spec;
  await writeJson(join(path, TASK_FILES.spec), byHand);
  return { name, path, origin, scoring };
}
