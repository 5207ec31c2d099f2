import { sha256 } from "../../runtime/files.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import type { Outcome, Share } from "../folder/store.ts";
import type { Contestant, Entrant } from "./contestant.ts";
import { type Fixture, playMatch, type Watching } from "./match.ts";

/** Where matches are played: this machine, or a cluster's workers. */
export interface Venue<Player extends Entrant> {
  /** How many matches may be in play at once. */
  readonly seats: number;
  /** What each script gets of its machine. */
  share(): Promise<Share>;
  /** Plays a match, and leaves its result in the arena's folder. */
  play(fixture: Fixture<Player>, watching: Watching): Promise<Outcome>;
}

export function localVenue(executor: Executor, seats = executor.workers): Venue<Contestant> {
  return {
    seats,
    async share() {
      const { cores, gpu, weights = [] } = await executor.describe();
      return { cores, gpu, weights: weights.length > 0 ? sha256(JSON.stringify(weights)).slice(0, 12) : undefined };
    },
    play: (fixture, watching) => playMatch(fixture, executor, watching),
  };
}
