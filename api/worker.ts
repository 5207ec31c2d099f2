import type { ExecutionOptions } from "./options.ts";
import { withTemporal } from "./temporal/sdk.ts";

export interface WorkerOptions extends ExecutionOptions {
  /** Refuse any model host but loopback. */
  localOnly?: boolean;
}

/**
 * Plays the matches that arenas send to the Temporal server at `host:port`, with keys from this process's environment.
 * Once `signal` aborts, it hands back the matches in play, and returns the number that it finished.
 */
export async function worker(temporal: string, options: WorkerOptions = {}): Promise<{ matches: number }> {
  const { serveMatches } = await withTemporal(() => import("./temporal/serve.ts"));
  let matches = 0;
  await serveMatches(temporal, {
    ...options,
    onEvent(event) {
      if (event.type === "match-finished") matches++;
      options.onEvent?.(event);
    },
  });
  return { matches };
}
