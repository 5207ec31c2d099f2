import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { HeldoutError } from "../../runtime/errors.ts";
import { openBudget } from "../../runtime/model/budget.ts";
import { API_NAMES, type ApiName } from "../../runtime/model/types.ts";
import { tempFolder } from "../support/folders.ts";
import { fuzz } from "../support/fuzz.ts";
import { startProviderServer, streamOf, type WireReply, type WireRequest } from "../support/provider-server.ts";
import { clientAt } from "./model-fixture.ts";

const TEXT = "The whole reply.";
const [PROMPT_TOKENS, WRITTEN_TOKENS] = [2, 200];

/** Words that would blame the model, were they read before the status and the codes. */
const message = fc.constantFrom(
  "The maximum context length is 4096 tokens",
  "Flagged by moderation",
  "Please reduce the length of the prompt: too many tokens",
  "Could not finish the message because max_tokens or model output limit was reached",
  "content_filter",
);
const providersCode = fc.constantFrom(
  "rate_limit_exceeded",
  "server_error",
  "overloaded_error",
  "insufficient_quota",
  "invalid_api_key",
);
const providersStatus = fc.oneof(
  fc.constantFrom(301, 401, 402, 403, 404, 408, 409, 429),
  fc.integer({ min: 500, max: 599 }),
);
const wrap = fc.constantFrom<(error: object) => unknown>(
  (error) => ({ error }),
  (error) => [{ error }],
  (error) => error,
  (error) => `<html>${JSON.stringify(error)}</html>`,
);

/** A provider's fault, or with `kept` one part-way through a reply. */
type Fault = WireReply & { kept?: number };

const fault: fc.Arbitrary<Fault> = fc.oneof(
  fc.tuple(providersStatus, message, wrap).map(([status, message, wrap]) => ({ status, body: wrap({ message }) })),
  fc
    .tuple(fc.constantFrom(200, 400, 413, 422), message, providersCode)
    .map(([status, message, code]) => ({ status, body: { error: { message, code } } })),
  fc.record({ body: fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string()) }),
  fc.record({
    kept: fc.nat(20),
    end: fc.constantFrom(undefined, "reset" as const),
    events: fc.oneof(
      fc.constantFrom([], ["data: [DONE]\n\n"], ['data: {"choi'], ["data: {oops}\n\n"]),
      fc.tuple(message, providersCode).map(([message, type]) => [{ type: "error", error: { message, type } }]),
    ),
  }),
);

function capOf({ body }: WireRequest): number {
  return body.max_tokens ?? body.max_output_tokens ?? body.generationConfig.maxOutputTokens;
}

const CUT_OFF: Record<ApiName, string> = {
  chat: "length",
  responses: "max_output_tokens",
  messages: "max_tokens",
  gemini: "MAX_TOKENS",
};

test.each(API_NAMES)("%s: no provider's fault becomes a loss, and nothing billed goes unrecorded", async (api) => {
  let [faults, billed]: [Fault[], number] = [[], 0];
  await using server = await startProviderServer((request) => {
    const output = Math.min(WRITTEN_TOKENS, capOf(request));
    const finish = output < WRITTEN_TOKENS ? CUT_OFF[api] : undefined;
    const { events } = streamOf(api, { text: TEXT, finish, tokens: { input: PROMPT_TOKENS, output } });
    const next = faults.shift();
    if (next && next.kept === undefined) return next;
    const sent = next ? events.slice(0, Math.min(next.kept ?? 0, events.length - 1)) : events;
    // A stream that breaks is billed for the prompt, and for a token for every four characters that it sent.
    const begun = JSON.stringify(sent).includes(TEXT.slice(0, 4));
    billed += next ? (begun ? PROMPT_TOKENS + TEXT.length / 4 : 0) : PROMPT_TOKENS + output;
    return { ...next, events: [...sent, ...(next?.events ?? [])] };
  });
  const outcomes = new Set<string>();

  const property = fc.asyncProperty(
    fc.array(fault, { maxLength: 4 }),
    fc.integer({ min: 0, max: 1500 }),
    async (script, maxTokens) => {
      [faults, billed] = [[...script], 0];
      const ledger = join(await tempFolder(), "ledger.jsonl");
      const budget = await openBudget({ ledger, maxTokens });
      const { ask } = await clientAt(server, { api, maxOutputTokens: 400 }, { budget, maxRetries: 2 });
      for (const result of await Promise.allSettled([ask(), ask()])) {
        if (result.status === "fulfilled") expect(result.value).toMatchObject({ finish: "complete", text: TEXT });
        else expect(result.reason).toBeInstanceOf(HeldoutError);
        outcomes.add(result.status === "fulfilled" ? "reply" : result.reason.kind);
      }
      const { inputTokens, outputTokens } = (await openBudget({ ledger })).spent();
      expect(inputTokens + outputTokens).toBeGreaterThanOrEqual(billed);
      expect(billed).toBeLessThanOrEqual(maxTokens);
    },
  );
  await fc.assert(property, fuzz(50));
  expect([...outcomes]).toEqual(expect.arrayContaining(["reply", "budget", "input"]));
});
