import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { disk } from "../../runtime/runs/reader.ts";
import type { SearchOptions } from "../options.ts";
import { readResult, type Solution, writeResult } from "../run-folder.ts";

export async function saveSolution(solution: Solution, options: SearchOptions): Promise<Solution> {
  const { folder, steps, timeLimitSeconds = null, executionLimitSeconds, ensemble: blending } = options;
  await writeResult(folder, { steps, timeLimitSeconds, executionLimitSeconds, blending, ...solution });
  return withAbsolutePaths(solution, folder);
}

/** The folder's solution, if its files are still there and the options ask for no more steps or time than it had. */
export function finishedSolution(options: SearchOptions): Solution | undefined {
  const result = readResult(disk, resolve(options.folder));
  if (!result) return undefined;
  const { format: _, steps, timeLimitSeconds, executionLimitSeconds, blending, ...stored } = result;
  const exceeds = (wanted = Infinity, had: number | null = null) => wanted > (had ?? Infinity);
  const wantsMore =
    exceeds(options.steps, steps) ||
    exceeds(options.timeLimitSeconds, timeLimitSeconds) ||
    exceeds(options.executionLimitSeconds, executionLimitSeconds);
  if (wantsMore || options.ensemble !== blending) return undefined;
  const solution = withAbsolutePaths(stored, options.folder);
  const isWhole = [solution.submission, solution.solution].every((file) => file === null || existsSync(file));
  return isWhole ? solution : undefined;
}

function withAbsolutePaths(stored: Solution, folder: string): Solution {
  const { submission, solution, report } = stored;
  return {
    ...stored,
    submission: submission && resolve(folder, submission),
    solution: solution && resolve(folder, solution),
    report: resolve(folder, report),
  };
}
