import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { Context } from "@temporalio/activity";
import { matchEnded, matchName } from "../../arena/events.ts";
import { playMatch } from "../../arena/match.ts";
import { readMatch, type Share } from "../../arena/store.ts";
import { HeldoutError, inputError, messageOf } from "../../runtime/errors.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import { taskVersion } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { contestantOf } from "../contestants.ts";
import { openResources } from "../resources.ts";
import type { WorkerOptions } from "../worker.ts";
import type { Activities, MatchJob } from "./protocol.ts";
import { newWorkerLedger } from "./spending.ts";

const HEARTBEAT_MS = 500;

export function activitiesOf(executor: Executor, share: Share, options: WorkerOptions): Activities {
  return {
    describeShare: async () => share,
    async play(job) {
      const context = Context.current();
      const pulse = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      try {
        await playJob(job, executor, { ...options, signal: context.cancellationSignal });
        return null;
      } catch (error) {
        const { contestant, task } = matchName(job.slot);
        options.onEvent?.({ type: "cluster-note", message: `Gave up ${contestant} on ${task}: ${messageOf(error)}` });
        if (context.cancellationSignal.aborted || !isLasting(error)) throw error;
        const { kind, code, message, remedy } = error;
        return { kind, code, message: `On the worker ${hostname()}: ${message}`, remedy };
      } finally {
        clearInterval(pulse);
      }
    },
  };
}

/** A folder stays locked while a worker that was given up for dead still plays in it. */
function isLasting(error: unknown): error is HeldoutError {
  return error instanceof HeldoutError && error.kind !== "interrupted" && error.code !== "run-in-use";
}

async function playJob(job: MatchJob, executor: Executor, options: WorkerOptions): Promise<void> {
  const { arena, slot, budget } = job;
  const { signal, onEvent } = options;
  if (!existsSync(join(arena, "arena.json"))) throw notShared(arena);
  // The worker that finished it may have died, or lost the server, before it could say so.
  if ((await readMatch(arena, slot))?.outcome.status === "finished") return;
  const task = existsSync(job.taskPath) ? await loadTask(job.taskPath) : undefined;
  if (!task || (await taskVersion(task)) !== slot.task.version) throw notShared(job.taskPath);

  const localOnly = options.localOnly || job.localOnly;
  await using resources = await openResources({ localOnly, onEvent }, newWorkerLedger(arena));
  const fixture = { arena, slot, task, budget, contestant: contestantOf(job.spec, resources) };
  const name = matchName(slot);
  onEvent?.({ type: "match-started", ...name });
  const outcome = await playMatch(fixture, executor, {
    signal,
    onEvent: (event) => onEvent?.({ type: "match-progress", ...name, event }),
  });
  onEvent?.(matchEnded(name, outcome));
}

function notShared(path: string): HeldoutError {
  const remedy = "Mount the tasks and the arena's folder at the same paths on every machine.";
  return inputError("folder-not-shared", `${path} is missing, or is not what the arena sees there.`, remedy);
}
