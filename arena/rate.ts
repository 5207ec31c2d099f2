import { stat } from "node:fs/promises";
import { inputError, messageOf } from "../runtime/errors.ts";
import { rateResults } from "./ratings.ts";
import type { Anchor, RatingReport } from "./report.ts";
import { readResultsFile } from "./results/file.ts";
import { rateArena } from "./standings.ts";
import { readLineup } from "./store.ts";

export type { Anchor, RatingReport };

const REMEDY = "Give an arena's run folder, or a CSV file of scores or battles.";

/** Rates an arena's run folder, or a table of scores or battles. Nothing is run or written. */
export async function ratePath(path: string, options: { anchor?: Anchor } = {}): Promise<RatingReport> {
  const found = await stat(path).catch((error) => {
    throw inputError("results-not-found", `Cannot open ${path}: ${messageOf(error)}`, REMEDY, error);
  });
  if (!found.isDirectory()) return rateResults(await readResultsFile(path), options.anchor);
  const lineup = await readLineup(path);
  if (!lineup) throw inputError("results-not-found", `${path} has no arena.json.`, REMEDY);
  return rateArena(path, lineup, options.anchor);
}
