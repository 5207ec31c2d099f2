import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { inputError } from "../runtime/errors.ts";
import type { Task } from "./schema.ts";
import { writeFolds } from "./split/fold-writer.ts";
import { openWorkspace } from "./split/workspace.ts";

export { stageInput } from "./split/stage.ts";

/** A small task cut from a task's training rows, on which scripts are scored without touching the answers. */
export interface Fold {
  /** Laid out like `public/`, plus `task.json`. */
  input: string;
  answers: string;
  trainRows: number;
  validationRows: number;
  /** Whether the task's real test rows are among those of the fold's `test.csv`. */
  carriesTest: boolean;
  /** For a group split, the group of each row of `answers`. */
  groups?: string[];
}

export interface FoldOptions {
  /** Replaced. */
  folder: string;
  seed: number;
  /** Makes one fold, of a sample. */
  maxRows?: number;
  /** By default, as many as the rows call for, up to `mostFolds`. */
  count?: number;
  mostFolds?: number;
}

/**
 * Cuts folds with the task's own kind of split, from `public/` and the split keys only. Under a time split they roll:
 * the first validates on the latest rows, and each trains only on what came before.
 */
export async function cutFolds(task: Task, options: FoldOptions): Promise<[Fold, ...Fold[]]> {
  const { maxRows } = options;
  if (maxRows !== undefined && !(Number.isInteger(maxRows) && maxRows >= 2)) {
    throw inputError("bad-max-rows", `A fold cannot have ${maxRows} rows.`, "Give a whole number of 2 or more.");
  }
  if (task.spec.layout === "free") {
    const message = `${task.spec.id} has a free layout, so no folds can be cut from it.`;
    throw inputError("cannot-cut-fold", message, "Use a task that has a train.csv and a test.csv.");
  }
  const folder = resolve(options.folder);
  await rm(folder, { recursive: true, force: true });
  await using workspace = await openWorkspace(join(folder, "cutting"));
  return await writeFolds(workspace, task, { ...options, folder });
}
