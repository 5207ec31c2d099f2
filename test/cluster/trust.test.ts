import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { DatasetJob } from "../../cluster/protocol.ts";
import { keyRoutes, leaveTicket, requireKeyRoute, requireTicket } from "../../cluster/trust.ts";
import type { ModelSpec } from "../../runtime/model/types.ts";
import { tempFolder } from "../support/folders.ts";

describe("a worker's keys", () => {
  const env = {
    OPENAI_API_KEY: "one",
    GEMINI_API_KEY: "two",
    VLLM_KEY: "three",
    CLOUD_SECRET: "four",
    OPENAI_BASE_URL: "https://gateway.invalid/v1",
  };
  const check = (spec: ModelSpec) =>
    requireKeyRoute(spec, keyRoutes(["VLLM_KEY=http://own.invalid:8000/v1"], env), env);

  test.each<ModelSpec>([
    { model: "openai/a" },
    { model: "gemini/a" },
    { model: "a", baseUrl: "https://api.openai.com/v1" },
    { model: "a", baseUrl: "http://own.invalid:8000/other", apiKeyEnv: "VLLM_KEY" },
    { model: "openai/a", baseUrl: "https://keyless.invalid/v1" },
    { model: "vllm/a" },
  ])("may serve %j", (spec) => {
    expect(() => check(spec)).not.toThrow();
  });

  test.each<ModelSpec>([
    { model: "a", baseUrl: "https://other.invalid/v1", apiKeyEnv: "OPENAI_API_KEY" },
    { model: "openai/a", baseUrl: "http://127.0.0.1:9/v1" },
    { model: "openai/a", baseUrl: "http://api.openai.com/v1", apiKeyEnv: "OPENAI_API_KEY" },
    { model: "openai/a", apiKeyEnv: "CLOUD_SECRET" },
    { model: "gemini/a", apiKeyEnv: "OPENAI_API_KEY" },
    { model: "a", baseUrl: "http://own.invalid:8000", apiKeyEnv: "CLOUD_SECRET" },
    { model: "a", baseUrl: "http://own.invalid:8001", apiKeyEnv: "VLLM_KEY" },
    { model: "vllm/a", apiKeyEnv: "VLLM_KEY" },
  ])("are kept from %j", (spec) => {
    expect(() => check(spec)).toThrow(expect.objectContaining({ code: "key-not-allowed" }));
  });

  test("a key given in place of a route is refused, and not quoted", () => {
    expect(() => keyRoutes(["VLLM_KEY=three"], env)).toThrow(
      /^--allow-key takes a variable's name and a server's URL\.$/,
    );
  });
});

test("a worker takes only the very job that was left in the shared folder", async () => {
  const ledger = join(await tempFolder(), "spending.jsonl");
  const job: DatasetJob = { format: 1, path: "/rows.csv", exists: true, ledger, options: { recipe: undefined } };
  const refusal = expect.objectContaining({ code: "folder-not-shared" });
  expect(() => requireTicket(job)).toThrow(refusal);
  await leaveTicket(job);
  expect(() => requireTicket(JSON.parse(JSON.stringify(job)))).not.toThrow();
  expect(() => requireTicket({ ...job, path: "/other.csv" })).toThrow(refusal);
  expect(() => requireTicket({ ...job, options: { baseUrl: "https://other.invalid" } })).toThrow(refusal);
});
