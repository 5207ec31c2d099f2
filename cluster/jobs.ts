import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { localWorkshop, tasksFolder } from "../api/generate.ts";
import type { WorkerOptions } from "../api/worker.ts";
import { contestantOf } from "../arena/contestant-specs.ts";
import { matchEnded, matchName } from "../arena/events.ts";
import { isArena, isFinished, matchFolder, readMatch } from "../arena/folder.ts";
import { playMatch } from "../arena/play/match.ts";
import { type HeldoutError, sharedInputError } from "../runtime/errors.ts";
import type { ModelOptions } from "../runtime/model/choice.ts";
import { shareLedger } from "../runtime/model/shared-ledger.ts";
import { openResources, type Resources } from "../runtime/resources.ts";
import { LEDGER_FILE } from "../runtime/runs/names.ts";
import { disk } from "../runtime/runs/reader.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import { taskVersion } from "../task/hashes.ts";
import { loadTask } from "../task/load.ts";
import { endingOf, writeReport } from "./dataset-report.ts";
import type { DatasetJob, MatchJob } from "./protocol.ts";

export async function playJob(job: MatchJob, executor: Executor, worker: WorkerOptions): Promise<null> {
  const { arena, slot, budget } = job;
  const { signal, onEvent } = worker;
  if (!isArena(disk, arena)) throw notShared(arena);
  // The worker that finished it may have died, or lost the server, before it could say so.
  if (isFinished(readMatch(disk, matchFolder(arena, slot)))) return null;
  const task = existsSync(job.taskPath) ? await loadTask(job.taskPath) : undefined;
  if (!task || (await taskVersion(task)) !== slot.task.version) throw notShared(job.taskPath);

  await using models = await openModels(job.options, worker, join(arena, LEDGER_FILE));
  const fixture = { arena, key: slot, task, budget, contestant: contestantOf(job.spec, models) };
  const name = matchName(slot);
  onEvent?.({ type: "match-started", ...name });
  const outcome = await playMatch(fixture, executor, {
    signal,
    onEvent: (event) => onEvent?.({ type: "match-progress", ...name, event }),
  });
  onEvent?.(matchEnded(name, outcome));
  return null;
}

export async function generateJob(job: DatasetJob, executor: Executor, worker: WorkerOptions): Promise<string> {
  const { path, ledger, options } = job;
  const { signal, onEvent } = worker;
  if (!existsSync(dirname(ledger))) throw notShared(tasksFolder(options));
  if (existsSync(path) !== job.exists) throw notShared(path);

  await using models = await openModels(options, worker, ledger);
  const tools = { executor, connect: models.connect };
  const localOnly = worker.localOnly || options.localOnly;
  const workshop = await localWorkshop(tools, { ...options, localOnly, signal, onEvent });
  onEvent?.({ type: "dataset-started", dataset: path });
  const ending = await endingOf(workshop.run(path), signal);
  const outcomes = ending.cause === "gates" ? ending.outcomes : [];
  const verified = outcomes.filter(({ verdict }) => verdict === "verified").length;
  onEvent?.({ type: "dataset-finished", dataset: path, verified });
  return await writeReport(tasksFolder(options), ending);
}

/** Models with this worker's keys, under the cap that it shares with the other workers. */
async function openModels(
  sent: ModelOptions,
  worker: WorkerOptions,
  ledger: string,
): Promise<Resources & AsyncDisposable> {
  await shareLedger(ledger);
  return openResources({ ...sent, localOnly: worker.localOnly || sent.localOnly, onEvent: worker.onEvent }, ledger);
}

function notShared(path: string): HeldoutError {
  const remedy = "Mount the datasets, the tasks and the output folder at the same paths on every machine.";
  return sharedInputError("folder-not-shared", `${path} is missing, or is not what the command sees there.`, remedy);
}
