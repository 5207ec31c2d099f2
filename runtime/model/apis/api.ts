import type { Answer } from "../reply.ts";
import type { ModelRequest } from "../request.ts";

/** An SDK's way out for one request. */
export interface Link {
  baseUrl: string;
  /** Replaces all of the SDK's headers, so that nothing it reads from the environment is sent. */
  fetch: typeof fetch;
  signal: AbortSignal;
}

/** One API, spoken through its maker's SDK. */
export interface Api {
  headers(key: string | undefined): Record<string, string>;
  /** Sends the request once, and fills in `answer` as the reply arrives. It throws if the connection or the stream breaks. */
  send(request: ModelRequest, link: Link, answer: Answer): Promise<void>;
}

/** Given to an SDK as its key, so that it looks for no other. */
export const NO_KEY = "set-in-fetch";

/** Retries and time limits are heldout's, since they must keep to the budget and be shared between workers. */
export function clientOptions({ baseUrl, fetch }: Link) {
  return { baseURL: baseUrl, fetch, apiKey: NO_KEY, maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" as const };
}
