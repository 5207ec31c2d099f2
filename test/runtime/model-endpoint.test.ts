import { expect, test } from "vitest";
import { connectModel } from "../../runtime/model/client.ts";
import { resolveEndpoint } from "../../runtime/model/endpoint.ts";

// Nothing here sends a request: settings are resolved and checked before any call.
const env = { OPENAI_API_KEY: "openai-key", DEEPSEEK_API_KEY: "deepseek-key", OPENROUTER_API_KEY: "r", MINE: "mine" };
const CUSTOM = "https://models.example/v1";
const LOCAL = "http://127.0.0.1:9000/v1";

test.each([
  ["openai/gpt-5", "api.openai.com", { name: "gpt-5", capField: "max_completion_tokens", remote: true }],
  ["deepseek/deepseek-chat", "api.deepseek.com", { replyFormat: "json_object", key: { value: "deepseek-key" } }],
  ["openrouter/openai/gpt-5", "openrouter.ai", { name: "openai/gpt-5", reportsCost: true, prices: undefined }],
  ["ollama/qwen3:8b", "127.0.0.1:11434", { capField: "max_tokens", remote: false, prices: { inputUsdPerMillion: 0 } }],
])("%s resolves to its preset", (model, host, settings) => {
  expect(resolveEndpoint({ model }, env)).toMatchObject({ url: { host }, ...settings });
});

test.each([
  ["gpt-oss", "gpt-oss"],
  ["Qwen/Qwen3-8B", "Qwen/Qwen3-8B"],
  ["openai/gpt-5", "gpt-5"],
  ["vllm/openai/gpt-oss-20b", "openai/gpt-oss-20b"],
  ["constructor/x", "constructor/x"],
])("with a base URL, %s is sent there as %s, with no provider's key", (model, name) => {
  const endpoint = resolveEndpoint({ model, baseUrl: CUSTOM }, env);
  expect(endpoint).toMatchObject({ name, url: { href: CUSTOM }, key: undefined, prices: undefined });
});

test.each([
  [{ model: "x", baseUrl: CUSTOM, apiKeyEnv: "MINE" }, "mine"],
  [{ model: "openai/x", baseUrl: LOCAL }, "openai-key"],
  [{ model: "x", baseUrl: LOCAL }, undefined],
  [{ model: "openai/x", baseUrl: "https://api.deepseek.com" }, "deepseek-key"],
  [{ model: "openai/x", baseUrl: "http://api.openai.com/v1" }, undefined],
])("%j gets the key %s", (spec, key) => {
  expect(resolveEndpoint(spec, env).key?.value).toBe(key);
});

test.each([
  [{ model: "openai/gpt-5.5-pro" }, "responses", "https://api.openai.com/v1"],
  [{ model: "openai/x", body: { reasoning_effort: "high" } }, "responses", "https://api.openai.com/v1"],
  [{ model: "anthropic/x" }, "messages", "https://api.anthropic.com/v1"],
  [{ model: "gemini/x" }, "gemini", "https://generativelanguage.googleapis.com/v1beta"],
  [{ model: "gemini/x", api: "chat" as const }, "chat", "https://generativelanguage.googleapis.com/v1beta/openai"],
  [{ model: "gemini/x", body: { seed: 1 } }, "chat", "https://generativelanguage.googleapis.com/v1beta/openai"],
  [{ model: "openai/gpt-4o-search-preview" }, "chat", "https://api.openai.com/v1"],
  [{ model: "openai/x", baseUrl: LOCAL }, "chat", LOCAL],
  [{ model: "x", baseUrl: LOCAL, api: "messages" as const }, "messages", LOCAL],
])("%j speaks %s at %s", (spec, api, href) => {
  expect(resolveEndpoint({ ...spec, apiKeyEnv: "MINE" }, env)).toMatchObject({ api, url: { href } });
});

test("OPENAI_BASE_URL moves openai models, and only those", () => {
  const moved = { ...env, OPENAI_BASE_URL: CUSTOM };
  expect(resolveEndpoint({ model: "openai/x" }, moved)).toMatchObject({
    api: "chat",
    url: { href: CUSTOM },
    key: { value: "openai-key" },
  });
  expect(resolveEndpoint({ model: "deepseek/x" }, moved).url.host).toBe("api.deepseek.com");
});

test.each([`${LOCAL}/`, `${LOCAL}/chat/completions`])("%s is the same base URL", (baseUrl) => {
  expect(resolveEndpoint({ model: "x", baseUrl }, env).url.href).toBe(LOCAL);
});

test.each([
  ["localhost", true],
  ["127.8.0.1", true],
  ["[::1]", true],
  ["127.0.0.1.example", false],
  ["localhost.example", false],
  ["192.0.2.1", false],
])("local-only on %s: allowed is %s", (host, allowed) => {
  const connect = () => connectModel({ model: "x", baseUrl: `http://${host}/v1` }, { env, localOnly: true });
  if (allowed) expect(connect().remote).toBe(false);
  else expect(connect).toThrow(expect.objectContaining({ code: "remote-model" }));
});

test.each([
  [{ model: "gpt-5" }, "unknown-provider"],
  [{ model: "openai/" }, "unknown-provider"],
  [{ model: "anthropic/claude" }, "missing-key"],
  [{ model: "x", baseUrl: LOCAL, apiKeyEnv: "UNSET" }, "missing-key"],
  [{ model: "x", baseUrl: LOCAL, apiKeyEnv: "BROKEN" }, "bad-key"],
  [{ model: "x", baseUrl: "localhost:8000" }, "bad-base-url"],
  [{ model: "x", baseUrl: "https://me:secret@models.example" }, "bad-base-url"],
  [{ model: "x", baseUrl: LOCAL, apiKeyEnv: "sk-secret" }, "bad-model-setting"],
  [{ model: "x", baseUrl: LOCAL, prices: { inputUsdPerMillion: -1, outputUsdPerMillion: 1 } }, "bad-model-setting"],
])("%j is refused as %s, without showing a secret", (spec, code) => {
  expect(() => connectModel(spec, { env: { ...env, BROKEN: "secret\nkey" } })).toThrow(
    expect.objectContaining({ kind: "input", code, message: expect.not.stringContaining("secret") }),
  );
});
