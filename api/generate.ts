import { withTemporal } from "../cluster/sdk.ts";
import { listDatasets, type SourceOptions } from "../intake/sources/locate.ts";
import { type GenerateResult, generateTasks } from "../pipeline/generate.ts";
import type { PipelineOptions } from "../pipeline/options.ts";
import { checkRequest, ledgerOf, localDatasetRunner } from "../pipeline/runner.ts";
import { openResources } from "../runtime/resources.ts";
import { checkNumbers } from "./check.ts";
import type { ClusterChoice, ExecutionOptions } from "./options.ts";

export type { GenerateResult };

export interface GenerateOptions extends PipelineOptions, SourceOptions, ExecutionOptions, ClusterChoice {
  /** A file that lists further datasets, one a line. */
  from?: string;
}

/**
 * Turns datasets into verified tasks. Repeating a call continues it. With several datasets, one that cannot be read
 * is listed under `rejected`; with one, that is an error.
 */
export async function generate(
  datasets: string | readonly string[],
  options: GenerateOptions = {},
): Promise<GenerateResult> {
  const all = await listDatasets(datasets, options.from);
  checkNumbers(options);
  checkRequest(all, options);
  const ledger = ledgerOf(all, options);
  if (options.temporal !== undefined) {
    const { clusterDatasetRunner } = await withTemporal(() => import("../cluster/dataset-runner.ts"));
    await using runner = await clusterDatasetRunner(options.temporal, options, ledger);
    return await generateTasks(all, runner, options);
  }
  await using resources = await openResources(options, ledger);
  return await generateTasks(all, await localDatasetRunner(options, resources), options);
}
