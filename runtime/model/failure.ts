import { type HeldoutError, sharedInputError } from "../errors.ts";
import type { Endpoint } from "./endpoint.ts";

/** A request that brought no completion. */
export interface Failure {
  /** Absent if no answer came. For an error sent inside an HTTP 200, the status that the error names. */
  status?: number;
  message: string;
  headers?: Headers;
}

const OVERFLOW =
  /context.(length|size|window)|(prompt|input) is too long|too many (input )?tokens|maximum (model|prompt) length|token count.*exceeds|reduce the length/i;
const FILTERED = /content.(filter|policy|management)|moderation|flagged/i;
const NO_CREDIT = /insufficient.(quota|credit|balance)|credit balance/i;
const BAD_KEY = /api.key.(not.valid|invalid)|(invalid|incorrect).api.key/i;
const NO_MODEL = /model.not.found|(invalid|unknown) model|not a valid model|model.*not exist/i;

const MAX_RETRY_AFTER_SECONDS = 120;

export function describeFailure({ status, message }: Failure): string {
  return status === undefined ? message : `HTTP ${status}: ${message}`;
}

/** The model's limit that a failure stands for, if any. */
export function limitOf({ status, message }: Failure): "prompt-too-long" | "filtered" | undefined {
  if (status === undefined || status === 429) return undefined;
  if (status === 413 || OVERFLOW.test(message)) return "prompt-too-long";
  return status < 500 && FILTERED.test(message) ? "filtered" : undefined;
}

/** The error for a failure that only the user can mend. */
export function fatalError(failure: Failure, { url, name, key }: Endpoint): HeldoutError | undefined {
  const { status = 0, message, headers } = failure;
  const said = `${url.host} answered ${describeFailure(failure)}`;
  if (status >= 300 && status < 400) {
    return sharedInputError(
      "model-redirected",
      `${url.host} redirects to ${headers?.get("location")}, which heldout does not follow.`,
      "If you trust that address, give it as --base-url.",
    );
  }
  if (status === 402 || NO_CREDIT.test(message)) {
    return sharedInputError(
      "model-no-credit",
      said,
      "Add credit with the provider, then repeat the command to continue.",
    );
  }
  if (status === 401 || status === 403 || BAD_KEY.test(message)) {
    const remedy = key
      ? `Check the key in ${key.variable}, and that it may use "${name}".`
      : "No key was sent. Name the variable that holds this server's key with --api-key-env.";
    return sharedInputError("model-key-refused", said, remedy);
  }
  if (status === 404 || status === 405 || (status === 400 && NO_MODEL.test(message))) {
    const remedy = `Check that the server has a model named "${name}" and that its API is at ${url.origin}${url.pathname}; most end in /v1.`;
    return sharedInputError("model-not-found", said, remedy);
  }
  return undefined;
}

export function isTransient({ status, headers }: Failure): boolean {
  const advice = headers?.get("x-should-retry");
  if (advice) return advice === "true";
  return status === undefined || status >= 500 || [408, 409, 429].includes(status);
}

/** What the server asks for, within reason; otherwise a wait that doubles from a second, less some jitter. */
export function retrySeconds({ headers }: Failure, retry: number): number {
  const after = headers?.get("retry-after") ?? "";
  const asked = [
    Number(headers?.get("retry-after-ms") || Number.NaN) / 1000,
    Number(after || Number.NaN),
    (Date.parse(after) - Date.now()) / 1000,
  ].find(Number.isFinite);
  if (asked === undefined) return 2 ** (retry - 1) * (1 - Math.random() / 4);
  return Math.min(Math.max(asked, 0), MAX_RETRY_AFTER_SECONDS);
}
