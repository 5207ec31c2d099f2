import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { INDEX_FILE, tasksIn } from "../pipeline/task-index.ts";
import { inputError } from "../runtime/errors.ts";
import { sha256 } from "../runtime/files.ts";
import { TASK_FILES } from "../task/schema.ts";

export const TASKS_FOLDER = "generated-tasks";
export const RUNS_FOLDER = "runs";
export const LEDGER_FILE = "spending.jsonl";

/** A folder name that is the same whenever the command is, so that repeating it resumes. */
export function runName(label: string, identity: unknown): string {
  return `${label.replace(/[^\w-]+/g, "-").slice(0, 80)}-${sha256(JSON.stringify(identity)).slice(0, 8)}`;
}

/** Each path is a task, or a folder of tasks. The index that a shell's `*` brings along is passed over. */
export async function findTasks(given: string | readonly string[]): Promise<string[]> {
  const found: string[] = [];
  for (const path of [given].flat()) {
    const entry = await stat(path).catch(() => undefined);
    if (entry?.isFile() && basename(path) === INDEX_FILE) continue;
    const isTask = [TASK_FILES.spec, TASK_FILES.public, TASK_FILES.private].some((part) =>
      existsSync(join(path, part)),
    );
    const tasks = isTask ? [path] : entry?.isDirectory() ? await tasksIn(path) : [];
    if (tasks.length === 0) {
      const what = entry ? `${path} is neither a task nor a folder of tasks.` : `There is no ${path}.`;
      throw inputError("task-not-found", what, "Give a folder that holds task.json; `heldout generate` makes them.");
    }
    found.push(...tasks.map((task) => resolve(task)));
  }
  if (found.length === 0) throw inputError("task-not-found", "No task was given.", "Give at least one task folder.");
  return [...new Set(found)];
}
