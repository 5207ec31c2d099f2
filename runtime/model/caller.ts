import { setTimeout } from "node:timers/promises";
import { faultError, inputError } from "../errors.ts";
import type { Budget } from "./budget.ts";
import { type Dialect, dropBlamed, dropLikeliest, firstDialect, lowerCap, type RequestBody } from "./dialect.ts";
import type { Endpoint } from "./endpoint.ts";
import type { ModelEvent } from "./events.ts";
import { describeFailure, type Failure, fatalError, isTransient, limitOf, retrySeconds } from "./failure.ts";
import type { JournalEntry } from "./journal.ts";
import { readReply, readUsage } from "./reply.ts";
import { promptText, requestBody } from "./request.ts";
import type { Transport } from "./transport.ts";
import type { ChatCall, ChatReply, ModelSpec, Usage } from "./types.ts";
import { addUsage, generousTokens, NO_USAGE } from "./usage.ts";

const MAX_RETRIES = 5;

/** A budget can only be kept if replies have a limit, so under one they get this unless the user set another. */
const BUDGETED_OUTPUT_TOKENS = 32_768;

export interface CallerOptions {
  budget?: Budget;
  onEvent?: (event: ModelEvent) => void;
  maxRetries?: number;
  /** Waits before a retry. */
  delay?: (seconds: number, signal?: AbortSignal) => Promise<void>;
}

type Attempt = { request: RequestBody; usage: Usage; seconds: number } & (
  | { reply: ChatReply }
  | { reply?: undefined; failure: Failure }
);

export type Caller = (call: ChatCall) => Promise<Pick<JournalEntry, "reply" | "seconds" | "retries"> & Attempt>;

/** Gets a reply out of an endpoint: retries what may pass, does without what is refused, and keeps to the budget. */
export function openCaller(spec: ModelSpec, endpoint: Endpoint, send: Transport, options: CallerOptions): Caller {
  const { budget, onEvent, maxRetries = MAX_RETRIES } = options;
  const delay = options.delay ?? ((seconds, signal) => setTimeout(seconds * 1000, undefined, { signal }));
  const capped = budget?.maxTokens !== undefined || budget?.maxCostUsd !== undefined;
  const outputTokens = spec.maxOutputTokens ?? (capped ? BUDGETED_OUTPUT_TOKENS : Infinity);
  const { prices, url } = endpoint;
  const model = spec.model;
  const learned = firstDialect(endpoint);

  async function attempt(call: ChatCall, dialect: Dialect): Promise<Attempt> {
    const request = requestBody(call, endpoint.name, spec, dialect);
    const prompt = promptText(request);
    const wanted = Math.min(outputTokens, dialect.outputTokens);
    const claim = { model, inputTokens: generousTokens(prompt), outputTokens: wanted, prices };
    const reservation = await budget?.reserve(capped ? claim : { ...claim, outputTokens: 0 }, call.signal);
    const cap = capped && reservation ? reservation.outputTokens : wanted;
    const [capField] = dialect.capFields;
    if (capField && Number.isFinite(cap)) request[capField] = cap;
    let usage = NO_USAGE;
    try {
      const started = performance.now();
      const exchange = await send(request, call.signal);
      const seconds = (performance.now() - started) / 1000;
      if (!exchange.ok) return { request, usage, seconds, failure: exchange.failure };
      usage = readUsage(exchange.completion, prompt, prices);
      const reply = readReply(exchange.completion, usage);
      if (!reply) return { request, usage, seconds, failure: { message: "an empty or abandoned reply" } };
      // A reply that the budget cut short is not the model's failure, and must not be journalled as one.
      if (budget && reply.finish === "cut-off" && cap < wanted && usage.outputTokens >= cap) throw budget.reached();
      return { request, usage, seconds, reply };
    } finally {
      await reservation?.settle(usage);
    }
  }

  return async (call) => {
    const retries: string[] = [];
    const refusals: { change: string; reason: string }[] = [];
    const narrowed: Partial<Dialect> = {};
    let usage = NO_USAGE;
    for (;;) {
      const dialect = { ...learned, ...narrowed };
      const result = await attempt(call, dialect);
      usage = addUsage(usage, result.usage);
      if (result.reply) {
        // Only an answer shows that the features given up were the cause.
        Object.assign(learned, narrowed);
        for (const refusal of refusals) onEvent?.({ type: "model-adapted", model, ...refusal });
        return { ...result, reply: { ...result.reply, usage }, retries };
      }
      const { failure, request } = result;
      const reason = describeFailure(failure);
      const step = nextStep(failure, dialect, request, endpoint);
      if (step.kind === "limit") {
        return { ...result, reply: { text: "", reasoning: "", toolCalls: [], finish: step.limit, usage }, retries };
      }
      if (step.kind === "adapt") {
        Object.assign(narrowed, step.narrowed);
        refusals.push({ change: step.change, reason });
        continue;
      }
      if (retries.length >= maxRetries || !isTransient(failure)) {
        throw faultError(
          "model-unavailable",
          `${model} at ${url.host} failed ${retries.length === 0 ? "with" : `${retries.length + 1} times, last with`} ${reason}`,
          "Check that the server is up, then repeat the command to continue.",
        );
      }
      const retry = retries.push(reason);
      const waitSeconds = retrySeconds(failure, retry);
      onEvent?.({ type: "model-retry", model, key: call.key, retry, reason, waitSeconds });
      await delay(waitSeconds, call.signal);
    }
  };
}

type Step =
  | { kind: "retry" }
  | { kind: "limit"; limit: "prompt-too-long" | "filtered" }
  | { kind: "adapt"; change: string; narrowed: Partial<Dialect> };

/** What to do about a failure. Throws if only the user can mend it. */
function nextStep(failure: Failure, dialect: Dialect, request: RequestBody, endpoint: Endpoint): Step {
  const { status = 0, message } = failure;
  // llama.cpp refuses features with a 500, and OpenRouter with a 404.
  const mayBeRefusal = [400, 422, 500, 501].includes(status) || (status === 404 && /support/i.test(message));
  const lowered = mayBeRefusal && lowerCap(dialect, request, message);
  if (lowered) return { kind: "adapt", ...lowered };
  const limit = limitOf(failure);
  if (limit) return { kind: "limit", limit };
  const fatal = fatalError(failure, endpoint);
  const blamed = mayBeRefusal && (!fatal || status === 404) && dropBlamed(dialect, request, message);
  if (blamed) return { kind: "adapt", ...blamed };
  if (fatal) throw fatal;
  if (status === 0 || status >= 500 || isTransient(failure)) return { kind: "retry" };
  const guessed = dropLikeliest(dialect, request);
  if (guessed) return { kind: "adapt", ...guessed };
  throw inputError(
    "model-refused-request",
    `${endpoint.url.host} answered ${describeFailure(failure)}`,
    "Check the model's name and the parameters given for it.",
  );
}
