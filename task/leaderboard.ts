import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { openSheet } from "../intake/delimited/sheet.ts";
import { openText, readText } from "../intake/delimited/text.ts";
import { inputError } from "../runtime/errors.ts";
import { mean } from "./metrics/columns.ts";
import { isBetter } from "./reward.ts";
import type { Direction, Task } from "./schema.ts";

/** Optional. It decides no score, so it is no part of a task's hashes or version. */
const LEADERBOARD_FILE = "private/leaderboard.csv";

const MEDALS = ["gold", "silver", "bronze"] as const;
export type Medal = (typeof MEDALS)[number];

/** What people scored on a task. */
export interface Leaderboard {
  /** Lowest first, and never empty. */
  scores: number[];
  direction: Direction;
}

/** Where a score would have stood among people's. */
export const placingSchema = z.object({
  entries: z.number(),
  /** The share of entries that are strictly worse. */
  beatRatio: z.number(),
  aboveMedian: z.boolean(),
  medal: z.enum(MEDALS).nullable(),
});
export type Placing = z.infer<typeof placingSchema>;

/** The rows may be in any order, since the task says which way is better. A row with no score is no entry. */
export async function readLeaderboard({ path, scoring: { direction } }: Task): Promise<Leaderboard | undefined> {
  const file = join(path, LEADERBOARD_FILE);
  if (!existsSync(file)) return undefined;
  // A file of scores alone has no separator, so a comma in it is a decimal mark.
  const isOneColumn = /^\s*"?score"?\s*$/im.test(await readText(await openText(file, file), 1000));
  const { titles, lines } = await openSheet(file, { delimiter: isOneColumn ? "\t" : undefined });
  const scores = lines.flatMap((line) => line.figure("score") ?? []);
  if (scores.length > 0) return { scores: scores.sort((a, b) => a - b), direction };
  throw inputError(
    "bad-leaderboard",
    `${file} has no numbers in a column named score. Its columns are ${titles.join(", ")}.`,
    "Give it a score column with one row for each team, or remove the file. For a Git LFS pointer, run `git lfs pull`.",
  );
}

/** By MLE-bench's rules: equalling a cut-off wins its medal, but the median must be beaten. No score beats nobody. */
export function placeOn({ scores, direction }: Leaderboard, score: number | null): Placing {
  const entries = scores.length;
  if (score === null) return { entries, beatRatio: 0, aboveMedian: false, medal: null };
  const place = 1 + scores.filter((other) => isBetter(other, score, direction)).length;
  const median = mean(scores.slice(Math.floor((entries - 1) / 2), Math.floor(entries / 2) + 1));
  const last = lastMedalPlaces(entries);
  return {
    entries,
    beatRatio: scores.filter((other) => isBetter(score, other, direction)).length / entries,
    aboveMedian: isBetter(score, median, direction),
    medal: MEDALS.find((medal) => place <= last[medal]) ?? null,
  };
}

function lastMedalPlaces(teams: number): Record<Medal, number> {
  const percent = (share: number) => Math.max(1, Math.floor((teams * share) / 100));
  if (teams < 100) return { gold: percent(10), silver: percent(20), bronze: percent(40) };
  if (teams < 250) return { gold: 10, silver: percent(20), bronze: percent(40) };
  const gold = 10 + Math.floor(teams / 500);
  return teams < 1000 ? { gold, silver: 50, bronze: 100 } : { gold, silver: percent(5), bronze: percent(10) };
}
