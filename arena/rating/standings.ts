import type { Lineup, ScheduledMatch, TaskEntry } from "../folder.ts";
import { usesSearch } from "../play/contestant.ts";
import { isOutsideAgent } from "../play/outside/agent.ts";
import { fairnessWarnings } from "./fairness.ts";
import { type RatingOptions, rateResults } from "./ratings.ts";
import type { LeftOut, RatingReport } from "./report.ts";
import { meritOf, type Place, type Run, roundsOf } from "./rounds.ts";

const NOT_RUN = { status: "not-run", detail: "The arena stopped before this match was played." } as const;

export function rateMatches(played: ScheduledMatch[], lineup: Lineup, options?: RatingOptions): RatingReport {
  const sharingId = Map.groupBy(lineup.tasks, ({ id }) => id);
  const runs: Run[] = [];
  const leftOut: LeftOut[] = [];
  let confined = true;
  for (const { match, task, contestant, seed } of played) {
    const outcome = match?.outcome ?? NOT_RUN;
    if (outcome.status !== "finished") {
      leftOut.push({ task: task.id, contestant, seed, reason: outcome.status, detail: outcome.detail });
    } else if (match) {
      const { engineer, strategy, designedTask, placing } = match;
      runs.push({
        ...{ ...outcome, contestant, seed, designedTask, placing },
        place: placeOf(task, sharingId.get(task.id)?.length === 1),
        merit: meritOf(outcome.score, task.direction),
        strategy: usesSearch(engineer) ? strategy : undefined,
        usage: isOutsideAgent(engineer) ? undefined : outcome.usage,
      });
      confined &&= outcome.confined;
    }
  }
  const report = rateResults({ contestants: lineup.contestants, rounds: roundsOf(runs), runs }, options);

  const budgetReached = leftOut.some(({ reason }) => reason === "budget");
  const warnings = [
    budgetReached && "The budget was spent before the arena finished, so these are partial results.",
    leftOut.length > 0 &&
      `${leftOut.length} of ${played.length} matches are left out. Repeating the arena tries them again.`,
    !confined && "Some scripts ran without a sandbox.",
    ...fairnessWarnings(played, lineup.budget),
    ...report.warnings,
  ].filter((warning) => warning !== false);
  return { ...report, warnings, leftOut, budgetReached, confined };
}

/** Two versions of a task are two tasks, and need two names. */
function placeOf({ id, version, dataset, modality }: TaskEntry, hasOwnId: boolean): Place {
  return { task: hasOwnId ? id : `${id}@${version.slice(0, 12)}`, dataset, modality };
}
