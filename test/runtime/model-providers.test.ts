// What providers are reported to do, each in the words and shapes of its reports.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openBudget } from "../../runtime/model/budget.ts";
import { resolveEndpoint } from "../../runtime/model/endpoint.ts";
import { listingOf } from "../../runtime/model/prices.ts";
import { EXAMPLE_MODELS, PROVIDERS } from "../../runtime/model/providers.ts";
import type { ApiName, ChatMessage } from "../../runtime/model/types.ts";
import { tempFolder } from "../support/folders.ts";
import { errorReply, streamOf, type WireReply, type WireRequest } from "../support/provider-server.ts";
import { clientAt, wiredModel } from "./model-fixture.ts";

const hi = streamOf("chat", { text: "Hi" });
const budgetOf = async (caps: { maxCostUsd?: number; maxTokens?: number }) =>
  openBudget({ ...caps, ledger: join(await tempFolder(), "ledger.jsonl") });
const completion = (usage: object, fields: object = {}) => ({
  body: { choices: [{ message: { content: "Hi" } }], usage, ...fields },
});

describe("models", () => {
  test("the README and the manual name only the examples, which the price list knows", () => {
    const root = join(import.meta.dirname, "../..");
    const pages = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
    const text = ["README.md", ...pages.map((name) => `docs/${name}`)]
      .map((file) => readFileSync(join(root, file), "utf8"))
      .join("\n");
    const hosted = [...PROVIDERS].filter(([, { keyEnv }]) => keyEnv).map(([name]) => name);
    const named = text.match(new RegExp(`(?<=(model:? |=))(${hosted.join("|")})/[\\w./-]*\\w`, "g"));
    expect(new Set(named)).toEqual(new Set(Object.values(EXAMPLE_MODELS)));
    for (const model of Object.values(EXAMPLE_MODELS)) {
      const endpoint = resolveEndpoint({ model, apiKeyEnv: "KEY" }, { KEY: "unused" });
      expect(listingOf(endpoint)?.contextTokens).toBeGreaterThan(100_000);
    }
  });

  test.each([EXAMPLE_MODELS.openai, "openai/gpt-5.5-pro"])(
    "%s keeps its tools, which chat completions refuse",
    async (model) => {
      const { api } = resolveEndpoint({ model }, { OPENAI_API_KEY: "unused" });
      const script = ({ path }: WireRequest) =>
        path === "/v1/responses"
          ? streamOf("responses", { calls: [{}] })
          : errorReply(400, "Function tools with reasoning_effort are not supported.");
      const { ask, bodies } = await wiredModel(script, { model, api });
      const reply = await ask({ tools: [{ name: "sql", description: "", parameters: {} }] });
      expect(reply.toolCalls).toEqual([{ id: "id0", name: "sql", arguments: "{}" }]);
      expect(bodies()).toHaveLength(1);
    },
  );
});

