// Chooses tasks by what calibration, review and people have recorded. `split`, `serve` and `arena` all ask here.
import { basename, dirname, join } from "node:path";
import { inputError } from "../runtime/errors.ts";
import { disk } from "../runtime/runs/reader.ts";
import { contentHash, readDecisions } from "./decisions.ts";
import { hashTaskFiles, rulesHash } from "./hashes.ts";
import {
  type Difficulty,
  difficultySchema,
  isReviewed,
  TASK_FILES,
  type Task,
  type TaskSpec,
  taskSpecSchema,
} from "./schema.ts";

/** A task is taken if it meets every condition that is given. One that a person has excluded is never taken. */
export interface TaskSelection {
  /** Only tasks of these difficulties. */
  difficulty?: Difficulty | readonly Difficulty[];
  /** Only tasks with at least this headroom. */
  minHeadroom?: number;
  /** Only tasks that a model has reviewed; if false, only those that none has. */
  reviewed?: boolean;
  /** Only tasks that a person has accepted in the viewer, and that have not changed since. */
  accepted?: boolean;
}

/** The part of a calibration that tasks are chosen by. */
export type Standing = Pick<NonNullable<TaskSpec["calibration"]>, "difficulty" | "headroom">;

export interface LeftOutTask {
  path: string;
  reason: string;
}

export function checkSelection({ difficulty = [] }: TaskSelection): void {
  const unknown = [difficulty].flat().find((name) => !difficultySchema.safeParse(name).success);
  if (unknown === undefined) return;
  throw inputError(
    "bad-setting",
    `There is no difficulty "${unknown}".`,
    `Use ${difficultySchema.options.join(", ")}.`,
  );
}

/** Why a task is left out, or undefined if it is taken. A twin goes with the original beside it, unless it is excluded itself. */
export async function whyLeftOut(task: Pick<Task, "path" | "spec">, selection: TaskSelection) {
  const judged = originalBeside(task) ?? task;
  const reason = (await whyNotTrusted(judged, selection)) ?? whyUnselected(judged.spec, selection);
  if (judged === task) return reason;
  return reason ? `Its original, ${judged.spec.id}, is left out. ${reason}` : whyNotTrusted(task, {});
}

function originalBeside({ path, spec: { twin } }: Pick<Task, "path" | "spec">) {
  if (!twin) return undefined;
  const beside = join(dirname(path), basename(twin.of));
  const spec = disk.json(join(beside, TASK_FILES.spec), taskSpecSchema);
  return spec && { path: beside, spec };
}

/** A change to a task ends its acceptance. It does not end an exclusion, since the fault may well still be there. */
async function whyNotTrusted({ path, spec }: Pick<Task, "path" | "spec">, { accepted }: TaskSelection) {
  const decision = readDecisions(disk, path).at(-1);
  if (!decision) return accepted ? "Nobody has accepted it." : undefined;
  const { choice, reason, content } = decision;
  if (choice === "accepted" && !accepted) return undefined;
  // Quoted as JSON, so that a reason can put no control character on a terminal.
  const decided = `It was ${choice}${reason && ` for the reason ${JSON.stringify(reason)}`}`;
  if (content !== contentHash(rulesHash(spec), await hashTaskFiles(path, { cheaply: true })))
    return `${decided}, and has changed since. Judge it again in \`heldout view\`.`;
  return choice === "excluded" ? `${decided}.` : undefined;
}

/** The part of `whyLeftOut` that needs only task.json. */
export function whyUnselected(
  spec: Pick<TaskSpec, "reviewed" | "authors"> & { calibration?: Standing },
  { difficulty, minHeadroom, reviewed }: TaskSelection,
): string | undefined {
  if (reviewed !== undefined && reviewed !== isReviewed(spec))
    return reviewed ? "No model has reviewed it." : "A model has reviewed it.";
  if (difficulty === undefined && minHeadroom === undefined) return undefined;
  const { calibration } = spec;
  if (!calibration?.difficulty || calibration.headroom === null)
    return "It has no headroom or difficulty until `heldout calibrate` measures them.";
  if (difficulty !== undefined && ![difficulty].flat().includes(calibration.difficulty))
    return `Its difficulty is ${calibration.difficulty}.`;
  if (minHeadroom !== undefined && calibration.headroom < minHeadroom)
    return `Its headroom is ${calibration.headroom}, which is less than ${minHeadroom}.`;
  return undefined;
}

/** Throws if it leaves out every task. */
export async function selectTasks(given: Task[], selection: TaskSelection) {
  const tasks: Task[] = [];
  const unselected: LeftOutTask[] = [];
  for (const task of given) {
    const reason = await whyLeftOut(task, selection);
    if (reason) unselected.push({ path: task.path, reason });
    else tasks.push(task);
  }
  if (tasks.length > 0 || given.length === 0) return { tasks, unselected };
  const message = `The selection leaves no task of ${given.length}. ${unselected[0]?.path}: ${unselected[0]?.reason}`;
  const remedy = "Ask for less with the selection's options, or accept some tasks in `heldout view`.";
  throw inputError("nothing-selected", message, remedy);
}
