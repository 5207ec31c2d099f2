import { hostname } from "node:os";
import { Context } from "@temporalio/activity";
import type { WorkerOptions } from "../api/worker.ts";
import { matchName } from "../arena/events.ts";
import type { MachineShare } from "../arena/folder.ts";
import { HeldoutError, messageOf } from "../runtime/errors.ts";
import type { Executor } from "../runtime/sandbox/types.ts";
import { generateJob, playJob } from "./jobs.ts";
import type { Activities, Reply } from "./protocol.ts";

const HEARTBEAT_MS = 500;

export function activitiesOf(executor: Executor, share: MachineShare, options: WorkerOptions): Activities {
  /** Works under a heartbeat. Temporal hands out again whatever throws. */
  async function attend<Value>(what: string, work: (options: WorkerOptions) => Promise<Value>): Promise<Reply<Value>> {
    const context = Context.current();
    const pulse = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return { ok: true, value: await work({ ...options, signal: context.cancellationSignal }) };
    } catch (error) {
      options.onEvent?.({ type: "cluster-note", message: `Gave up ${what}: ${messageOf(error)}` });
      if (context.cancellationSignal.aborted || !isLasting(error)) throw error;
      const { kind, code, message, remedy } = error;
      return { ok: false, kind, code, message: `On the worker ${hostname()}: ${message}`, remedy };
    } finally {
      clearInterval(pulse);
    }
  }

  return {
    describeShare: async () => share,
    play(job) {
      const { contestant, task } = matchName(job.slot);
      return attend(`${contestant} on ${task}`, (options) => playJob(job, executor, options));
    },
    generate: (job) => attend(job.path, (options) => generateJob(job, executor, options)),
  };
}

/** A folder stays locked while a worker that was given up for dead still works in it. */
function isLasting(error: unknown): error is HeldoutError {
  return error instanceof HeldoutError && error.kind !== "interrupted" && error.code !== "run-in-use";
}
