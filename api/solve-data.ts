import { resolve } from "node:path";
import type { IntakeOptions } from "../intake/types.ts";
import type { DataRequest, Staged } from "../pipeline/data-task/request.ts";
import { stageInRunFolder } from "../pipeline/data-task/run-folder.ts";
import { loadTask } from "../task/load.ts";
import { checkNumbers } from "./check.ts";
import { runFolderFor, type SolveOptions, type SolveResult, solveIn } from "./solve.ts";

export interface SolveDataOptions extends SolveOptions, DataRequest, IntakeOptions {}

export interface SolveDataResult extends SolveResult {
  /** How the folder was read. `input` is the folder that `solution.py` reads. */
  data: Pick<Staged, "layout" | "targets" | "split" | "notes"> & { details: string[]; input: string };
}

/**
 * Solves a plain folder or file, which is only read. Where it holds no answers, `score` is null and `graded` false.
 * Repeating a call continues it.
 */
export async function solveData(data: string, options: SolveDataOptions = {}): Promise<SolveDataResult> {
  checkNumbers(options);
  const { folder, task, input, staged } = await stageInRunFolder(resolve(data), options, (made) =>
    runFolderFor(made, options),
  );
  const { layout, targets, split, notes, details = [], metric } = staged;
  options.onEvent?.({ type: "data-staged", notes });
  const finishing = { ...staged, notes: [...notes, ...details] };
  const result = await solveIn(folder, await loadTask(task), options, finishing);
  return { ...result, metric, data: { layout, targets, split, notes, details, input } };
}
