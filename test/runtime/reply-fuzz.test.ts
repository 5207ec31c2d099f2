import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { pieceReader } from "../../runtime/model/apis/chat.ts";
import { emptyAnswer, readReply, readUsage } from "../../runtime/model/reply.ts";
import { parseStructured } from "../../runtime/model/structured.ts";
import { fuzz } from "../support/fuzz.ts";

const anything = fc.jsonValue({ maxDepth: 1 });

/** An object in which any field may be missing, or hold something of another type. */
function damaged(fields: Record<string, fc.Arbitrary<unknown>>) {
  const mixed = Object.entries(fields).map(([name, usual]) => [name, fc.oneof(usual, usual, usual, anything)]);
  return fc.record(Object.fromEntries(mixed), { requiredKeys: [] });
}

test("whatever a server sends, the bill is a real amount and a complete reply has its words", async () => {
  const tokens = fc.integer({ min: -5, max: 5000 });
  const call = damaged({ id: fc.string(), function: damaged({ name: fc.string(), arguments: fc.json() }) });
  const message = damaged({ content: fc.lorem(), refusal: fc.constant(null), tool_calls: fc.array(call) });
  const choice = damaged({ message, finish_reason: fc.constantFrom("stop", "length", "error") });
  const usage = damaged({ prompt_tokens: tokens, completion_tokens: tokens, total_tokens: tokens, cost: fc.double() });
  const property = fc.property(damaged({ choices: fc.tuple(choice), usage }), (body) => {
    const completion = emptyAnswer();
    pieceReader(completion)(JSON.parse(JSON.stringify(body)), true);
    const used = readUsage(completion, "Hello", ({ input, output }) => input + 2 * output);
    for (const amount of [used.inputTokens, used.outputTokens, used.costUsd]) {
      expect(Number.isFinite(amount) && Number(amount) >= 0).toBe(true);
    }
    const reply = readReply(completion, used);
    if (reply?.finish === "complete") expect(reply.text !== "" || reply.toolCalls.length > 0).toBe(true);
    for (const { id, arguments: given } of reply?.toolCalls ?? [])
      expect([id === "", typeof given]).toEqual([false, "string"]);
  });
  await fc.assert(property, fuzz(400));
});

/** As Python's `repr` would write it. */
function asPython(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(asPython).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "string") return value === null ? "None" : String(value);
  const quote = value.includes("'") && !value.includes('"') ? '"' : "'";
  return quote + value.replaceAll("\\", "\\\\").replaceAll("\n", "\\n").replaceAll(quote, `\\${quote}`) + quote;
}

test("a value in Python's spelling is read as it was meant, or refused", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."{}[]\"'\\,: \n/a1é", "True", "None", "//") });
  const scalar = fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null));
  let read = 0;
  const property = fc.property(text, fc.array(scalar), (sql, items) => {
    const parsed = parseStructured(
      `{'sql': ${asPython(sql)}, 'items': ${asPython(items)}}`,
      z.looseObject({ sql: z.string() }),
    );
    if (!parsed.ok) return;
    read++;
    expect(parsed.value).toEqual({ sql, items });
  });
  await fc.assert(property, fuzz(500));
  expect(read).toBeGreaterThan(400);
});
