import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { HeldoutError } from "../runtime/errors.ts";
import type { Finding } from "../task/finding.ts";
import { describeTask, type TaskEntry, writeTaskIndex } from "./factory/folder.ts";
import type { DatasetRunOptions } from "./graph/run.ts";
import { type DatasetResult, failureOf, type RepairRecord } from "./outcome.ts";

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

export interface Funnel {
  datasets: number;
  proposed: number;
  /** Proposals that went back at least once, whatever their verdict. */
  repaired: number;
  rejected: number;
  verified: number;
  /** Rejected proposals and datasets that gave none, counted by the code of their first defect. */
  reasons: Record<string, number>;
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
        const { cause, defect } = failureOf(error);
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

function funnelOf(datasets: number, verified: GeneratedTask[], rejected: Rejection[]): Funnel {
  const proposals = [...verified, ...rejected].filter(({ id }) => id !== null);
  const byReason = Map.groupBy(rejected, ({ defects }) => defects[0]?.code ?? "unknown");
  return {
    datasets,
    proposed: proposals.length,
    repaired: proposals.filter(({ repairs }) => repairs.length > 0).length,
    rejected: proposals.length - verified.length,
    verified: verified.length,
    reasons: Object.fromEntries([...byReason].map(([code, all]) => [code, all.length])),
  };
}
