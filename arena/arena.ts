import pLimit from "p-limit";
import { inputError } from "../runtime/errors.ts";
import { openRunFolder } from "../runtime/run-folder.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import type { Engineer } from "../solver/engineer.ts";
import { checkOptions } from "../solver/options.ts";
import type { Task } from "../task/schema.ts";
import type { ArenaEvent } from "./events.ts";
import { type Contestant, checkEntries, enterTasks } from "./lineup.ts";
import { playMatch } from "./match.ts";
import type { RatingReport } from "./report.ts";
import { rateArena, readMatches } from "./standings.ts";
import { type Lineup, type Match, type MatchBudget, matchFolder, type Slot, writeLineup, writeMatch } from "./store.ts";

export type { Contestant, RatingReport };

/** After this many outages in a row, a contestant's other matches wait for the next run. */
const MAX_OUTAGES = 3;

export interface ArenaOptions {
  executor: Executor;
  /** The run folder, which this locks. Repeating the call on it plays only what is missing. */
  folder: string;
  strategy?: string;
  steps: number;
  seeds: number[];
  timeLimitSeconds?: number;
  scriptSeconds?: number;
  /** Matches in play at once; by default, the executor's workers. Each search takes one step at a time. */
  workers?: number;
  signal?: AbortSignal;
  onEvent?: (event: ArenaEvent) => void;
}

interface Fixture {
  slot: Slot;
  task: Task;
  engineer: Engineer;
}

/** Plays every contestant on every task and seed, and rates them. A spent budget gives a partial report, not an error. */
export async function runArena(tasks: Task[], contestants: Contestant[], options: ArenaOptions): Promise<RatingReport> {
  const {
    executor,
    folder,
    seeds,
    strategy = "default",
    steps,
    timeLimitSeconds = null,
    scriptSeconds = null,
  } = options;
  checkEntries(tasks, contestants, seeds);
  for (const { engineer } of contestants) {
    for (const seed of seeds) await checkOptions({ ...options, engineer, seed, onEvent: undefined });
  }
  const entered = await enterTasks(tasks);
  const { cores } = await executor.describe();
  const budget = { strategy, steps, timeLimitSeconds, scriptSeconds, cores };
  await using _lock = await openRunFolder(folder, { kind: "arena", settings: budget });

  const entries = [...entered.values()].map(({ entry }) => entry);
  const lineup: Lineup = { format: 1, tasks: entries, contestants: contestants.map(({ name }) => name), seeds, budget };
  const slots = await readMatches(folder, lineup);
  const fixtures = slots.flatMap(({ match, ...slot }): Fixture[] => {
    const { task } = entered.get(slot.task.version) as { task: Task };
    const { engineer } = contestants.find(({ name }) => name === slot.contestant) as Contestant;
    if (match && match.engineer !== engineer.id) throw engineerChanged(match, engineer);
    return match?.outcome.status === "finished" ? [] : [{ slot, task, engineer }];
  });
  await writeLineup(folder, lineup);

  options.onEvent?.({ type: "arena-started", matches: slots.length, finished: slots.length - fixtures.length });
  await playAll(fixtures, budget, options);
  return rateArena(folder, lineup);
}

async function playAll(fixtures: Fixture[], budget: MatchBudget, options: ArenaOptions): Promise<void> {
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, ...(options.signal ? [options.signal] : [])]);
  const outages = new Map<string, number>();
  let budgetReached = false;

  // Every match ends before an error is thrown, so that none writes to the folder after its lock is gone.
  await pLimit(options.workers ?? options.executor.workers).map(fixtures, async (fixture) => {
    const { contestant } = fixture.slot;
    if (signal.aborted || budgetReached || (outages.get(contestant) ?? 0) >= MAX_OUTAGES) return;
    try {
      const { status } = await play(fixture, budget, { ...options, signal });
      budgetReached ||= status === "budget";
      outages.set(contestant, status === "outage" ? (outages.get(contestant) ?? 0) + 1 : 0);
    } catch (error) {
      failure.abort(error);
    }
  });
  signal.throwIfAborted();
}

async function play({ slot, task, engineer }: Fixture, budget: MatchBudget, options: ArenaOptions) {
  const { folder, onEvent } = options;
  const name = { ...slot, task: slot.task.id };
  onEvent?.({ type: "match-started", ...name });
  const outcome = await playMatch(task, {
    ...options,
    engineer,
    seed: slot.seed,
    folder: matchFolder(folder, slot),
    // A search's result depends on its workers, and an arena's must not.
    workers: 1,
    onEvent: (event) => onEvent?.({ type: "match-progress", ...name, event }),
  });
  await writeMatch(folder, { format: 1, ...slot, engineer: engineer.id, budget, outcome });
  onEvent?.(
    outcome.status === "finished"
      ? { type: "match-finished", ...name, score: outcome.score, reward: outcome.reward, reason: outcome.reason }
      : { type: "match-left-out", ...name, reason: outcome.status, detail: outcome.detail },
  );
  return outcome;
}

function engineerChanged(match: Match, engineer: Engineer): Error {
  return inputError(
    "contestant-changed",
    `The contestant "${match.contestant}" was ${match.engineer} in this arena, and is now ${engineer.id}.`,
    "Give it a new name, or choose another --out.",
  );
}
