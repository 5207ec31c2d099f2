// Temporal bundles this file and runs it without Node, so it may import only types from the rest of heldout.
import { proxyActivities } from "@temporalio/workflow";
import type { Share } from "../../arena/store.ts";
import type { Activities, MatchJob, Refusal } from "./protocol.ts";

export function share(): Promise<Share> {
  return proxyActivities<Activities>({ startToCloseTimeout: "10 seconds" }).describeShare();
}

/** A match whose worker falls silent goes to another, which resumes from the match's folder. */
export function match(job: MatchJob, taskQueue: string, heartbeatSeconds: number): Promise<Refusal | null> {
  return proxyActivities<Activities>({
    taskQueue,
    heartbeatTimeout: heartbeatSeconds * 1000,
    startToCloseTimeout: "30 days",
    retry: { maximumInterval: "1 minute", maximumAttempts: 20 },
  }).play(job);
}
