import { inputError } from "../runtime/errors.ts";
import type { Engineer } from "../solver/engineer.ts";
import { taskVersion } from "../task/hashes.ts";
import type { Task } from "../task/schema.ts";
import type { TaskEntry } from "./store.ts";

export interface Contestant {
  name: string;
  engineer: Engineer;
}

/** Refuses an arena that could give no ranking, or would count someone twice. */
export function checkEntries(tasks: Task[], contestants: Contestant[], seeds: number[]): void {
  const names = contestants.map(({ name }) => name);
  if (names.length < 2) {
    const message = `An arena needs at least two contestants, and has ${names[0] === undefined ? "none" : `only ${names[0]}`}.`;
    throw inputError("too-few-contestants", message, "Add a --model, such as builtin/boosted.");
  }
  if (tasks.length === 0) throw inputError("no-tasks", "An arena needs a task.", "Name at least one task folder.");
  if (seeds.length === 0) throw inputError("no-seeds", "An arena needs a seed.", "Give at least one.");
  for (const [what, values] of Object.entries<(string | number)[]>({ contestant: names, seed: seeds })) {
    const repeated = values.find((value, index) => values.indexOf(value) < index);
    if (repeated === undefined) continue;
    throw inputError(`repeated-${what}`, `The ${what} ${repeated} is given twice.`, "Give each one once.");
  }
}

/** Tasks by version, so that one given twice, or a copy of it, is played once. */
export async function enterTasks(tasks: Task[]): Promise<Map<string, { task: Task; entry: TaskEntry }>> {
  const entered = new Map<string, { task: Task; entry: TaskEntry }>();
  for (const task of tasks) {
    const version = await taskVersion(task);
    const { id, source, modality = null } = task.spec;
    const entry = { id, version, dataset: source?.dataset ?? id, modality, direction: task.scoring.direction };
    if (!entered.has(version)) entered.set(version, { task, entry });
  }
  return entered;
}
