// Each provider's own API, through its maker's SDK.
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { runAgent } from "../../runtime/agent/loop.ts";
import { pingModel } from "../../runtime/model/ping.ts";
import { EXAMPLE_MODELS } from "../../runtime/model/providers.ts";
import { askStructured } from "../../runtime/model/structured.ts";
import { API_NAMES, type ApiName, type ChatMessage } from "../../runtime/model/types.ts";
import { askTheWeb } from "../../runtime/model/web-search.ts";
import { errorReply, SIGNATURE, streamOf, type WireRequest } from "../support/provider-server.ts";
import { wiredModel } from "./model-fixture.ts";

const KEY = "sk-the-right-key";
const schema = z.object({ rows: z.int().min(1) });
const tools = [{ name: "sql", description: "Runs SQL", parameters: { type: "object" } }];
const marked: ChatMessage[] = [
  { role: "system", content: "Rules" },
  { role: "user", content: "Task", cached: true },
  { role: "user", content: "Job" },
];

const WIRE = {
  chat: {
    path: "/v1/chat/completions",
    header: "authorization",
    cap: "max_tokens",
    cutOff: "length",
    filtered: "content_filter",
  },
  responses: {
    path: "/v1/responses",
    header: "authorization",
    cap: "max_output_tokens",
    cutOff: "max_output_tokens",
    filtered: "content_filter",
  },
  messages: { path: "/v1/messages", header: "x-api-key", cap: "max_tokens", cutOff: "max_tokens", filtered: "refusal" },
  gemini: {
    path: "/v1/models/small:streamGenerateContent?alt=sse",
    header: "x-goog-api-key",
    cap: "generationConfig.maxOutputTokens",
    cutOff: "MAX_TOKENS",
    filtered: "RECITATION",
  },
};

