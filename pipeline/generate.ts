import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { HeldoutError, messageOf } from "../runtime/errors.ts";
import type { Finding } from "../task/finding.ts";
import type { DatasetResult, DatasetRunOptions } from "./dataset-run.ts";
import { type Funnel, funnelOf } from "./funnel.ts";
import type { RepairRecord } from "./outcome.ts";
import { describeTask, type TaskEntry, writeTaskIndex } from "./task-index.ts";

export interface GeneratedTask extends TaskEntry {
  warnings: Finding[];
  repairs: RepairRecord[];
}

export interface Rejection {
  dataset: string;
  /** Null where nothing was proposed. */
  id: string | null;
  /** `gates` for a verdict; otherwise the dataset could not be read, or its run failed and can be repeated. */
  cause: "gates" | "input" | "fault";
  defects: Finding[];
  repairs: RepairRecord[];
}

export interface Generation {
  tasks: GeneratedTask[];
  rejected: Rejection[];
  funnel: Funnel;
  /** The index of every task in the output folder. */
  index: string;
  /** Set when the spending cap ended the run early. What was finished is kept. */
  budgetReached: string | null;
}

/** Where datasets are taken through the pipeline: this machine, or a cluster's workers. */
export interface Workshop {
  /** How many datasets may be in progress at once. */
  concurrency: number;
  /** Leaves a dataset's verified tasks in the output folder. */
  run(path: string): Promise<DatasetResult>;
}

/** What to record of an error that is one dataset's own. */
export function ownFailure(error: unknown): { cause: "input" | "fault"; defect: Finding } {
  const known = error instanceof HeldoutError ? error : undefined;
  const fix = known?.remedy ?? "Repeat the command to try this dataset again.";
  const defect = { code: known?.code ?? "internal-error", message: messageOf(error), fix };
  return { cause: known?.kind === "input" ? "input" : "fault", defect };
}

/** Takes datasets through the pipeline, several at a time. One that fails is reported and the rest go on. */
export async function generateTasks(
  paths: readonly string[],
  workshop: Workshop,
  options: Pick<DatasetRunOptions, "out" | "signal" | "onEvent">,
): Promise<Generation> {
  const datasets = [...new Map(paths.map((path) => [resolve(path), path])).values()];
  let budgetReached: string | null = null;
  let fatal: { error: unknown } | undefined;

  async function take(path: string): Promise<DatasetResult | Rejection | undefined> {
    if (fatal || budgetReached || options.signal?.aborted) return undefined;
    options.onEvent?.({ type: "dataset-started", dataset: path });
    let verified = 0;
    try {
      const result = await workshop.run(path);
      verified = result.outcomes.filter(({ verdict }) => verdict === "verified").length;
      return result;
    } catch (error) {
      if (error instanceof HeldoutError && error.kind === "budget") budgetReached = `${error.message} ${error.remedy}`;
      else if (datasets.length === 1 || (error instanceof HeldoutError && error.shared)) fatal ??= { error };
      else if (!options.signal?.aborted) {
        const { cause, defect } = ownFailure(error);
        options.onEvent?.({ type: "task-rejected", dataset: path, task: path, defects: [defect] });
        return { dataset: path, id: null, cause, defects: [defect], repairs: [] };
      }
      return undefined;
    } finally {
      options.onEvent?.({ type: "dataset-finished", dataset: path, verified });
    }
  }

  options.onEvent?.({ type: "generation-started", datasets: datasets.length });
  const results = await pLimit(workshop.concurrency).map(datasets, take);
  options.signal?.throwIfAborted();
  if (fatal) throw fatal.error;

  const tasks: GeneratedTask[] = [];
  const rejected: Rejection[] = [];
  for (const result of results) {
    if (result && "cause" in result) rejected.push(result);
    if (!result || "cause" in result) continue;
    for (const outcome of result.outcomes) {
      const { id, repairs } = outcome;
      if (outcome.verdict === "rejected") {
        rejected.push({ dataset: result.name, id, cause: "gates", defects: outcome.defects, repairs });
      } else {
        tasks.push({ ...(await describeTask(join(options.out, outcome.id))), warnings: outcome.warnings, repairs });
      }
    }
  }
  const index = await writeTaskIndex(options.out);
  return { tasks, rejected, funnel: funnelOf(datasets.length, tasks, rejected), index, budgetReached };
}
