import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import type { SearchOptions } from "../../solver/options.ts";
import { nodeFile } from "../../solver/run-folder.ts";
import { type Evaluation, type Harness, openHarness } from "../../solver/scoring/harness.ts";
import { openTree } from "../../solver/search/tree.ts";
import type { Task } from "../../task/schema.ts";

export interface ScorerOptions extends Pick<SearchOptions, "executor" | "folder" | "seed" | "maxRows" | "signal"> {
  /** True only where every script will be heldout's own. */
  trusted: boolean;
}

/** The solver's harness without a search: it scores any number of scripts at once, and keeps nothing of them. */
export interface Scorer extends Pick<Harness, "brief" | "folds" | "finalists"> {
  evaluate(code: string, seconds: number, signal?: AbortSignal): Promise<Evaluation>;
}

/** Cuts one fold into `folder`, or as many as a `folds.json` there asks for. */
export async function openScorer(task: Task, { trusted, ...options }: ScorerOptions): Promise<Scorer> {
  // A harness asks of its engineer only whether to trust the scripts.
  const engineer = { ...builtinEngineer("constant"), trusted };
  const harness = await openHarness(task, { ...options, engineer, steps: 1 }, openTree(options.folder));
  let scripts = 0;
  return {
    ...harness,
    async evaluate(code, seconds, signal) {
      const index = scripts++;
      try {
        return await harness.evaluate(index, code, seconds, signal);
      } finally {
        await rm(dirname(nodeFile(options.folder, index)), { recursive: true, force: true });
      }
    },
  };
}
