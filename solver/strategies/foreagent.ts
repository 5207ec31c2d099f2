import { greedySearch, treeSettings } from "./aide.ts";
import { claimAudit, foresightSettings, judgeRecord, predictThenVerify } from "./foresight.ts";
import { defineStrategy } from "./strategy.ts";

const settings = treeSettings({ drafts: 3, debugProbability: 1, maxDebugDepth: 20 }).extend(foresightSettings(10));

/** ForeAgent: AIDE, except that an improvement is picked from many candidates by predicting which will score best. */
export const foreagent = defineStrategy(
  settings,
  async (turn, chosen) =>
    claimAudit(turn) ??
    greedySearch(turn, chosen, (best) => predictThenVerify(turn, best, chosen, { memory: turn.ranked })),
  judgeRecord,
);
