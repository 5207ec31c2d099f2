import { appendFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { openBudget } from "../../runtime/model/budget.ts";
import { askStructured } from "../../runtime/model/structured.ts";
import { tempFolder } from "../support/folders.ts";
import type { ScriptedRequest } from "../support/scripted-server.ts";
import { scriptedModel } from "./model-fixture.ts";

const newLedger = async () => join(await tempFolder(), "ledger.jsonl");
const prices = { inputUsdPerMillion: 1000, outputUsdPerMillion: 1000 };

/** A model that would write 500 tokens, and obeys its cap. */
function wordy({ body }: ScriptedRequest) {
  const tokens = Math.min(500, Number(body.max_tokens));
  const usage = { prompt_tokens: 2, completion_tokens: tokens };
  return { content: "words", usage, finish: tokens < 500 ? "length" : "stop", delayMs: 10 };
}

test.each([
  [{ maxTokens: 1800 }, 600],
  [{ maxCostUsd: 1.8 }, 600],
  [{ maxTokens: 1800 }, undefined],
])("%j holds for twenty calls at once, with an output cap of %s", async (caps, maxOutputTokens) => {
  const budget = await openBudget({ ...caps, ledger: await newLedger() });
  const { ask } = await scriptedModel(wordy, { prices, maxOutputTokens }, { budget });
  const results = await Promise.allSettled(Array.from({ length: 20 }, () => ask()));
  const outcomes = results.map((result) => (result.status === "fulfilled" ? result.value.finish : result.reason.kind));
  expect(outcomes.sort()).toEqual([...new Array(17).fill("budget"), "complete", "complete", "complete"]);
  const { inputTokens, outputTokens, costUsd } = budget.spent();
  expect(inputTokens + outputTokens).toBeLessThanOrEqual(1800);
  expect(costUsd).toBeLessThanOrEqual(1.8 + 1e-9);
});

test("calls that fit together are in flight together", async () => {
  const budget = await openBudget({ maxTokens: 1800, ledger: await newLedger() });
  const { promise: bothArrived, resolve } = Promise.withResolvers<string>();
  let arrived = 0;
  const script = () => {
    if (++arrived === 2) resolve("Hi");
    return bothArrived;
  };
  const { ask } = await scriptedModel(script, { maxOutputTokens: 600 }, { budget });
  expect(await Promise.all([ask(), ask()])).toMatchObject([{ text: "Hi" }, { text: "Hi" }]);
});

test("spending carries over a torn ledger; journalled replies are free, and a higher cap continues", async () => {
  const ledger = await newLedger();
  const first = await scriptedModel(wordy, {}, { budget: await openBudget({ maxTokens: 520, ledger }) });
  const call = (node: string) => ({
    key: { node, role: "r", attempt: 0 },
    messages: [{ role: "user" as const, content: "Hi" }],
  });
  await first.model.complete(call("paid"));
  await appendFile(ledger, '{"format":1,"mod');

  const resumed = await scriptedModel([], {}, { budget: await openBudget({ maxTokens: 520, ledger }) });
  const model = resumed.client.journalled(first.folder);
  expect((await model.complete(call("paid"))).text).toBe("words");
  await expect(model.complete(call("new"))).rejects.toMatchObject({
    kind: "budget",
    message: expect.stringContaining("502 of 520 tokens"),
  });

  const raised = await scriptedModel(wordy, {}, { budget: await openBudget({ maxTokens: 2000, ledger }) });
  await raised.ask();
  expect((await openBudget({ ledger })).spent()).toEqual({
    calls: 2,
    inputTokens: 4,
    outputTokens: 1000,
    costUsd: null,
  });
});

test("malformed and empty replies are charged, and refused requests are not", async () => {
  const budget = await openBudget({ ledger: await newLedger() });
  const usage = { prompt_tokens: 10, completion_tokens: 1 };
  const script = [{ status: 503 }, { content: "", usage }, { content: "prose", usage }, { content: "{}", usage }];
  const { model, bodies } = await scriptedModel(script, {}, { budget });
  const result = await askStructured(model, { node: "n", role: "r", name: "x", messages: [], schema: z.object({}) });
  expect(budget.spent()).toEqual({ calls: 3, inputTokens: 30, outputTokens: 3, costUsd: null });
  expect(result.usage).toEqual(budget.spent());
  expect(bodies()[0]?.max_tokens).toBe(32_768);
});

test("a dollar cap needs prices, or a provider that reports costs", async () => {
  const budget = await openBudget({ maxCostUsd: 1, ledger: await newLedger() });
  await expect(scriptedModel([], {}, { budget })).rejects.toMatchObject({ kind: "input", code: "unknown-prices" });

  const costly = { content: "Hi", usage: { prompt_tokens: 2, completion_tokens: 1, cost: 0.5 } };
  const silent = await scriptedModel(["No cost given"], { model: "openrouter/a/b" }, { budget });
  await expect(silent.ask()).rejects.toMatchObject({ code: "unknown-prices" });
  const { ask } = await scriptedModel([costly, costly], { model: "openrouter/a/b" }, { budget });
  const results = await Promise.allSettled([ask(), ask(), ask(), ask()]);
  expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(2);
});

test("a damaged ledger or a senseless cap is refused", async () => {
  const ledger = await newLedger();
  await expect(openBudget({ ledger, maxTokens: Number.NaN })).rejects.toMatchObject({ code: "bad-cap" });
  await writeFile(ledger, "scribble\n");
  await expect(openBudget({ ledger })).rejects.toThrow("Line 1");
});
