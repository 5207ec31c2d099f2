import { sha256 } from "../files.ts";
import type { Endpoint } from "./endpoint.ts";

export type Delay = (seconds: number, signal?: AbortSignal) => Promise<void>;

/** Workers that were held together leave over this long, so that they do not all meet the limit again. */
const SPREAD_SECONDS = 1;

/**
 * The waits that each account has been asked for, by `performance.now()`. They belong to the process because an account's
 * limit does: a cluster's worker opens a new client for every piece of work.
 */
const PAUSES = new Map<string, Set<{ untilMs: number }>>();

/** Makes all the calls on one key wait when any of them meets a rate limit. */
export function rateLimitOf({ url, key }: Endpoint, delay: Delay) {
  const account = sha256(`${url.origin} ${key?.value}`);
  const pauses = PAUSES.get(account) ?? new Set();
  PAUSES.set(account, pauses);
  return {
    /** Waits, and holds the other calls for as long. They stay held if this one is aborted. */
    async pause(seconds: number, signal?: AbortSignal): Promise<void> {
      const pause = { untilMs: performance.now() + seconds * 1000 };
      pauses.add(pause);
      await delay(seconds, signal);
      pauses.delete(pause);
    },
    /** Waits out every pause, those that begin meanwhile included. */
    async clear(signal?: AbortSignal): Promise<void> {
      for (const pause of pauses) {
        const seconds = (pause.untilMs - performance.now()) / 1000;
        if (seconds > 0) await delay(seconds + Math.random() * Math.min(seconds, SPREAD_SECONDS), signal);
        else pauses.delete(pause);
      }
    },
  };
}
