import { isDeepStrictEqual } from "node:util";
import { disk } from "../../runtime/runs/reader.ts";
import { type Leaderboard, placeOn, readLeaderboard } from "../../task/leaderboard.ts";
import { rewardOf, testReward } from "../../task/reward.ts";
import type { Task } from "../../task/schema.ts";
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

/** Undefined for a task that has not been calibrated. */
export function baselineRewardOf(task: Task): number | undefined {
  const { reward } = task.spec;
  return reward?.formula === 2 ? rewardOf(reward.test.baseline, reward.test, task.scoring.direction) : undefined;
}

/**
 * Stores each finished match's reward and its place on its task's human leaderboard. Neither is part of the task's
 * version, so the task may have been calibrated, or its leaderboard mended, since the match was played.
 */
export async function placeMatches(
  folder: string,
  lineup: Lineup,
  versions: TasksByVersion,
  leaderboards: Leaderboards,
): Promise<void> {
  for (const match of finishedMatches(readMatches(disk, folder, lineup))) {
    const leaderboard = leaderboards.get(match.task.version);
    const placing = leaderboard && placeOn(leaderboard, match.outcome.score);
    const { task } = versions.get(match.task.version) as { task: Task };
    const [reward, baselineReward] = [testReward(task, match.outcome.score), baselineRewardOf(task)];
    if (
      isDeepStrictEqual([placing, reward, baselineReward], [match.placing, match.outcome.reward, match.baselineReward])
    )
      continue;
    await writeMatch(folder, { ...match, outcome: { ...match.outcome, reward }, baselineReward, placing });
  }
}
