import type { Task } from "../task/schema.ts";
import { chooseWinner, type RefitEffort, type Winner } from "./finish/winner.ts";
import type { SearchOptions } from "./options.ts";
import type { Solution } from "./run-folder.ts";
import { openHarness } from "./scoring/harness.ts";
import { settleFolds } from "./scoring/validation.ts";
import { type Facts, rankNodes, type SearchNode } from "./search/node.ts";
import { growTree } from "./search/runner.ts";

interface Searched {
  nodes: SearchNode[];
  findings: Facts;
  winner?: Winner;
  refits: RefitEffort;
  scoredBy: Pick<Solution, "validation" | "selfReported">;
}

/** A way from a task to a submission. No answer is read on it. */
export interface Method {
  /** Refuses settings that do not suit the task or the run folder, and stores those that a resumed run must share. */
  settle(task: Task, options: SearchOptions): Promise<void>;
  search(task: Task, options: SearchOptions): Promise<Searched>;
}

/** The harness scores each script on folds, and the best node or blend is refitted on all training rows. */
export const onFolds: Method = {
  settle: settleFolds,

  async search(task, options) {
    const { engineer, strategy = "default", ensemble = strategy === "default" } = options;
    const growing = { ...options, ensemble: ensemble && !engineer.single };
    const { nodes, findings, ...search } = await growTree(task, growing, openHarness);
    const chosen = await chooseWinner(task, rankNodes(nodes, task.scoring.direction), search, options);
    const validation = { folds: search.harness.brief.folds, rows: search.harness.validationRows };
    return { nodes, findings, ...chosen, scoredBy: { validation } };
  },
};
