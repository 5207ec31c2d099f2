import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { inputError } from "../runtime/errors.ts";
import { addUsage, NO_USAGE } from "../runtime/model/usage.ts";
import { mean, sum } from "./matrix.ts";
import { rateResults } from "./ratings.ts";
import type { Anchor, Effort, LeftOut, RatingReport } from "./report.ts";
import { meritOf, type Round } from "./rounds.ts";
import { type Lineup, type Match, matchFolder, type Outcome, readMatch, type Slot, slotsOf } from "./store.ts";

const OPEN_FILES = 32;

type Finished = Slot & Extract<Outcome, { status: "finished" }>;

/** Every slot of a lineup, with its stored match if it has one. Refuses a match that was played on other terms. */
export function readMatches(folder: string, lineup: Lineup): Promise<(Slot & { match: Match | undefined })[]> {
  return pLimit(OPEN_FILES).map(slotsOf(lineup), async (slot) => {
    const match = await readMatch(folder, slot);
    const terms = ({ task, contestant, seed }: Slot, budget: unknown) => [task.version, contestant, seed, budget];
    if (!match || isDeepStrictEqual(terms(match, match.budget), terms(slot, lineup.budget))) return { ...slot, match };
    throw inputError(
      "unequal-terms",
      `${matchFolder(folder, slot)} was not played with this arena's task, contestant, seed and budget.`,
      "Remove that folder, and repeat the arena to play the match again.",
    );
  });
}

/** Rates what an arena's folder holds so far. */
export async function rateArena(folder: string, lineup: Lineup, anchor?: Anchor): Promise<RatingReport> {
  const finished: Finished[] = [];
  const leftOut: LeftOut[] = [];
  for (const { match, ...slot } of await readMatches(folder, lineup)) {
    const outcome = match?.outcome ?? { status: "not-run", detail: "The arena stopped before this match was played." };
    if (outcome.status === "finished") finished.push({ ...slot, ...outcome });
    else leftOut.push({ ...slot, task: slot.task.id, reason: outcome.status, detail: outcome.detail });
  }
  const runs = Map.groupBy(finished, ({ contestant }) => contestant);
  const contestants = new Map(lineup.contestants.map((name) => [name, effortOf(runs.get(name) ?? [])]));
  const report = rateResults({ rounds: roundsOf(finished), contestants }, anchor);

  const budgetReached = leftOut.some(({ reason }) => reason === "budget");
  const confined = finished.every((run) => run.confined);
  const warnings = [
    budgetReached && "The budget was spent before the arena finished, so these are partial results.",
    leftOut.length > 0 &&
      `${leftOut.length} of ${leftOut.length + finished.length} matches are left out. Repeating the arena tries them again.`,
    !confined && "Some scripts ran without a sandbox.",
  ].filter((warning) => warning !== false);
  return { ...report, warnings: [...warnings, ...report.warnings], leftOut, budgetReached, confined };
}

function roundsOf(runs: Finished[]): Round[] {
  const rounds = new Map<string, Round>();
  for (const { task, seed, contestant, score } of runs) {
    const key = `${task.version} ${seed}`;
    const round = rounds.get(key) ?? { dataset: task.dataset, task: task.version, entrants: [] };
    round.entrants.push({ contestant, merit: meritOf(score, task.direction) });
    rounds.set(key, round);
  }
  return [...rounds.values()];
}

function effortOf(runs: Finished[]): Effort {
  const rewards = runs.flatMap(({ reward }) => reward ?? []);
  return {
    runs: runs.length,
    validRate: runs.length === 0 ? null : mean(runs.map(({ score }) => Number(score !== null))),
    meanReward: rewards.length === 0 ? null : mean(rewards),
    usage: runs.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    executionSeconds: sum(runs.map(({ executionSeconds }) => executionSeconds)),
  };
}
