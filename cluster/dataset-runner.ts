import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { PipelineControl } from "../pipeline/events.ts";
import { downloadsFolder, readReport } from "../pipeline/factory/folder.ts";
import type { PipelineOptions } from "../pipeline/options.ts";
import type { DatasetResult } from "../pipeline/outcome.ts";
import { type DatasetRunner, factoryOf } from "../pipeline/runner.ts";
import { HeldoutError } from "../runtime/errors.ts";
import { openBudget } from "../runtime/model/budget.ts";
import { disk } from "../runtime/runs/reader.ts";
import { refuseSecrets } from "../runtime/secrets.ts";
import { openCluster, resultNotSeen, type SenderOptions } from "./client.ts";
import { type DatasetJob, datasetQueue } from "./protocol.ts";

type Options = PipelineOptions & PipelineControl & SenderOptions & { temporal?: string };

/** Sends each dataset to a worker, and reads how it ended from the shared folder. */
export async function clusterDatasetRunner(
  address: string,
  options: Options,
  ledger: string,
): Promise<DatasetRunner & AsyncDisposable> {
  const sent = optionsToSend(options);
  refuseSecrets(sent, "Temporal would store the command's settings");
  const cluster = await openCluster(address, options);
  const route = { pool: cluster.pool, queue: datasetQueue(cluster.pool) };
  cluster.note(`Datasets wait for the workers on ${route.queue}. --gpus chooses between those with and without a GPU.`);

  return {
    concurrency: cluster.concurrency,
    // Downloads are made here, so that tokens stay here, and into a folder that the workers are known to share.
    cache: downloadsFolder(factoryOf(options)),
    async run(path, maxTasks = sent.maxTasks) {
      const asked = { ...sent, maxTasks };
      const job: DatasetJob = { format: 1, path: resolve(path), exists: existsSync(path), ledger, options: asked };
      const ending = readReport(disk, await cluster.send<string>("dataset", job, route, options.signal));
      if (!ending) throw resultNotSeen(path);
      if (ending.cause !== "gates") {
        throw new HeldoutError(ending.cause, ending.defect.code, ending.defect.message, ending.defect.fix);
      }
      announceVerdicts(ending, options);
      return { name: ending.name, outcomes: ending.outcomes };
    },
    spent: async () => (await openBudget({ ledger })).spent(),
    [Symbol.asyncDispose]: cluster[Symbol.asyncDispose],
  };
}

/** Leaves out what belongs to this machine, and makes the paths absolute. */
function optionsToSend(options: Options): PipelineOptions {
  const { temporal, heartbeatSeconds, workers, python, gpus, weights, sandbox, signal, onEvent, ...rest } = options;
  const { namespace, tls, tlsCaPath, tlsCertPath, tlsKeyPath, tlsServerName, ...sent } = rest;
  return { ...sent, out: factoryOf(options), recipe: sent.recipe && resolve(sent.recipe) };
}

/** A worker's events stay on its machine, so the verdicts are emitted again here. */
function announceVerdicts(
  { name: dataset, outcomes }: DatasetResult,
  options: PipelineOptions & PipelineControl,
): void {
  for (const outcome of outcomes) {
    const task = outcome.id ?? dataset;
    options.onEvent?.(
      outcome.verdict === "verified"
        ? { type: "task-verified", dataset, task, path: join(factoryOf(options), task), warnings: outcome.warnings }
        : { type: "task-rejected", dataset, task, defects: outcome.defects },
    );
  }
}
