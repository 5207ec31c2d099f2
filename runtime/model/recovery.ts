import { sharedInputError } from "../errors.ts";
import { type Adaptation, type Dialect, dropBlamed, dropLikeliest, lowerCap, type RequestBody } from "./dialect.ts";
import type { Endpoint } from "./endpoint.ts";
import { describeFailure, type Failure, fatalError, isTransient, limitOf } from "./failure.ts";

type Recovery =
  | { kind: "retry" }
  | { kind: "limit"; limit: "prompt-too-long" | "filtered" }
  /** A change that is not `lasting` is for this call alone. */
  | ({ kind: "adapt"; lasting: boolean } & Adaptation);

/** What to do about a failure. Throws if only the user can mend it. */
export function recoverFrom(
  failure: Failure,
  dialect: Dialect,
  request: RequestBody,
  endpoint: Endpoint,
  searching = false,
): Recovery {
  const { status = 0, message } = failure;
  const limit = limitOf(failure);
  const fatal = fatalError(failure, endpoint);
  // llama.cpp refuses features with a 500, and OpenRouter with a 404.
  const refusal = [404, 500, 501].includes(status)
    ? /support|requires|must|grammar|failed to parse/i.test(message)
    : !fatal && (status === 400 || status === 422);

  const lowered = refusal && lowerCap(dialect, request, message);
  // The room that a context leaves for a reply differs from one prompt to the next.
  if (lowered) return { kind: "adapt", lasting: !limit, ...lowered };
  if (limit) return { kind: "limit", limit };
  const blamed = refusal && dropBlamed(dialect, request, message);
  if (blamed) return { kind: "adapt", lasting: true, ...blamed };
  // Most of a provider's models cannot search, and each server says so in its own way.
  if (searching && refusal) return { kind: "limit", limit: "filtered" };
  if (fatal) throw fatal;
  if (status === 0 || status >= 500 || isTransient(failure)) return { kind: "retry" };
  const guessed = dropLikeliest(dialect, request);
  if (guessed) return { kind: "adapt", lasting: true, ...guessed };
  throw sharedInputError(
    "model-refused-request",
    `${endpoint.url.host} answered ${describeFailure(failure)}`,
    "Check the model's name and the parameters given for it.",
  );
}
