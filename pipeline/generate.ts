import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { HeldoutError, messageOf } from "../runtime/errors.ts";
import type { Finding } from "../task/finding.ts";
import { type DatasetRunOptions, runDataset } from "./dataset-run.ts";
import { type Funnel, funnelOf } from "./funnel.ts";
import type { Outcome, RepairRecord } from "./outcome.ts";
import { checkSteering } from "./steering.ts";
import { describeTask, type TaskEntry, writeTaskIndex } from "./task-index.ts";
import { suspendTracing } from "./tracing.ts";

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

/** An error that the next dataset would meet too. */
function stopsEverything(error: unknown): boolean {
  const shared = /^(python-|sandbox-|model-(?!unavailable)|unknown-prices|unwritable-run|run-in-use)/;
  return error instanceof HeldoutError && (error.kind === "interrupted" || shared.test(error.code));
}

function failure(dataset: string, error: unknown): Rejection {
  const known = error instanceof HeldoutError ? error : undefined;
  const fix = known?.remedy ?? "Repeat the command to try this dataset again.";
  const defects = [{ code: known?.code ?? "internal-error", message: messageOf(error), fix }];
  return { dataset, id: null, cause: known?.kind === "input" ? "input" : "fault", defects, repairs: [] };
}

/** Takes datasets through the pipeline, several at a time. One that fails is reported and the rest go on. */
export async function generateTasks(
  paths: readonly string[],
  given: DatasetRunOptions & { concurrency: number; localOnly: boolean },
): Promise<Generation> {
  const options = { ...given, out: resolve(given.out), steering: checkSteering(given.steering) };
  const datasets = [...new Map(paths.map((path) => [resolve(path), path])).values()];
  using _tracing = suspendTracing(options.localOnly);
  let budgetReached: string | null = null;
  let fatal: { error: unknown } | undefined;

  async function take(path: string): Promise<{ name: string; outcomes: Outcome[] } | Rejection | undefined> {
    if (fatal || budgetReached || options.signal?.aborted) return undefined;
    options.onEvent?.({ type: "dataset-started", dataset: path });
    let verified = 0;
    try {
      const result = await runDataset(path, options);
      verified = result.outcomes.filter(({ verdict }) => verdict === "verified").length;
      return result;
    } catch (error) {
      if (error instanceof HeldoutError && error.kind === "budget") budgetReached = `${error.message} ${error.remedy}`;
      else if (datasets.length === 1 || stopsEverything(error)) fatal ??= { error };
      else if (!options.signal?.aborted) {
        const rejection = failure(path, error);
        options.onEvent?.({ type: "task-rejected", dataset: path, task: path, defects: rejection.defects });
        return rejection;
      }
      return undefined;
    } finally {
      options.onEvent?.({ type: "dataset-finished", dataset: path, verified });
    }
  }

  options.onEvent?.({ type: "generation-started", datasets: datasets.length });
  const results = await pLimit(options.concurrency).map(datasets, take);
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
