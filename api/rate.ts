import { glob, stat } from "node:fs/promises";
import { join } from "node:path";
import { isArena, lineupFile } from "../arena/folder.ts";
import { type RateOptions, ratePath } from "../arena/rating/rate.ts";
import type { RatingReport } from "../arena/rating/report.ts";
import { disk } from "../runtime/runs/reader.ts";
import { WORK_FOLDER } from "../task/collection.ts";
import { checkNumbers } from "./check.ts";

export type { RateOptions };

/** `run` keeps its arenas beside its tasks, and its output folder stands for the latest. */
export async function resultsAt(path: string): Promise<string> {
  let latest: { folder: string; time: number } | undefined;
  for await (const name of glob("arena-*", { cwd: join(path, WORK_FOLDER) })) {
    const folder = join(path, WORK_FOLDER, name);
    if (!isArena(disk, folder)) continue;
    const time = (await stat(lineupFile(folder))).mtimeMs;
    if (!latest || time > latest.time) latest = { folder, time };
  }
  return latest?.folder ?? path;
}

/** Fits Elo to an arena's run folder, the output folder of `run`, or a CSV file of scores or battles. */
export async function rate(results: string, options: RateOptions = {}): Promise<RatingReport> {
  checkNumbers(options);
  return ratePath(await resultsAt(results), options);
}
