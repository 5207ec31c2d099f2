import { stat } from "node:fs/promises";
import { openSheet } from "../../intake/delimited/sheet.ts";
import { inputError, messageOf } from "../../runtime/errors.ts";
import { disk } from "../../runtime/runs/reader.ts";
import { readMatches, requireLineup } from "../folder.ts";
import { type RatingOptions, rateResults } from "./ratings.ts";
import type { RatingReport } from "./report.ts";
import { readResults, withoutPlaces } from "./results/file.ts";
import { rateMatches } from "./standings.ts";

export interface RateOptions extends RatingOptions {
  /** Tasks, or whole datasets, to rate without. Nothing stored changes. */
  exclude?: readonly string[];
}

const REMEDY = "Give an arena's run folder, or a CSV file.";

export async function isFolder(path: string): Promise<boolean> {
  const found = await stat(path).catch((error) => {
    throw inputError("results-not-found", `Cannot open ${path}: ${messageOf(error)}`, REMEDY, error);
  });
  return found.isDirectory();
}

/** Rates an arena's run folder, or a table of scores or battles. Nothing is run or written. */
export async function ratePath(path: string, options: RateOptions = {}): Promise<RatingReport> {
  const { exclude = [] } = options;
  const report = (await isFolder(path))
    ? rateFolder(path, exclude, options)
    : rateResults(withoutPlaces(readResults(await openSheet(path)), exclude), options);
  if (exclude.length === 0) return report;
  if (report.battles === 0) {
    throw inputError("no-battles", `Without ${exclude.join(", ")}, ${path} has no battles.`, "Exclude less.");
  }
  return { ...report, warnings: [`Rated without ${exclude.join(", ")}.`, ...report.warnings] };
}

function rateFolder(arena: string, exclude: readonly string[], options: RatingOptions): RatingReport {
  const stored = requireLineup(disk, arena, REMEDY);
  const unknown = exclude.find((name) => !stored.tasks.some(({ id, dataset }) => name === id || name === dataset));
  if (unknown !== undefined) {
    throw inputError("unknown-task", `This arena has no task or dataset "${unknown}".`, "Give an id from arena.json.");
  }
  const tasks = stored.tasks.filter(({ id, dataset }) => !exclude.includes(id) && !exclude.includes(dataset));
  const lineup = { ...stored, tasks };
  return rateMatches(readMatches(disk, arena, lineup), lineup, options);
}
