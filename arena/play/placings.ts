import { isDeepStrictEqual } from "node:util";
import { disk } from "../../runtime/runs/reader.ts";
import { type Leaderboard, placeOn, readLeaderboard } from "../../task/leaderboard.ts";
import { finishedMatches, type Lineup, readMatches, writeMatch } from "../folder.ts";
import type { TasksByVersion } from "./lineup.ts";

/** By task version. */
type Leaderboards = Map<string, Leaderboard | undefined>;

/** Read before any match is paid for, so that a bad file costs nothing. */
export async function readLeaderboards(versions: TasksByVersion): Promise<Leaderboards> {
  const leaderboards: Leaderboards = new Map();
  for (const [version, { task }] of versions) leaderboards.set(version, await readLeaderboard(task));
  return leaderboards;
}

/**
 * Stores each finished match's place on its task's human leaderboard, even one that was added or mended since it was
 * played.
 */
export async function placeMatches(folder: string, lineup: Lineup, leaderboards: Leaderboards): Promise<void> {
  for (const match of finishedMatches(readMatches(disk, folder, lineup))) {
    const leaderboard = leaderboards.get(match.task.version);
    const placing = leaderboard && placeOn(leaderboard, match.outcome.score);
    if (!isDeepStrictEqual(placing, match.placing)) await writeMatch(folder, { ...match, placing });
  }
}
