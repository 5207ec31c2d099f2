import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { checkRequest, type GenerateOptions, type GenerateResult, ledgerOf, tasksFolder } from "../api/generate.ts";
import { withSources } from "../api/sources.ts";
import { generateTasks } from "../pipeline/generate.ts";
import type { DatasetResult } from "../pipeline/outcome.ts";
import { openBudget } from "../runtime/model/budget.ts";
import { refuseSecrets } from "../runtime/secrets.ts";
import { WORK_FOLDER } from "../task/collection.ts";
import { openCluster, resultNotSeen } from "./client.ts";
import { readReport } from "./dataset-report.ts";
import { type DatasetJob, datasetQueue } from "./protocol.ts";

/** Has workers take the datasets, and writes the one index and funnel from here. */
export async function generateOnCluster(
  address: string,
  datasets: readonly string[],
  options: GenerateOptions,
): Promise<GenerateResult> {
  checkRequest(datasets, options);
  const sent = workersOptions(options);
  refuseSecrets(sent, "Temporal would store the command's settings");
  await using cluster = await openCluster(address, options);
  const route = { pool: cluster.pool, queue: datasetQueue(cluster.pool) };
  const ledger = ledgerOf(datasets, options);
  // Workers look for this folder, to learn whether they share it.
  await mkdir(dirname(ledger), { recursive: true });

  async function send(path: string): Promise<DatasetResult> {
    const job: DatasetJob = { format: 1, path: resolve(path), exists: existsSync(path), ledger, options: sent };
    const report = await cluster.send<string>("dataset", job, route, options.signal);
    if (!existsSync(report)) throw resultNotSeen(path);
    const result = await readReport(report);
    announceVerdicts(result, options);
    return result;
  }

  cluster.note(`Datasets wait for the workers on ${route.queue}. --gpus chooses between those with and without a GPU.`);
  const out = tasksFolder(options);
  // Downloads are made here, so that tokens stay here, and into a folder that the workers are known to share.
  const cache = options.cache ?? join(out, WORK_FOLDER, "datasets");
  const { names, run } = withSources(datasets, send, { ...options, cache });
  const generation = await generateTasks(names, { concurrency: cluster.seats, run }, { ...options, out });
  return { ...generation, usage: (await openBudget({ ledger })).spent() };
}

function workersOptions(options: GenerateOptions): DatasetJob["options"] {
  const { temporal, heartbeatSeconds, workers, python, gpus, weights, sandbox, signal, onEvent, ...rest } = options;
  return { ...rest, out: tasksFolder(options), recipe: rest.recipe && resolve(rest.recipe) };
}

/** The steps that led to them are told on the worker. */
function announceVerdicts({ name: dataset, outcomes }: DatasetResult, options: GenerateOptions): void {
  for (const outcome of outcomes) {
    const task = outcome.id ?? dataset;
    options.onEvent?.(
      outcome.verdict === "verified"
        ? { type: "task-verified", dataset, task, path: join(tasksFolder(options), task), warnings: outcome.warnings }
        : { type: "task-rejected", dataset, task, defects: outcome.defects },
    );
  }
}
