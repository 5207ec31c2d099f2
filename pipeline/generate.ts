import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { withoutSecrets } from "../intake/sources/addresses.ts";
import { locateDataset, type SourceOptions } from "../intake/sources/locate.ts";
import { HeldoutError } from "../runtime/errors.ts";
import type { Usage } from "../runtime/model/types.ts";
import type { Finding } from "../task/finding.ts";
import type { PipelineControl } from "./events.ts";
import { describeTask, type TaskEntry, writeTaskIndex } from "./factory/folder.ts";
import type { Funnel } from "./funnel.ts";
import type { PipelineOptions } from "./options.ts";
import { type DatasetResult, failureOf, type RepairRecord } from "./outcome.ts";
import { type DatasetRunner, factoryOf } from "./runner.ts";

/** Downloads share one connection to the network, so more of them at once would be no faster. */
const DOWNLOADS_AT_ONCE = 4;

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

export interface GenerateResult {
  tasks: GeneratedTask[];
  rejected: Rejection[];
  funnel: Funnel;
  /** The index of every task in the output folder. */
  index: string;
  /** Set when the spending cap ended the run early. What was finished is kept. */
  budgetReached: string | null;
  /** Everything that the command has spent, before any resume too. */
  usage: Usage;
}

/** Takes datasets through the pipeline, several at a time. One that fails is reported and the rest go on. */
export async function generateTasks(
  given: readonly string[],
  runner: DatasetRunner,
  options: PipelineOptions & SourceOptions & PipelineControl,
): Promise<GenerateResult> {
  const out = factoryOf(options);
  // An address may hold a token, so events and results call each dataset by a name without it.
  const byName = new Map(given.map((dataset) => [withoutSecrets(dataset), dataset]));
  const datasets = [...new Map(byName.keys().map((name) => [resolve(name), name])).values()];
  const sourceOptions = { ...options, cache: options.cache ?? runner.cache };
  const download = pLimit(DOWNLOADS_AT_ONCE);
  const pathsTaken = new Set<string>();
  let budgetReached: string | null = null;
  let fatal: { error: unknown } | undefined;

  async function downloadAndRun(name: string): Promise<DatasetResult> {
    const path = await download(locateDataset, byName.get(name) ?? name, sourceOptions);
    // Two addresses may lead to one copy, whose tasks are made and listed once.
    if (pathsTaken.has(path)) return { name, outcomes: [] };
    pathsTaken.add(path);
    return runner.run(path);
  }

  async function take(dataset: string): Promise<DatasetResult | Rejection | undefined> {
    if (fatal || budgetReached || options.signal?.aborted) return undefined;
    options.onEvent?.({ type: "dataset-started", dataset });
    let verified = 0;
    try {
      const result = await downloadAndRun(dataset);
      verified = result.outcomes.filter(({ verdict }) => verdict === "verified").length;
      return result;
    } catch (error) {
      if (error instanceof HeldoutError && error.kind === "budget") budgetReached = `${error.message} ${error.remedy}`;
      else if (datasets.length === 1 || (error instanceof HeldoutError && error.shared)) fatal ??= { error };
      else if (!options.signal?.aborted) {
        const { cause, defect } = failureOf(error);
        options.onEvent?.({ type: "task-rejected", dataset, task: dataset, defects: [defect] });
        return { dataset, id: null, cause, defects: [defect], repairs: [] };
      }
      return undefined;
    } finally {
      options.onEvent?.({ type: "dataset-finished", dataset, verified });
    }
  }

  options.onEvent?.({ type: "generation-started", datasets: datasets.length });
  const results = await pLimit(runner.concurrency).map(datasets, take);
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
        tasks.push({ ...(await describeTask(join(out, outcome.id))), warnings: outcome.warnings, repairs });
      }
    }
  }
  const index = await writeTaskIndex(out);
  const funnel = funnelOf(datasets.length, tasks, rejected);
  return { tasks, rejected, funnel, index, budgetReached, usage: await runner.spent() };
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