describe.each(API_NAMES)("%s", (api) => {
  const hi = streamOf(api, { text: "Hi there" });

  test("sends its own key and a cap, and nothing from the SDKs' variables", async () => {
    const variables = `OPENAI_API_KEY OPENAI_ORG_ID ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN GOOGLE_API_KEY GOOGLE_GENAI_API_VERSION`;
    for (const name of variables.split(" ")) vi.stubEnv(name, "planted");
    const elsewhere = await wiredModel([]);
    for (const name of ["OPENAI", "ANTHROPIC", "GOOGLE_GEMINI"]) {
      vi.stubEnv(`${name}_BASE_URL`, elsewhere.server.baseUrl).stubEnv(`${name}_CUSTOM_HEADERS`, "x-a: planted");
    }
    vi.stubEnv("GOOGLE_GENAI_USE_VERTEXAI", "true");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { client, server } = await wiredModel([hi], { api, apiKeyEnv: "KEY" }, { env: { KEY } });
    expect(await pingModel(client)).toMatchObject({ usage: { inputTokens: 10, outputTokens: 5 } });
    const { path, header, cap } = WIRE[api];
    expect(server.requests).toMatchObject([{ path, headers: { [header]: expect.stringContaining(KEY) } }]);
    expect(server.requests[0]?.body).toHaveProperty(cap, 32_768);
    expect(JSON.stringify(server.requests)).not.toContain("planted");
    expect(elsewhere.server.requests).toEqual([]);
  });

  test("tells a whole reply from one that was cut off or filtered", async () => {
    const script = [undefined, WIRE[api].cutOff, WIRE[api].filtered].map((finish) =>
      streamOf(api, { text: "Hi there", finish }),
    );
    const { ask } = await wiredModel(script, { api });
    expect([await ask(), await ask(), await ask()]).toMatchObject([
      { text: "Hi there", finish: "complete" },
      { finish: "cut-off" },
      { finish: "filtered" },
    ]);
  });

  test("stops at a refused key without showing it, and follows no redirect", async () => {
    const elsewhere = await wiredModel([]);
    const moved = { status: 307, headers: { location: elsewhere.server.baseUrl } };
    const { ask } = await wiredModel(
      [errorReply(401, `Bad ${KEY}`), moved],
      { api, apiKeyEnv: "KEY" },
      { env: { KEY } },
    );
    await expect(ask()).rejects.toMatchObject({
      code: "model-key-refused",
      message: expect.stringContaining("Bad [hidden]"),
    });
    await expect(ask()).rejects.toMatchObject({ code: "model-redirected" });
    expect(elsewhere.server.requests).toEqual([]);
  });

  test("notices a connection that has gone silent", async () => {
    const silent = { events: hi.events.slice(0, -1), end: "hang" as const };
    const { ask, events } = await wiredModel([silent, hi], { api }, { idleSeconds: 0.2 });
    expect(await ask()).toMatchObject({ text: "Hi there", usage: { calls: 2, estimated: true } });
    expect(events[1]).toMatchObject({ type: "model-retry", reason: "the connection was silent for 0.2 s" });
  });

  test("asks for a schema", async () => {
    const { model, bodies } = await wiredModel([streamOf(api, { text: '{"rows": 7}' })], { api });
    const outcome = await askStructured(model, { node: "n", role: "r", name: "count", messages: marked, schema });
    expect(outcome).toMatchObject({ ok: true, value: { rows: 7 } });
    const place = {
      chat: "response_format.json_schema.schema",
      responses: "text.format.schema",
      messages: "output_config.format.schema",
      gemini: "generationConfig.responseJsonSchema",
    };
    expect(bodies()[0]).toHaveProperty(`${place[api]}.required`, ["rows"]);
  });

  test("sends signed reasoning back with a result for every call, also after a resume", async () => {
    const calls = [1, 2, 3, 4, 5].map((n) => ({ sql: `SELECT ${n}` }));
    function script({ body }: WireRequest) {
      const sent = JSON.stringify(body);
      if (!sent.includes("SELECT")) return streamOf(api, { calls });
      const whole = sent.includes(SIGNATURE) && sent.match(/RESULT|Not run/g)?.length === calls.length;
      return whole ? streamOf(api, { text: '{"rows": 7}' }) : errorReply(401, `Incomplete: ${sent}`);
    }
    const { model, folder, bodies } = await wiredModel(script, { api });
    const tool = { name: "sql", description: "Runs SQL", argument: "sql", run: async () => "RESULT" };
    const run = () =>
      runAgent(model, { role: "r", system: "Rules", user: "Count", schema }, { node: "n", tools: [tool], steps: 3 });
    expect(await run()).toMatchObject({ ok: true, value: { rows: 7 } });
    await rm(join(folder, (await readdir(folder)).sort()[1] ?? ""));
    expect(await run()).toMatchObject({ ok: true, value: { rows: 7 } });
    expect(bodies()).toHaveLength(3);
    expect(bodies()[2]).toEqual(bodies()[1]);
  });
});

test.each<[ApiName, string, object]>([
  ["responses", "x", { reasoning: { effort: "high" } }],
  ["messages", "x", { output_config: { effort: "high" } }],
  ["gemini", "gemini-3.8-flash", { generationConfig: { thinkingConfig: { thinkingLevel: "HIGH" } } }],
  ["gemini", "gemini-2.5-pro", { generationConfig: { thinkingConfig: { thinkingBudget: 24_576 } } }],
])("%s gives %s reasoning_effort in its own terms", async (api, model, fields) => {
  const { ask, bodies } = await wiredModel([streamOf(api, { text: "Hi" })], {
    api,
    model,
    body: { reasoning_effort: "high" },
  });
  await ask();
  expect(bodies()[0]).toMatchObject(fields);
  expect(bodies()[0]).not.toHaveProperty("reasoning_effort");
});

test.each<[ApiName, object]>([
  [
    "responses",
    { input: [{}, { type: "function_call", call_id: "c" }, { type: "function_call_output", call_id: "c" }] },
  ],
  ["messages", { messages: [{}, { content: [{ type: "tool_use", id: "c" }] }, { content: [{ tool_use_id: "c" }] }] }],
  [
    "gemini",
    {
      contents: [
        {},
        { parts: [{ thoughtSignature: "skip_thought_signature_validator" }] },
        { parts: [{ functionResponse: { name: "sql" } }] },
      ],
    },
  ],
])("%s continues a tool call from a journal that kept no signature", async (api, body) => {
  const { ask, bodies } = await wiredModel([streamOf(api, { text: "Hi" })], { api });
  const messages: ChatMessage[] = [
    { role: "user", content: "Look" },
    { role: "assistant", content: "", toolCalls: [{ id: "c", name: "sql", arguments: "{}" }] },
    { role: "tool", content: "7", toolCallId: "c" },
  ];
  await ask({ messages, tools });
  expect(bodies()[0]).toMatchObject(body);
});

