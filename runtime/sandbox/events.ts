import type { PythonEvent } from "../python/events.ts";

export type SandboxEvent =
  | PythonEvent
  /** `reason` says why a better backend could not be had. */
  | { type: "sandbox-ready"; backend: "warm" | "cold" | "unconfined"; reason?: string }
  | { type: "sandbox-restarted"; reason: string };