describe("caps", () => {
  test("Groq does not stop at its default of 2,048 tokens", async () => {
    const script = ({ body }: WireRequest) =>
      streamOf("chat", { text: "Hi", finish: (body.max_tokens ?? 2048) > 5000 ? "stop" : "length" });
    const { ask } = await wiredModel(script, { model: "groq/openai/gpt-oss-120b" });
    expect((await ask()).finish).toBe("complete");
  });

  test("the cap leaves room for the prompt in a listed context", async () => {
    const { ask, bodies } = await wiredModel([hi], { model: "openai/gpt-4" });
    await ask();
    expect(bodies()[0].max_completion_tokens).toBe(8190);
  });

  test.each([
    "'max_tokens' is too large: 32768. This model's maximum context length is 8192 tokens and your request has 1000 input tokens (32768 > 8192 - 1000).",
    "Requested token count exceeds the model's maximum context length of 8192 tokens. You requested a total of 33768 tokens: 1000 tokens from the input messages and 32768 tokens for the completion.",
    "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: 1000 `inputs` tokens and 32768 `max_new_tokens`",
  ])("a cap that crowds the context gets all the room there is: %s", async (message) => {
    const { ask, bodies } = await wiredModel([errorReply(400, message), hi]);
    expect((await ask()).finish).toBe("complete");
    expect(bodies()[1].max_tokens).toBe(7192);
  });

  test("OpenAI's 400 for a spent cap is a cut-off, and is paid for", async () => {
    const spent = errorReply(
      400,
      "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.",
      { type: "invalid_request_error" },
    );
    const { ask } = await wiredModel([spent], { maxOutputTokens: 300 });
    expect(await ask()).toMatchObject({ finish: "cut-off", usage: { outputTokens: 300 } });
    const short = await wiredModel([spent], {}, { budget: await budgetOf({ maxTokens: 300 }) });
    await expect(short.ask()).rejects.toMatchObject({ code: "budget-reached" });
  });

  const perMinute = (status: number, requested: number) =>
    errorReply(
      status,
      `Request too large for model \`m\` in organization \`o\` on tokens per minute (TPM): Limit 6000, Requested ${requested}, please reduce your message size and try again.`,
      { type: "tokens", code: "rate_limit_exceeded" },
    );
  const credit = (tokens: number) =>
    errorReply(
      402,
      `This request requires more credits, or fewer max_tokens. You requested up to 32768 tokens, but can only afford ${tokens}.`,
      { code: 402 },
    );

  test.each([
    ["Groq's tokens a minute", perMinute(413, 33_768), perMinute(413, 40_000), "model-allowance-too-low"],
    ["OpenAI's tokens a minute", perMinute(429, 33_768), perMinute(429, 40_000), "model-allowance-too-low"],
    ["OpenRouter's credit", credit(5000), credit(222), "model-no-credit"],
  ])("%s can lower the cap, but never count against the model", async (_name, tight, hopeless, code) => {
    const cutOff = streamOf("chat", { text: "H", finish: "length" });
    const { ask, bodies, waits } = await wiredModel([tight, hi, tight, cutOff, hopeless]);
    expect((await ask()).finish).toBe("complete");
    await expect(ask()).rejects.toMatchObject({ code });
    await expect(ask()).rejects.toMatchObject({ code });
    expect(bodies().map((body) => body.max_tokens)).toEqual([32_768, 5000, 32_768, 5000, 32_768]);
    expect(waits).toEqual([]);
  });
});

