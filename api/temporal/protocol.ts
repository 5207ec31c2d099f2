import type { MatchBudget, Share, Slot } from "../../arena/store.ts";
import { type ErrorKind, faultError, type HeldoutError, messageOf } from "../../runtime/errors.ts";
import { sha256 } from "../../runtime/files.ts";
import type { ContestantSpec } from "../contestants.ts";

/** All that Temporal's history holds of a match. Data, scripts and scores travel by the shared file system. */
export interface MatchJob {
  format: 1;
  /** Absolute, and the same on every machine. */
  arena: string;
  taskPath: string;
  slot: Slot;
  spec: ContestantSpec;
  budget: MatchBudget;
  localOnly?: boolean;
}

/** An error that trying again would not mend, so that it ends the arena as it would on one machine. */
export interface Refusal {
  kind: ErrorKind;
  code: string;
  message: string;
  remedy: string;
}

export interface Activities {
  describeShare(): Promise<Share>;
  play(job: MatchJob): Promise<Refusal | null>;
}

export function namespace(): string {
  return process.env.TEMPORAL_NAMESPACE || "default";
}

/** Every worker listens on one of these two. */
export function poolQueue(hasGpu: boolean): string {
  return hasGpu ? "heldout-gpu" : "heldout-cpu";
}

/** Matches go only to workers whose scripts get this very share, so that unequal budgets never meet. */
export function shareQueue({ cores, gpu, weights }: Share): string {
  const rest = sha256(JSON.stringify([gpu?.name, gpu?.memoryMb, weights])).slice(0, 8);
  return `${poolQueue(gpu !== undefined)}-${cores}-core-${rest}`;
}

export function unreachable(address: string, error: unknown): HeldoutError {
  const message = `Cannot reach Temporal at ${address}: ${messageOf(error)}`;
  return faultError("temporal-unreachable", message, "Check the host:port, and that the server is up.", error);
}
