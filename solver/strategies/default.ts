import { z } from "zod";
import { greedySearch } from "./aide.ts";
import { defineStrategy } from "./strategy.ts";

const STEPS_PER_DRAFT = 4;
const MOST_DRAFTS = 5;

const settings = z.object({
  drafts: z.int().positive().optional(),
  debugProbability: z.number().min(0).max(1).optional(),
  maxDebugDepth: z.int().nonnegative().default(3),
});

/** AIDE's policy, scaled so that a short search is not spent on drafts alone. */
export const defaultStrategy = defineStrategy(settings, (turn, chosen) =>
  greedySearch(
    turn,
    {
      ...chosen,
      drafts: chosen.drafts ?? Math.min(MOST_DRAFTS, Math.ceil(turn.steps / STEPS_PER_DRAFT)),
      debugProbability: chosen.debugProbability ?? (turn.ranked.length === 0 ? 1 : 0.5),
    },
    turn.improve,
  ),
);