describe("whose fault", () => {
  const inStream = (error: object) => ({
    events: [{ type: "response.failed", response: { status: "failed", output: [], error } }],
  });

  test.each<[ApiName, WireReply, string]>([
    [
      "chat",
      errorReply(403, "Your input was flagged", { code: 403, metadata: { reasons: ["x"], flagged_input: "…" } }),
      "filtered",
    ],
    ["chat", errorReply(403, "Your account has been flagged"), "model-key-refused"],
    ["chat", errorReply(400, "This organization has been flagged"), "model-key-refused"],
    ["chat", { status: 422, body: { detail: [{ msg: "Invalid", input: "context length" }] } }, "model-refused-request"],
    ["chat", errorReply(400, "Invalid prompt: your prompt was flagged", { code: "invalid_prompt" }), "filtered"],
    ["chat", errorReply(503, "No provider with this context length is up"), "model-unavailable"],
    ["chat", { status: 413, body: "<h1>Request Entity Too Large</h1>" }, "model-refused-request"],
    ["chat", { status: 524, body: "<h1>A timeout occurred</h1>" }, "model-unavailable"],
    ["chat", { body: { choices: [{ finish_reason: "content_filter: PROHIBITED_CONTENT" }] } }, "filtered"],
    ["chat", streamOf("chat", { text: "Half", finish: "RECITATION" }), "filtered"],
    ["chat", streamOf("chat", { finish: "BLOCKLIST" }), "filtered"],
    ["chat", streamOf("chat", { text: "Half", finish: "SPII" }), "filtered"],
    ["chat", streamOf("chat", { text: "Half", finish: "network_error" }), "model-unavailable"],
    ["responses", inStream({ code: "context_length_exceeded", message: "Too much" }), "prompt-too-long"],
    ["responses", inStream({ code: "server_error", message: "The context window broke" }), "model-unavailable"],
    ["responses", { events: [{ type: "error", code: "insufficient_quota", message: "Pay" }] }, "model-no-credit"],
    [
      "messages",
      errorReply(400, "prompt is too long: 9 tokens > 8 maximum", { type: "invalid_request_error" }),
      "prompt-too-long",
    ],
    [
      "messages",
      errorReply(400, "Your credit balance is too low", { type: "invalid_request_error" }),
      "model-no-credit",
    ],
    [
      "messages",
      { events: [{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }] },
      "model-unavailable",
    ],
    ["gemini", { events: [{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }] }, "filtered"],
    ["gemini", streamOf("gemini", { text: "Half", finish: "OTHER" }), "model-unavailable"],
    [
      "gemini",
      errorReply(400, "Expired", { code: 400, details: [{ reason: "API_KEY_INVALID" }] }),
      "model-key-refused",
    ],
    [
      "gemini",
      errorReply(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
      "prompt-too-long",
    ],
  ])("%s: %j ends as %s", async (api, reply, outcome) => {
    const { ask } = await wiredModel(() => reply, { api }, { maxRetries: 1 });
    expect(
      await ask().then(
        ({ finish }) => finish,
        ({ code }) => code,
      ),
    ).toBe(outcome);
  });

  test("a tool call that Gemini cannot parse is asked for again in text", async () => {
    const script = [streamOf("gemini", { finish: "MALFORMED_FUNCTION_CALL" }), streamOf("gemini", { text: "Hi" })];
    const { ask, bodies } = await wiredModel(script, { api: "gemini" });
    await ask({ tools: [{ name: "sql", description: "", parameters: {} }] });
    expect(bodies().map((body) => "tools" in body)).toEqual([true, false]);
  });
});

describe("rate limits", () => {
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "46s" }];
  const error = { code: 429, message: "You exceeded your current quota", status: "RESOURCE_EXHAUSTED", details };

  test.each<[ApiName, unknown]>([
    ["gemini", { error }],
    ["chat", [{ error }]],
  ])("Gemini's wait is read from the body, over %s", async (api, body) => {
    const { ask, waits } = await wiredModel([{ status: 429, body }, streamOf(api, { text: "Hi" })], { api });
    await ask();
    expect(waits).toEqual([46]);
  });

  test("waits that nobody names outlast a window of a minute", async () => {
    const { ask, waits } = await wiredModel(() => errorReply(429, "Slow down"));
    await expect(ask()).rejects.toMatchObject({ code: "model-unavailable" });
    expect(waits.reduce((sum, seconds) => sum + seconds)).toBeGreaterThan(180);
  });

  test("hold every client of that key, and no other", async () => {
    const limited = { ...errorReply(429, "Slow down"), headers: { "retry-after": "30" } };
    const [paused, resume] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    function delay() {
      paused.resolve();
      return resume.promise;
    }
    const env = { A: "key-a", B: "key-b" };
    const { ask, server } = await wiredModel([limited, hi, hi, hi], { apiKeyEnv: "A" }, { env, delay });
    const first = ask();
    await paused.promise;
    const [same, other] = [
      await clientAt(server, { apiKeyEnv: "A" }, { env }),
      await clientAt(server, { apiKeyEnv: "B" }, { env }),
    ];
    await Promise.all([same.ask(), other.ask()]);
    resume.resolve();
    await first;
    expect([same.waits, other.waits]).toEqual([[expect.closeTo(30, -1)], []]);
  });

  test("and outages are reported as lost time", async () => {
    const limited = { ...errorReply(429, "Slow down"), headers: { "retry-after-ms": "100" } };
    const { client, folder } = await wiredModel([limited, hi], {}, { delay: undefined });
    const lost: number[] = [];
    await client
      .journalled(folder, (seconds) => lost.push(seconds))
      .complete({ key: { node: "n", role: "r", attempt: 0 }, messages: [] });
    expect(Math.max(...lost)).toBeGreaterThan(0.09);
  });
});

describe("streams", () => {
  test("Anthropic is streamed to, so its SDK allows a long reply", async () => {
    const { ask, bodies } = await wiredModel([streamOf("messages", { text: "Hi" })], {
      api: "messages",
      model: EXAMPLE_MODELS.anthropic,
    });
    await ask();
    expect(bodies()).toMatchObject([{ stream: true, max_tokens: 64_000 }]);
  });

  test.each([
    [
      "stream_options",
      { status: 422, body: { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] } },
    ],
    ["stream", errorReply(400, "Your organization must be verified", { param: "stream" })],
    ["stream", errorReply(400, "Bad request")],
  ])("a server that refuses %s is asked without it from then on", async (field, refusal) => {
    const { ask, bodies } = await wiredModel(({ body }) => (field in body ? refusal : completion({})));
    expect([await ask(), await ask()]).toMatchObject([{ text: "Hi" }, { text: "Hi" }]);
    expect(bodies()).toHaveLength(3);
  });

  test("a stream is read under any content type", async () => {
    const { ask } = await wiredModel([{ ...hi, headers: { "content-type": "text/plain" } }]);
    expect((await ask()).text).toBe("Hi");
  });

  test("an interrupted call is recorded, and one that reached no server is not", async () => {
    const budget = await budgetOf({});
    const { ask, server } = await wiredModel([{ events: hi.events.slice(0, 1), end: "hang" }], {}, { budget });
    await expect(ask({ signal: AbortSignal.timeout(300) })).rejects.toMatchObject({ name: "TimeoutError" });
    const spent = budget.spent();
    expect(spent).toMatchObject({ calls: 1, estimated: true });
    await server[Symbol.asyncDispose]();
    await expect(ask()).rejects.toMatchObject({ code: "model-unavailable" });
    expect(budget.spent()).toEqual(spent);
  });
});

