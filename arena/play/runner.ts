import { sha256 } from "../../runtime/files.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import type { MachineShare, Outcome } from "../folder.ts";
import type { Contestant, ContestantInfo } from "./contestant.ts";
import { type PendingMatch, type PlayOptions, playMatch } from "./match.ts";

/** Plays an arena's matches, on this machine or on a cluster's workers. */
export interface MatchRunner<Player extends ContestantInfo> {
  /** How many matches may be in play at once. */
  readonly concurrency: number;
  /**
   * Called once, before any match. Refuses contestants that it cannot run, and says what each script will get of its
   * machine.
   */
  prepare(contestants: Player[]): Promise<MachineShare>;
  /** Plays a match, and leaves its result in the arena's folder. */
  play(match: PendingMatch<Player>, options: PlayOptions): Promise<Outcome>;
}

export function localRunner(executor: Executor, concurrency = executor.workers): MatchRunner<Contestant> {
  return {
    concurrency,
    async prepare(contestants) {
      if (contestants.some(({ engineer }) => !engineer.trusted)) await executor.requireUntrusted();
      return machineShareOf(executor);
    },
    play: (match, options) => playMatch(match, executor, options),
  };
}

export async function machineShareOf(executor: Executor): Promise<MachineShare> {
  const { cores, gpu, weights = [] } = await executor.describe();
  return { cores, gpu, weights: weights.length > 0 ? sha256(JSON.stringify(weights)).slice(0, 12) : undefined };
}
