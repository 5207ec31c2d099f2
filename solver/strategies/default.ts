import { aide } from "./aide.ts";
import type { Strategy } from "./strategy.ts";

const STEPS_PER_DRAFT = 4;
const MOST_DRAFTS = 5;

/** AIDE's policy, scaled so that a short search is not spent on drafts alone. */
export const defaultStrategy: Strategy = (turn, settings) =>
  aide(turn, {
    ...settings,
    drafts: settings.drafts ?? Math.min(MOST_DRAFTS, Math.ceil(turn.steps / STEPS_PER_DRAFT)),
    // Until something works, mending a script is the shortest way to a submission.
    debugProbability: settings.debugProbability ?? (turn.ranked.length === 0 ? 1 : undefined),
  });
