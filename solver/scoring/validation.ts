import { join } from "node:path";
import { HeldoutError, inputError } from "../../runtime/errors.ts";
import { disk } from "../../runtime/runs/reader.ts";
import { cutFolds, type Fold } from "../../task/fold.ts";
import { type Grader, openGrader } from "../../task/grade.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import type { SearchOptions } from "../options.ts";
import { readFoldCount, writeFoldCount } from "../run-folder.ts";
import { openTestRows, type TestRows } from "./test-rows.ts";

/** Each fold reads every file again. */
const MOST_MEDIA_FOLDS = 3;
/** A search that is short of time does better with more scripts than with surer scores. */
const SECONDS_PER_FOLD = 10;

export interface OpenFold extends Fold {
  grader: Grader;
  /** The rows of its `test.csv`. */
  testRows: TestRows;
}

/** The folds of one search. Their hidden rows, fold after fold, are the validation rows. */
export interface Validation {
  folds: [OpenFold, ...OpenFold[]];
  /** Scores predictions for every validation row, on those that `keep` allows. */
  score(predictions: string[][], keep?: (row: number) => boolean): Promise<number>;
}

/** Scores are not pooled, since each fold's model has a scale of its own; a larger fold counts for more. */
export function meanOverFolds(folds: readonly { score: number; rows: number }[]): number {
  const rows = folds.reduce((sum, fold) => sum + fold.rows, 0);
  return folds.reduce((sum, fold) => sum + fold.score * (fold.rows / rows), 0);
}

export async function openValidation(task: Task, options: SearchOptions, folder: string): Promise<Validation> {
  const { executor, seed, maxRows, signal } = options;
  const metricScript = join(task.path, TASK_FILES.metric);
  const open = async (fold: Fold): Promise<OpenFold> => ({
    ...fold,
    grader: await openGrader(task.scoring, fold.answers, { executor, signal, metricScript }),
    testRows: await openTestRows(join(fold.input, "sample_submission.csv"), task.scoring),
  });
  const [first, ...others] = await cutFolds(task, {
    folder,
    seed,
    maxRows,
    ...(readFoldCount(disk, options.folder) ?? { count: options.folds ?? 1 }),
  });
  const folds: Validation["folds"] = [await open(first)];
  for (const fold of others) {
    const opened = await unlessUnscorable(async () => {
      const candidate = await open(fold);
      await candidate.grader.score(candidate.grader.perfect());
      return candidate;
    });
    if (opened) folds.push(opened);
  }

  async function score(predictions: string[][], keep = (_row: number) => true): Promise<number> {
    const scores = [];
    let start = 0;
    for (const { grader } of folds) {
      const rows = [...grader.ids.keys()].filter((row) => keep(start + row));
      const own = predictions.slice(start, start + grader.ids.length);
      if (rows.length > 0) scores.push({ score: await grader.score(own, rows), rows: rows.length });
      start += grader.ids.length;
    }
    return meanOverFolds(scores);
  }
  return { folds, score };
}

/** A few groups or days may hold one class only, on which a metric such as ROC AUC has no value. */
export async function unlessUnscorable<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HeldoutError && error.code === "grader-fault") return undefined;
    throw error;
  }
}

/**
 * Stores how many folds a run is cut into. Its scores compare only on the same folds, and the default count depends on
 * the time limit, which may change on resume.
 */
export async function settleFolds(task: Task, options: SearchOptions): Promise<void> {
  const { folder, folds, engineer, timeLimitSeconds = Infinity, executionLimitSeconds = Infinity } = options;
  const stored = readFoldCount(disk, folder);
  if (stored) {
    if (folds === undefined || folds === stored.count) return;
    const first = stored.count === undefined ? "the default folds" : `--folds ${stored.count}`;
    const remedy = "Repeat the first settings to resume it, or choose another --out.";
    throw inputError("run-settings-changed", `${folder} was started with ${first}.`, remedy);
  }
  const affordable = Math.ceil(Math.min(timeLimitSeconds, executionLimitSeconds) / SECONDS_PER_FOLD);
  const mostFolds = Math.min(affordable, engineer.single ? 1 : task.spec.media?.length ? MOST_MEDIA_FOLDS : Infinity);
  await writeFoldCount(folder, { count: folds, mostFolds: mostFolds === Infinity ? undefined : mostFolds });
}
