import { glob, stat } from "node:fs/promises";
import { join } from "node:path";
import { type Anchor, type RatingReport, ratePath } from "../arena/rate.ts";
import { WORK_FOLDER } from "../pipeline/task-index.ts";

export interface RateOptions {
  /** Pins one contestant's rating, by default at 1000, in place of the mean. */
  anchor?: Anchor;
}

/** `run` keeps its arenas beside its tasks, and its output folder stands for the latest. */
async function latestArena(path: string): Promise<string | undefined> {
  let latest: { folder: string; time: number } | undefined;
  for await (const file of glob("arena-*/arena.json", { cwd: join(path, WORK_FOLDER) })) {
    const time = (await stat(join(path, WORK_FOLDER, file))).mtimeMs;
    if (!latest || time > latest.time) latest = { folder: join(path, WORK_FOLDER, file, ".."), time };
  }
  return latest?.folder;
}

/** Fits Elo to an arena's run folder, the output folder of `run`, or a CSV file of scores or battles. */
export async function rate(results: string, options: RateOptions = {}): Promise<RatingReport> {
  return ratePath((await latestArena(results)) ?? results, options);
}
