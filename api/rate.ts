import { statSync } from "node:fs";
import { isArena, lineupFile } from "../arena/folder.ts";
import { type RateOptions, ratePath } from "../arena/rating/rate.ts";
import type { RatingReport } from "../arena/rating/report.ts";
import { listWork } from "../pipeline/factory/folder.ts";
import { disk } from "../runtime/runs/reader.ts";
import { checkNumbers } from "./check.ts";

export type { RateOptions };

/** `run` keeps its arenas beside its tasks, and its output folder stands for the latest. */
export function resultsAt(path: string): string {
  const arenas = listWork(disk, path).others.filter((folder) => isArena(disk, folder));
  const lastRun = (arena: string) => statSync(lineupFile(arena)).mtimeMs;
  return arenas.toSorted((a, b) => lastRun(b) - lastRun(a))[0] ?? path;
}

/** Fits Elo to an arena's run folder, the output folder of `run`, or a CSV file of scores or battles. */
export async function rate(results: string, options: RateOptions = {}): Promise<RatingReport> {
  checkNumbers(options);
  return ratePath(resultsAt(results), options);
}
