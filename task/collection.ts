// A folder of tasks, such as `generate` and `import` write.
import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { inputError } from "../runtime/errors.ts";
import { loadTask } from "./load.ts";
import { TASK_FILES, type Task } from "./schema.ts";

/** Where tasks go when no `--out` is given. */
export const TASKS_FOLDER = "generated-tasks";
/** Lists the tasks beside it. */
export const INDEX_FILE = "index.json";
/** Beside the tasks, this folder holds the checkpoints and model calls of the runs that made them. */
export const WORK_FOLDER = ".heldout";

/** The task folders directly inside a folder, in name order. */
export async function tasksIn(folder: string): Promise<string[]> {
  const paths = (await readdir(folder)).sort().map((name) => join(folder, name));
  return paths.filter((path) => existsSync(join(path, TASK_FILES.spec)));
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

/** Finds tasks as `findTasks` does, and opens them. */
export async function loadTasks(paths: string | readonly string[]): Promise<Task[]> {
  const tasks = [];
  for (const path of await findTasks(paths)) tasks.push(await loadTask(path));
  return tasks;
}
