import { setTimeout } from "node:timers/promises";
import { faultError } from "../errors.ts";
import type { Budget } from "./budget.ts";
import { type Adaptation, type Dialect, firstDialect, type RequestBody } from "./dialect.ts";
import type { Endpoint } from "./endpoint.ts";
import type { ModelEvent } from "./events.ts";
import { describeFailure, type Failure, isTransient, retrySeconds } from "./failure.ts";
import { recoverFrom } from "./recovery.ts";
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

interface Answered {
  request: RequestBody;
  reply: ChatReply;
  seconds: number;
  retries: string[];
  refusals: string[];
}

type Caller = (call: ChatCall) => Promise<Answered>;

/**
 * Calls an endpoint until it replies: retries temporary failures, drops request features that it rejects, and keeps to
 * the budget.
 */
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
    if (call.webSearch) Object.assign(request, endpoint.webSearch);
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
      const usedAll = reply.finish === "cut-off" && (usage.estimated || usage.outputTokens >= cap);
      if (budget && usedAll && cap < wanted) throw budget.reached();
      return { request, usage, seconds, reply };
    } finally {
      await reservation?.settle(usage);
    }
  }

  async function pause(call: ChatCall, failure: Failure, retry: number): Promise<void> {
    const reason = describeFailure(failure);
    if (retry > maxRetries || !isTransient(failure)) {
      throw faultError(
        "model-unavailable",
        `${model} at ${url.host} gave no reply in ${retry === 1 ? "one try" : `${retry} tries`}: ${reason}`,
        "Check that the server is up, then repeat the command to continue.",
      );
    }
    const waitSeconds = retrySeconds(failure, retry);
    onEvent?.({ type: "model-retry", model, key: call.key, retry, reason, waitSeconds });
    await delay(waitSeconds, call.signal);
  }

  function remember({ change, narrowed, reason }: Adaptation & { reason: string }): void {
    Object.assign(learned, narrowed);
    onEvent?.({ type: "model-adapted", model, change, reason });
  }

  return async (call) => {
    const retries: string[] = [];
    const refusals: string[] = [];
    const adaptations: (Adaptation & { lasting: boolean; reason: string })[] = [];
    let usage = NO_USAGE;
    for (;;) {
      const dialect: Dialect = Object.assign({ ...learned }, ...adaptations.map(({ narrowed }) => narrowed));
      const result = await attempt(call, dialect);
      usage = addUsage(usage, result.usage);
      const record = { request: result.request, seconds: result.seconds, retries, refusals };
      if (result.reply) {
        // Dropped features are remembered only now, since the success shows that they caused the earlier rejections.
        adaptations.filter(({ lasting }) => lasting).forEach(remember);
        return { ...record, reply: { ...result.reply, usage } };
      }
      const reason = describeFailure(result.failure);
      const recovery = recoverFrom(result.failure, dialect, result.request, endpoint, call.webSearch);
      if (recovery.kind === "retry") {
        retries.push(reason);
        await pause(call, result.failure, retries.length);
        continue;
      }
      refusals.push(reason);
      if (recovery.kind === "limit") {
        return { ...record, reply: { text: "", reasoning: "", toolCalls: [], finish: recovery.limit, usage } };
      }
      adaptations.push({ ...recovery, reason });
    }
  };
}
