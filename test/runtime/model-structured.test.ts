import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { isStrict } from "../../runtime/model/json-schema.ts";
import { askStructured, jsonSchemaOf, parseStructured } from "../../runtime/model/structured.ts";
import { recipeSchema } from "../../task/recipe.ts";
import type { Scripted } from "../support/scripted-server.ts";
import { scriptedModel } from "./model-fixture.ts";

const schema = z.object({ name: z.string(), ok: z.boolean(), tags: z.array(z.string()).optional() });
const GOOD = '{"name": "a", "ok": true}';

describe("parseStructured", () => {
  test.each([
    `Sure! Here's the {plan} [1], with scores in [0, 1):\n\`\`\`json\n${GOOD}\n\`\`\`\nThat's all [see above].`,
    "{'name': 'a', 'ok': True, 'tags': None}",
    '{name: "a", // it\'s the {name\n ok: true,}',
    `{"name": "draft", "ok": false} No, rather: ${GOOD} with {"other": 1}`,
    `<think>{"name": "thought", "ok": false</think>${GOOD}`,
    `[${GOOD}]`,
    "{“name”: “a”, “ok”: true}",
  ])("reads %s", (text) => {
    expect(parseStructured(text, schema)).toEqual({ ok: true, value: { name: "a", ok: true } });
  });

  test.each([
    ["I cannot.", "no JSON"],
    ['{"name": "a", "ok": true, "tags": ["x", "y', "stops before"],
    [`${GOOD} Correction: {"name": "b", "ok`, "stops before"],
    [`{"plans": [${GOOD}, `, "stops before"],
    [`[1, ${GOOD}, `, "stops before"],
    ['{"name": null, "ok": true}', "at name"],
    ['{"name": "a", "ok": "maybe"} as in [1]', "at ok"],
  ])("refuses %s", (text, detail) => {
    expect(parseStructured(text, schema)).toEqual({ ok: false, detail: expect.stringContaining(detail) });
  });

  test("mends what is around a string, and nothing inside it", () => {
    const loose = String.raw`{"name": "regexp_extract(x, '\d+\.') || '['", "ok": True, "tags": ["[", "a "b" c"],}`;
    const value = { name: String.raw`regexp_extract(x, '\d+\.') || '['`, ok: true, tags: ["[", 'a "b" c'] };
    expect(parseStructured(loose, schema)).toEqual({ ok: true, value });
  });

  test("takes null as absent only where null is refused, inside unions too", () => {
    const item = z.union([z.string(), z.object({ kept: z.number().nullable(), size: z.number().default(3) })]);
    expect(parseStructured('{"items": [{"kept": null, "size": null}]}', z.object({ items: z.array(item) }))).toEqual({
      ok: true,
      value: { items: [{ kept: null, size: 3 }] },
    });
  });

  const awkward = fc.string({ unit: fc.constantFrom(..."{}[]\"'\\,: \n/a1é", "```", "<think>", "</think>", "True") });
  const values = fc.record({ name: awkward, ok: fc.boolean(), tags: fc.array(awkward) }, { noNullPrototype: true });
  const texts = fc
    .tuple(values, fc.constantFrom(0, 2))
    .map(([value, indent]) => ({ value, json: JSON.stringify(value, null, indent) }));
  const fuzz = { seed: 7, numRuns: 1000 };

  test("any value survives prose and fences", async () => {
    const prose = fc.constantFrom("", "Here's one:\n```json\n", "\n```\nIt's {done}.", 'A 5" disk [sic] ');
    const property = fc.property(texts, prose, prose, ({ value, json }, before, after) => {
      expect(parseStructured(before + json + after, schema)).toEqual({ ok: true, value });
    });
    await fc.assert(property, fuzz);
  });

  test("no cut-off reply passes, even for a schema that takes anything", async () => {
    const property = fc.property(texts, fc.nat(), ({ json }, cut) => {
      expect(parseStructured(json.slice(0, cut % json.length), z.unknown()).ok).toBe(false);
    });
    await fc.assert(property, fuzz);
  });

  test("noise is refused without a throw", async () => {
    await fc.assert(
      fc.property(awkward, (text) => !parseStructured(text, schema).ok),
      fuzz,
    );
    for (const text of ["[".repeat(200_000), "[".repeat(20_000) + "]".repeat(20_000), `{"a": "${"x".repeat(2e6)}"}`]) {
      expect(parseStructured(text, schema).ok).toBe(false);
    }
  });
});

describe("jsonSchemaOf", () => {
  test("closes objects and makes optional fields nullable", () => {
    expect(jsonSchemaOf(z.object({ not: z.int(), size: z.number().default(1) }))).toEqual({
      type: "object",
      properties: { not: { type: "integer" }, size: { anyOf: [{ type: "number" }, { type: "null" }] } },
      required: ["not", "size"],
      additionalProperties: false,
    });
  });

  const tagged = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("a") }),
    schema.extend({ kind: z.literal("b") }),
  ]);
  test.each([
    ["a recipe", recipeSchema, true],
    ["a tagged union", z.object({ tagged }), true],
    ["a record", z.object({ map: z.record(z.string(), z.number()) }), false],
    ["a tuple", z.object({ pair: z.tuple([z.string(), z.number()]) }), false],
  ])("claims strictness for %s only if it holds", (_name, subject, strict) => {
    expect(isStrict(jsonSchemaOf(subject))).toBe(strict);
  });
});

describe("askStructured", () => {
  const request = {
    node: "n",
    role: "designer",
    name: "plan",
    schema,
    messages: [{ role: "user" as const, content: "Plan" }],
  };

  test("shows the schema, then only the latest mistake", async () => {
    const { model, server } = await scriptedModel(['{"name": "first"}', '{"name": "taken", "ok": true}', GOOD]);
    const check = async ({ name }: { name: string }) => (name === "taken" ? "That name is in use." : undefined);
    const result = await askStructured(model, { ...request, check });
    expect(result).toMatchObject({ ok: true, value: { name: "a" }, usage: { calls: 3 } });
    const [first, second, third] = server.requests.map(({ text }) => text);
    expect(first).toContain('"properties":{"name":{"type":"string"}');
    expect(second).toContain("at ok");
    expect(third).toContain("That name is in use.");
    expect(third).not.toContain("first");
    expect(await askStructured(model, { ...request, check })).toEqual(result);
  });

  test.each<[Scripted, string, number]>([
    ["Prose.", "malformed", 2],
    [{ content: GOOD, finish: "length" }, "cut-off", 2],
    [{ finish: "content_filter" }, "filtered", 1],
    [{ status: 413, error: "Prompt is too long" }, "prompt-too-long", 1],
  ])("%j ends as %s after %d requests", async (reply, reason, requests) => {
    const { model, server } = await scriptedModel(() => reply);
    expect(await askStructured(model, { ...request, maxAttempts: 2 })).toMatchObject({ ok: false, reason });
    expect(server.requests).toHaveLength(requests);
  });
});
