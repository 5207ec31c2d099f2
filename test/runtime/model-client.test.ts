import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { pingModel } from "../../runtime/model/ping.ts";
import type { ChatMessage } from "../../runtime/model/types.ts";
import { type Scripted, startScriptedServer } from "../support/scripted-server.ts";
import { scriptedModel } from "./model-fixture.ts";

const KEY = "sk-planted-marker";
const keyed = [{ apiKeyEnv: "KEY" }, { env: { KEY } }] as const;
const key = { node: "a/../b", role: "designer", attempt: 0 };
const replySchema = { name: "a plan", schema: { type: "object", properties: {}, additionalProperties: false } };
const streamed = { stream: true, stream_options: { include_usage: true } };
const tools = [{ name: "query", description: "Runs SQL", parameters: { type: "object" } }];
const toolLoop: ChatMessage[] = [
  { role: "user", content: "Look" },
  { role: "assistant", content: "", reasoning: "Hm", toolCalls: [{ id: "c", name: "query", arguments: "{}" }] },
  { role: "tool", content: "7 rows", toolCallId: "c" },
];

describe("requests", () => {
  test("carry only what was asked for", async () => {
    vi.stubEnv("OPENAI_API_KEY", KEY).stubEnv("OPENAI_ORG_ID", KEY).stubEnv("OPENAI_CUSTOM_HEADERS", `x-a: ${KEY}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { ask, server, bodies } = await scriptedModel(["Hi"], {}, { env: process.env });
    await ask();
    expect(bodies()).toEqual([
      { model: "small", messages: [{ role: "user", content: "Hello" }], max_tokens: 32_768, ...streamed },
    ]);
    expect(server.requests[0]?.headers).not.toHaveProperty("authorization");
    expect(JSON.stringify(server.requests)).not.toContain(KEY);
  });

  test("carry the key, headers and body fields", async () => {
    const spec = { apiKeyEnv: "KEY", headers: { "X-Team": "ml" }, body: { top_k: 5, max_tokens: 99 }, temperature: 0 };
    const { ask, server } = await scriptedModel(["Hi"], spec, { env: { KEY } });
    await ask();
    expect(server.requests[0]).toMatchObject({
      path: "/v1/chat/completions",
      headers: { authorization: `Bearer ${KEY}`, "x-team": "ml" },
      body: { top_k: 5, max_tokens: 99, temperature: 0 },
    });
  });

  test("always have a user turn, and never two in a row", async () => {
    const { ask, bodies } = await scriptedModel(["Hi"]);
    await ask({ messages: ["A", "B"].map((content) => ({ role: "system", content })) });
    expect(bodies()[0]?.messages).toEqual([{ role: "user", content: "A\n\nB" }]);
  });

  test("are announced once, and a listener that objects stops them", async () => {
    const { ask, events, client } = await scriptedModel(["1", "2"]);
    await Promise.all([ask(), ask()]);
    expect(events[0]).toEqual({
      type: "announce",
      model: "small",
      servedAs: "small",
      host: client.host,
      remote: false,
    });
    expect(events.filter(({ type }) => type === "announce")).toHaveLength(1);

    const onEvent = () => {
      throw new Error("Not there");
    };
    const refused = await scriptedModel([], {}, { onEvent });
    await expect(refused.ask()).rejects.toThrow("Not there");
    expect(refused.server.requests).toEqual([]);
  });

  test("do not follow a redirect", async () => {
    await using elsewhere = await startScriptedServer([]);
    const location = `${elsewhere.baseUrl}/chat/completions`;
    const { ask } = await scriptedModel([{ status: 307, headers: { location } }]);
    await expect(ask()).rejects.toMatchObject({ code: "model-redirected", message: expect.stringContaining(location) });
    expect(elsewhere.requests).toEqual([]);
  });

  test("end with the signal's reason", async () => {
    const controller = new AbortController();
    const { ask, waits } = await scriptedModel(() => {
      controller.abort(new Error("Stop"));
      return { content: "late", delayMs: 60_000 };
    });
    await expect(ask({ signal: controller.signal })).rejects.toThrow("Stop");
    expect(waits).toEqual([]);
  });
});

describe("replies", () => {
  const message = (fields: object) => ({ body: { choices: [{ message: fields }] } });

  test.each<[Scripted, object]>([
    ["<think>```python\nwrong\n```</think>\nright", { text: "right", reasoning: "```python\nwrong\n```" }],
    ["opened by the template\n</think>\n\nright", { text: "right", reasoning: "opened by the template" }],
    ["<think>never closed ```x```", { text: "", finish: "cut-off" }],
    ['x = s.split("</think>")\ny = "<think>"', { text: 'x = s.split("</think>")\ny = "<think>"', finish: "complete" }],
    [
      { content: "right", reasoning: "Hm" },
      { text: "right", reasoning: "Hm" },
    ],
    [message({ content: [{ type: "text", text: "right" }], reasoning: "Hm" }), { text: "right", reasoning: "Hm" }],
    [
      { content: null, finish: "length" },
      { text: "", finish: "cut-off" },
    ],
    [{ content: null, finish: "content_filter" }, { finish: "filtered" }],
    [message({ content: null, refusal: "No." }), { finish: "filtered" }],
    [
      { content: "right", finish: "eos" },
      { finish: "complete", servedModel: "small" },
    ],
    [
      message({ tool_calls: [{ function: { name: "query", arguments: { sql: "x" } } }] }),
      { finish: "complete", toolCalls: [{ id: "call_0", name: "query", arguments: '{"sql":"x"}' }] },
    ],
    [{ status: 400, error: "This model's maximum context length is 4096 tokens." }, { finish: "prompt-too-long" }],
    [{ status: 400, error: "the request exceeds the available context size" }, { finish: "prompt-too-long" }],
    [{ body: { error: { code: 400, message: "prompt is too long: 9 > 8" } } }, { finish: "prompt-too-long" }],
  ])("%j is read as %j", async (scripted, reply) => {
    const { ask } = await scriptedModel([scripted]);
    expect(await ask()).toMatchObject(reply);
  });

  test.each([
    [
      { prompt_tokens: 10, completion_tokens: 5, total_tokens: 40 },
      { inputTokens: 10, outputTokens: 30, costUsd: 70 },
    ],
    [
      { prompt_tokens: 10, completion_tokens: 5, cost: 0.5 },
      { inputTokens: 10, outputTokens: 5, costUsd: 0.5 },
    ],
    [null, { inputTokens: 2, outputTokens: 3, costUsd: 8, estimated: true }],
  ])("usage %j is billed as %j", async (usage, billed) => {
    const prices = { inputUsdPerMillion: 1e6, outputUsdPerMillion: 2e6 };
    const { ask } = await scriptedModel([{ content: "twelve chars", usage }], { prices });
    expect((await ask()).usage).toEqual({ calls: 1, ...billed });
  });

  test("a ping names the model that answered", async () => {
    const { client } = await scriptedModel([
      { body: { model: "other", choices: [{ message: { content: "ready" } }] } },
    ]);
    expect(await pingModel(client)).toMatchObject({ servedModel: "other", usage: { calls: 1, costUsd: null } });
  });
});

describe("failures", () => {
  test.each<Scripted>([
    { status: 429 },
    { status: 503 },
    { status: 500, error: "JSON worker crashed" },
    { drop: true },
    { content: " " },
    { content: "half", finish: "error" },
    { body: { choices: [] } },
    { body: "<html>" },
    { body: { error: { code: 502, message: "upstream" } } },
    { body: { choices: [{ message: { content: "half" }, error: { code: 429, message: "upstream" } }] } },
  ])("%j is retried unchanged", async (failure) => {
    const { ask, events, bodies } = await scriptedModel([failure, "Hi"]);
    expect((await ask({ replySchema })).text).toBe("Hi");
    expect(events.map(({ type }) => type)).toEqual(["announce", "model-retry", "model-reply"]);
    expect(bodies()[1]).toEqual(bodies()[0]);
  });

  test("waits as long as the server asks", async () => {
    const asks = [{ "retry-after": "7" }, { "retry-after-ms": "250" }, { "retry-after": "900" }];
    const { ask, waits } = await scriptedModel([...asks.map((headers) => ({ status: 429, headers })), "Hi"]);
    await ask();
    expect(waits).toEqual([7, 0.25, 900]);
  });

  test("an outage ends after six tries and is not journalled", async () => {
    const { ask, waits } = await scriptedModel([...new Array(6).fill({ content: "" }), "back"]);
    await expect(ask({ key })).rejects.toMatchObject({ kind: "fault", code: "model-unavailable" });
    expect(waits.map((seconds) => Math.ceil(Math.log2(seconds)) + 0)).toEqual([0, 1, 2, 3, 4]);
    expect((await ask({ key })).text).toBe("back");
  });

  test("a request that outlasts its timeout is an outage", async () => {
    const { ask } = await scriptedModel(
      [{ content: "late", delayMs: 60_000 }],
      { timeoutSeconds: 0.05 },
      { maxRetries: 0 },
    );
    await expect(ask()).rejects.toMatchObject({
      code: "model-unavailable",
      message: expect.stringContaining("0.05 s"),
    });
  });

  test.each<[Scripted, string]>([
    [{ status: 401, error: `Incorrect key ${KEY}` }, "model-key-refused"],
    [{ status: 402 }, "model-no-credit"],
    [{ status: 429, body: { error: { message: "Quota", code: "insufficient_quota" } } }, "model-no-credit"],
    [{ body: { error: { code: 402, message: "Pay" } } }, "model-no-credit"],
    [{ status: 404, body: "Not Found" }, "model-not-found"],
    [{ status: 400, error: "Unknown field top_k" }, "model-refused-request"],
  ])("%j stops at once as %s", async (failure, code) => {
    const { ask } = await scriptedModel([failure], { apiKeyEnv: "KEY", body: { top_k: 5 } }, keyed[1]);
    await expect(ask()).rejects.toMatchObject({ kind: "input", code, message: expect.not.stringContaining(KEY) });
  });
});

describe("refused features", () => {
  const refuse = (error: string, status = 400) => ({ status, error });

  test.each(["response_format is unavailable", "Bad request"])("the reply format steps down on: %s", async (error) => {
    const { ask, bodies } = await scriptedModel([refuse(error), refuse(error), "{}", "{}"]);
    await ask({ replySchema });
    await ask({ replySchema });
    expect(bodies().map((body) => body.response_format?.type)).toEqual([
      "json_schema",
      "json_object",
      undefined,
      undefined,
    ]);
    expect(bodies()[0]?.response_format?.json_schema).toMatchObject({ name: "a_plan", strict: true });
  });

  test("a guess that did not help is forgotten", async () => {
    const { ask, bodies } = await scriptedModel([...new Array(5).fill(refuse("Bad")), "{}"]);
    await expect(ask({ replySchema })).rejects.toMatchObject({ code: "model-refused-request" });
    await ask({ replySchema });
    expect(bodies()[5]).toEqual(bodies()[0]);
  });

  test("temperature is dropped and the cap field switched, for good", async () => {
    const script = [
      { status: 400, body: { error: { message: "Only 1 is allowed", param: "temperature" } } },
      refuse("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
      "1",
      "2",
    ];
    const { ask, bodies, events } = await scriptedModel(script, { temperature: 0.2, maxOutputTokens: 900 });
    await ask();
    await ask();
    expect(bodies()[3]).toEqual({
      model: "small",
      messages: expect.anything(),
      max_completion_tokens: 900,
      ...streamed,
    });
    expect(events.filter(({ type }) => type === "model-adapted")).toHaveLength(2);
  });

  test.each([
    ["max_tokens is too large: 8000. This model supports at most 5000.", 5000, 5000],
    ["max_tokens is out of range", 4096, 4096],
    [
      "The maximum context length is 8192. You requested 9000 (1000 in the messages, 8000 in the completion).",
      7192,
      8000,
    ],
  ])("after: %s the cap is %d, and the next call's %d", async (error, lower, next) => {
    const { ask, bodies } = await scriptedModel([refuse(error), "1", "2"], { maxOutputTokens: 8000 });
    await ask();
    await ask();
    expect(bodies().map((body) => body.max_tokens)).toEqual([8000, lower, next]);
  });

  test.each([
    refuse("small does not support tools"),
    refuse("tools param requires --jinja flag", 500),
    refuse("No endpoints found that support tool use", 404),
  ])("a tool loop with its reasoning becomes text on %j", async (refusal) => {
    const { ask, bodies } = await scriptedModel([refusal, "Done"]);
    await ask({ messages: toolLoop, tools });
    expect(bodies()[0]?.messages[1]).toMatchObject({ reasoning_content: "Hm", tool_calls: [{ id: "c" }] });
    expect(bodies()[1]).toEqual({
      model: "small",
      max_tokens: 32_768,
      ...streamed,
      messages: [
        { role: "user", content: "Look" },
        { role: "assistant", content: "Tool call: query({})" },
        { role: "user", content: "Result of the tool call:\n7 rows" },
      ],
    });
  });

  test("a refused system turn joins the user's", async () => {
    const { ask, bodies } = await scriptedModel([refuse("System role not supported"), "Hi"]);
    await ask({
      messages: [
        { role: "system", content: "A" },
        { role: "user", content: "B" },
      ],
    });
    expect(bodies()[1]?.messages).toEqual([{ role: "user", content: "A\n\nB" }]);
  });
});

describe("the journal", () => {
  test("stores a call without its key, and answers it again whatever the prompt", async () => {
    const { ask, folder, events } = await scriptedModel([{ status: 503, error: `Busy, ${KEY}` }, "Hi"], ...keyed);
    const reply = await ask({ key });
    expect(await ask({ key, messages: [{ role: "user", content: "Reworded" }] })).toEqual(reply);
    expect(events.at(-1)).toMatchObject({ type: "model-reply", replayed: true });

    const [file = "", ...others] = await readdir(folder);
    const text = await readFile(join(folder, file), "utf8");
    expect(others).toEqual([]);
    expect(text).not.toContain(KEY);
    expect(JSON.parse(text)).toMatchObject({
      format: 1,
      key,
      request: { messages: [{ content: "Hello" }] },
      reply: { text: "Hi", servedModel: "small", usage: { inputTokens: 2 } },
      seconds: expect.any(Number),
      retries: ["HTTP 503: Busy, [hidden]"],
    });
  });

  test("keeps apart keys that would share a file name", async () => {
    const { ask } = await scriptedModel(["1", "2"]);
    await ask({ key: { ...key, node: "a/b" } });
    expect((await ask({ key: { ...key, node: "a b" } })).text).toBe("2");
  });
});