test.each<[ApiName, string, string | undefined]>([
  ["responses", EXAMPLE_MODELS.openai, "input.1.content.0.prompt_cache_breakpoint"],
  ["responses", "openai/gpt-4o", undefined],
  ["messages", EXAMPLE_MODELS.anthropic, "messages.0.content.0.cache_control"],
  ["chat", "openrouter/anthropic/claude-sonnet-5.5", "messages.1.content.0.cache_control"],
  ["chat", "small", undefined],
])("%s marks the repeated opening for %s at %s", async (api, model, place) => {
  const { ask, bodies } = await wiredModel([streamOf(api, { text: "Hi" })], { api, model });
  await ask({ messages: marked });
  if (place) expect(bodies()[0]).toHaveProperty(place);
  else expect(JSON.stringify(bodies())).not.toContain("cache");
});

test("Responses searches the web, and the search is paid for", async () => {
  const content = [
    { type: "output_text", text: "Trees.", annotations: [{ type: "url_citation", url: "https://a.example" }] },
  ];
  const output = [{ type: "web_search_call" }, { type: "message", content }];
  const response = { status: "completed", output, usage: { input_tokens: 1, output_tokens: 1 } };
  const script = [{ events: [{ type: "response.completed", response }] }];
  const { client, folder, bodies } = await wiredModel(script, { api: "responses", model: EXAMPLE_MODELS.openai });
  const found = await askTheWeb(client, {
    prompt: "?",
    key: { node: "n", role: "r", attempt: 0 },
    journalFolder: folder,
  });
  expect(found).toMatchObject({
    answer: "Trees.\n\nSources: https://a.example",
    usage: { costUsd: expect.closeTo(0.01, 3) },
  });
  expect(bodies()[0]).toMatchObject({ tools: [{ type: "web_search" }], store: false });
});

test("OpenRouter's reasoning blocks are joined from their pieces, and go back", async () => {
  const piece = (fields: object) => ({
    choices: [{ delta: { reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] } }],
  });
  const events = [
    piece({ text: "H" }),
    piece({ text: "m" }),
    piece({ signature: "s" }),
    ...streamOf("chat", { calls: [{}] }).events,
  ];
  const { ask, bodies } = await wiredModel([{ events }, streamOf("chat", { text: "Hi" })]);
  const { toolCalls, native } = await ask({ tools });
  await ask({ tools, messages: [{ role: "assistant", content: "", toolCalls, native }] });
  expect(bodies()[1].messages[0].reasoning_details).toEqual([
    { type: "reasoning.text", index: 0, text: "Hm", signature: "s" },
  ]);
});

test("Gemini's calls, which have no ids, are each answered over several steps", async () => {
  const step = (sql: string) => streamOf("gemini", { calls: [{ sql }] });
  const answer = streamOf("gemini", { text: '{"rows": 7}' });
  const { model, bodies } = await wiredModel([step("A"), step("B"), step("C"), answer], { api: "gemini" });
  const tool = { name: "sql", description: "Runs SQL", argument: "sql", run: async (sql: string) => `RESULT ${sql}` };
  const outcome = await runAgent(
    model,
    { role: "r", system: "Rules", user: "Count", schema },
    { node: "n", tools: [tool], steps: 3 },
  );
  expect(outcome.ok).toBe(true);
  expect(JSON.stringify(bodies()[2])).toMatch(/"output":"RESULT A".*"output":"RESULT B"/);
  expect(JSON.stringify(bodies()[3])).toMatch(/RESULT A.*RESULT B.*RESULT C/);
  expect(JSON.stringify(bodies()[3])).not.toContain("functionCall");
});
