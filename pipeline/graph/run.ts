import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type ReadOptions, readDataset } from "../../intake/dataset.ts";
import type { Dataset, IntakeOptions } from "../../intake/types.ts";
import { isCompetition } from "../../intake/types.ts";
import { asFullDisk, HeldoutError } from "../../runtime/errors.ts";
import { flushFolder } from "../../runtime/flush.ts";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import { disk } from "../../runtime/runs/reader.ts";
import { openRunFolder } from "../../runtime/runs/run-folder.ts";
import { KINDS } from "../../task/kinds/index.ts";
import {
  checkpointFile,
  draftsFolder,
  findDatasetRun,
  hasVersions,
  intakeFolder,
  recordFactoryPlace,
  removeFailure,
  versionFolder,
  writeFailure,
} from "../factory/folder.ts";
import { setAsideIfTorn } from "../factory/torn-task.ts";
import { type DatasetResult, failureOf, type Outcome, outcomeSchema } from "../outcome.ts";
import { resolveSteering } from "../steering.ts";
import type { StepContext } from "./steps.ts";
import { suspendTracing } from "./tracing.ts";

export type DatasetRunOptions = Omit<StepContext, "dataset" | "folder"> & {
  intake: IntakeOptions;
  localOnly: boolean;
  twins?: boolean;
};

/**
 * Takes one dataset through the pipeline. Its folder is named after its path, settings and content, so repeating a
 * command continues it, and changing any of those starts afresh without disturbing what is there.
 */
export function runDataset(path: string, options: DatasetRunOptions): Promise<DatasetResult> {
  return runInFolder(path, options).catch((error) => Promise.reject(asFullDisk(error) ?? error));
}

async function runInFolder(path: string, options: DatasetRunOptions): Promise<DatasetResult> {
  const { intake, roles, signal, onEvent } = options;
  const authors = [roles.brainstormer, roles.designer, roles.refactor, roles.reviewer, options.engineer];
  const given = {
    dataset: resolve(path),
    intake,
    steering: options.steering,
    ...options.settings,
    authors: authors.map((role) => role?.id ?? null),
    recipe: roles.recipe,
  };
  const { folder: runFolder, settings } = findDatasetRun(options.out, given);
  using _tracing = suspendTracing(options.localOnly);
  await using _lock = await openRunFolder(runFolder, { kind: "generate", settings });
  await recordFactoryPlace(options.out);

  const workFolder = intakeFolder(runFolder);
  await removeFailure(runFolder);
  await removeTree(workFolder);
  await mkdir(workFolder);
  try {
    // LangGraph takes most of a second to load, so it is loaded while DuckDB's threads read the dataset.
    const [dataset] = await Promise.all([
      readAsBegun(path, runFolder, { ...intake, kinds: KINDS, workFolder, signal, onEvent }),
      import("./graph.ts"),
    ]);
    const { name, tables } = dataset;
    const rows = Math.max(...tables.map((table) => table.rows));
    onEvent?.({
      type: "dataset-read",
      dataset: name,
      tables: tables.length,
      rows,
      notes: tables.flatMap((t) => t.notes),
    });
    const outcomes = await runGraph(dataset, versionFolder(runFolder, dataset), options);
    if (!options.twins) return { name, outcomes };
    const { addTwins } = await import("../twins.ts");
    return { name, outcomes: await addTwins(outcomes, { ...options, dataset, workFolder }) };
  } catch (error) {
    // Without this record the viewer could not say why a dataset gave no proposal.
    const isThisDatasetsFailure =
      !signal?.aborted && !asFullDisk(error) && !(error instanceof HeldoutError && error.shared);
    if (isThisDatasetsFailure) await writeFailure(runFolder, failureOf(error)).catch(() => {});
    throw error;
  } finally {
    await removeTree(workFolder);
  }
}

/** Reads the dataset. A run that was begun with a competition's layout ignored continues so, since its recipes name those tables. */
async function readAsBegun(path: string, runFolder: string, options: ReadOptions): Promise<Dataset> {
  const dataset = await readDataset(path, options);
  const isBegun = (reading: Dataset) => existsSync(versionFolder(runFolder, reading));
  if (!isCompetition(dataset.layout) || isBegun(dataset) || !hasVersions(disk, runFolder)) return dataset;
  const workFolder = join(options.workFolder, "without-layout");
  const earlier = await readDataset(path, { ...options, workFolder, ignoreLayout: true, onEvent: undefined }).catch(
    (error) => {
      // Files that cannot be read in that way began no run.
      if (!(error instanceof HeldoutError && error.kind === "input")) throw error;
    },
  );
  return earlier && isBegun(earlier) ? earlier : dataset;
}

async function runGraph(dataset: Dataset, folder: string, options: DatasetRunOptions): Promise<Outcome[]> {
  const [{ pipelineGraph }, { pipelineSteps }, { mergeIdentical }, { SqliteCheckpointer, removeIfTorn }] =
    await Promise.all([
      import("./graph.ts"),
      import("./steps.ts"),
      import("./publish.ts"),
      import("../factory/checkpointer.ts"),
    ]);
  const steps = pipelineSteps({ ...options, dataset, folder, steering: resolveSteering(options.steering, dataset) });
  const { maxRepairs } = options.settings;
  await mkdir(folder, { recursive: true });
  await flushFolder(folder);
  removeIfTorn(checkpointFile(folder));
  using checkpointer = new SqliteCheckpointer(checkpointFile(folder));
  const graph = pipelineGraph(steps, maxRepairs, checkpointer);
  const config = {
    configurable: { thread_id: "dataset" },
    durability: "sync",
    recursionLimit: 2 * maxRepairs + 10,
  } as const;

  async function start(): Promise<Outcome[]> {
    // Passing input again would restart every branch; null continues from the checkpoint.
    const { outcomes } = await graph.invoke((await checkpointer.getTuple(config)) ? null : {}, config);
    // A checkpoint of the first release holds findings without facts, which the schema fills in.
    const merged = mergeIdentical(outcomes.map((one) => outcomeSchema.parse(one)).sort((a, b) => a.order - b.order));
    // A run that ended earlier has no drafts, and another task may since have taken the id that it gave up.
    for (const outcome of existsSync(draftsFolder(folder)) ? merged : []) {
      if (outcome.verdict === "verified" && outcome.proposedAs)
        await rm(join(options.out, outcome.proposedAs), { recursive: true, force: true });
    }
    return merged;
  }
  try {
    let outcomes = await start();
    const tasks = outcomes.flatMap((outcome) => (outcome.verdict === "verified" ? join(options.out, outcome.id) : []));
    for (const task of tasks) await setAsideIfTorn(task);
    if (!tasks.every(existsSync)) {
      // A task was torn, or the user has removed it. The journal still answers the model calls that made it.
      await checkpointer.deleteThread(config.configurable.thread_id);
      outcomes = await start();
    }
    await removeTree(draftsFolder(folder));
    return outcomes;
  } catch (error) {
    await steps.settled();
    throw error instanceof AggregateError ? error.errors[0] : error;
  }
}
