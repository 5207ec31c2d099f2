import { resolve } from "node:path";
import pLimit from "p-limit";
import { openRunFolder } from "../runtime/runs/run-folder.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import type { Task } from "../task/schema.ts";
import { type ArenaEvent, matchEnded, matchName } from "./events.ts";
import { writeManifest } from "./folder/manifest.ts";
import { enrol, identityOf } from "./folder/roster.ts";
import { asStored, type Lineup, readMatches, writeLineup } from "./folder/store.ts";
import type { Contestant, Entrant } from "./play/contestant.ts";
import { checkEntries, enterTasks, type Terms, termsOf } from "./play/lineup.ts";
import type { Fixture } from "./play/match.ts";
import { placeMatches, readLeaderboards } from "./play/placings.ts";
import { localVenue, type Venue } from "./play/venue.ts";
import { writeRatings } from "./rating/formats/index.ts";
import type { RatingReport } from "./rating/report.ts";
import { rateArena } from "./rating/standings.ts";

export type { Contestant, RatingReport };

/** After this many outages in a row, a contestant's other matches wait for the next run. */
const MAX_OUTAGES = 3;

interface Schedule extends Terms {
  /** The run folder, which this locks. Repeating the call on it plays only what is missing. */
  folder: string;
  signal?: AbortSignal;
  onEvent?: (event: ArenaEvent) => void;
}

export interface ArenaOptions extends Schedule {
  executor: Executor;
  /** Matches in play at once; by default, the executor's workers. Each search takes one step at a time. */
  workers?: number;
}

/** An arena on this machine. */
export async function runArena(tasks: Task[], contestants: Contestant[], options: ArenaOptions): Promise<RatingReport> {
  if (contestants.some(({ engineer }) => !engineer.trusted)) await options.executor.requireUntrusted();
  return holdArena(tasks, contestants, localVenue(options.executor, options.workers), options);
}

/** Plays every contestant on every task and seed, and rates them. A spent budget gives a partial report, not an error. */
export async function holdArena<Player extends Entrant>(
  tasks: Task[],
  contestants: Player[],
  venue: Venue<Player>,
  schedule: Schedule,
): Promise<RatingReport> {
  const { folder, seeds, onEvent } = schedule;
  checkEntries(tasks, contestants, schedule);
  const entered = await enterTasks(tasks);
  const leaderboards = await readLeaderboards(entered);
  const budget = asStored({ ...termsOf(schedule), ...(await venue.share()) });
  await using _lock = await openRunFolder(folder, { kind: "arena", settings: budget });

  const entries = [...entered.values()].map(({ entry }) => entry);
  const lineup: Lineup = { format: 1, tasks: entries, contestants: contestants.map(({ name }) => name), seeds, budget };
  const played = await readMatches(folder, lineup);
  const identities = contestants.map((contestant) => identityOf(contestant, budget.strategy));
  await enrol(folder, identities, played);
  await writeLineup(folder, lineup);

  const fixtures = played.flatMap(({ match, ...slot }): Fixture<Player>[] => {
    const { task } = entered.get(slot.task.version) as { task: Task };
    const contestant = contestants.find(({ name }) => name === slot.contestant) as Player;
    return match?.outcome.status === "finished" ? [] : [{ arena: resolve(folder), slot, task, contestant, budget }];
  });
  onEvent?.({ type: "arena-started", matches: played.length, finished: played.length - fixtures.length });
  await playAll(fixtures, venue, schedule).finally(() => writeManifest(folder, lineup, identities, entered));
  await placeMatches(folder, lineup, leaderboards);
  const report = await rateArena(folder, lineup);
  await writeRatings(folder, report);
  return report;
}

async function playAll<Player extends Entrant>(fixtures: Fixture<Player>[], venue: Venue<Player>, schedule: Schedule) {
  const { onEvent } = schedule;
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, ...(schedule.signal ? [schedule.signal] : [])]);
  const outages = new Map<string, number>();
  let budgetReached = false;

  // Every match ends before an error is thrown, so that none writes to the folder after its lock is gone.
  await pLimit(venue.seats).map(fixtures, async (fixture) => {
    const name = matchName(fixture.slot);
    const { contestant } = name;
    if (signal.aborted || budgetReached || (outages.get(contestant) ?? 0) >= MAX_OUTAGES) return;
    try {
      onEvent?.({ type: "match-started", ...name });
      const outcome = await venue.play(fixture, {
        signal,
        onEvent: (event) => onEvent?.({ type: "match-progress", ...name, event }),
      });
      onEvent?.(matchEnded(name, outcome));
      budgetReached ||= outcome.status === "budget";
      outages.set(contestant, outcome.status === "outage" ? (outages.get(contestant) ?? 0) + 1 : 0);
    } catch (error) {
      failure.abort(error);
    }
  });
  signal.throwIfAborted();
}