describe("Ollama", () => {
  /** Counts a token for every word and line, and keeps as many as fit. */
  const ollama = ({ body }: WireRequest) => {
    const prompt_tokens = Math.min(4096, body.messages[0].content.split(/\s/).length);
    return completion({ prompt_tokens, completion_tokens: 1 }, { system_fingerprint: "fp_ollama" });
  };

  test.each([
    [3100, "complete", 1],
    [2047, "complete", 2],
    [4200, "prompt-truncated", 2],
    [8000, "prompt-truncated", 1],
  ])("a prompt of %d tokens ends as %s after %d requests, all paid for", async (words, outcome, calls) => {
    const budget = await budgetOf({});
    const { ask, folder } = await wiredModel(ollama, {}, { budget });
    const messages: ChatMessage[] = [{ role: "user", content: "word ".repeat(words) }];
    expect(
      await ask({ messages }).then(
        ({ finish }) => finish,
        ({ code }) => code,
      ),
    ).toBe(outcome);
    expect(budget.spent().calls).toBe(calls);
    expect(readdirSync(folder)).toHaveLength(outcome === "complete" ? 1 : 0);
  });
});

describe("cost", () => {
  test.each([
    [{ cost: 0.05, is_byok: true, cost_details: { upstream_inference_cost: 1 } }, 1.05],
    [{ cost: 1, is_byok: false, cost_details: { upstream_inference_cost: 1 } }, 1],
    [{ cost: 0.05, is_byok: true }, 3.05],
    [{ cost: 0 }, 3],
  ])("OpenRouter's %j costs $%d", async (usage, costUsd) => {
    const prices = { inputUsdPerMillion: 1e6, outputUsdPerMillion: 1e6 };
    const { ask } = await wiredModel([completion({ prompt_tokens: 2, completion_tokens: 1, ...usage })], {
      model: "openrouter/a/b",
      prices,
    });
    expect((await ask()).usage.costUsd).toBeCloseTo(costUsd);
  });

  const tokens = { input: 100_000, output: 1000, cacheRead: 80_000, cacheWrite: 10_000 };
  const given = { inputUsdPerMillion: 20, outputUsdPerMillion: 100 };

  // Listed at $2 for input, $0.10 to read the cache, $2.50 to write it and $10 for output; Gemini at $2, $0.20 and $12.
  test.each<[ApiName, string, object | undefined, number]>([
    ["responses", "openai/gpt-6.1-sol", undefined, 0.02 + 0.008 + 0.025 + 0.01],
    ["messages", "anthropic/claude-sonnet-5-5", undefined, 0.063],
    ["gemini", "gemini/gemini-3-pro-preview", undefined, 0.04 + 0.016 + 0.012],
    ["messages", "anthropic/claude-sonnet-5-5", given, 0.63],
    ["chat", "unlisted", { ...given, cachedInputUsdPerMillion: 1 }, 0.4 + 0.08 + 0.1],
  ])(
    "over %s, %s with prices %j pays less for cached input, under a dollar cap",
    async (api, model, prices, costUsd) => {
      const budget = await budgetOf({ maxCostUsd: 10 });
      const { ask } = await wiredModel(
        [streamOf(api, { text: "Hi", tokens })],
        { api, model, prices: prices as typeof given },
        { budget },
      );
      await ask();
      expect(budget.spent()).toEqual({
        calls: 1,
        inputTokens: 100_000,
        outputTokens: 1000,
        cachedTokens: 80_000,
        costUsd: expect.closeTo(costUsd, 6),
      });
    },
  );
});
