import { createPatch } from "diff";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fenced } from "../../solver/engineers/llm/fences.ts";
import { readReply } from "../../solver/engineers/llm/reply.ts";
import { fuzz } from "../support/fuzz.ts";
import { edit } from "./fixtures.ts";

/** Few lines, so that they repeat, and many that resemble each other or a diff's own marks. */
const LINES = ["x = 1", "x = 10", "max = 1", "    x = 1", "if x:", "    -y", "index = 0", "@cache", "-- 1", "++ 1", ""];
const script = (minLength = 0) => fc.array(fc.constantFrom(...LINES), { minLength, maxLength: 10 });
const textOf = (lines: string[]) => `import os\n${lines.map((line) => `${line}\n`).join("")}`;
const withoutBlanks = (code: string) => code.split("\n").filter(Boolean);

test("a unified diff gives the script that it was made from, or is refused", async () => {
  let applied = 0;
  const property = fc.property(script(), script(), fc.integer({ min: 1, max: 3 }), (before, after, context) => {
    const patch = createPatch("solution.py", textOf(before), textOf(after), "", "", { context });
    const reading = readReply(fenced(patch.slice(patch.indexOf("--- ")), "diff"), textOf(before));
    if (reading.kind === "failed") return;
    applied++;
    expect(withoutBlanks(reading.code)).toEqual(withoutBlanks(textOf(after)));
  });
  await fc.assert(property, fuzz(500));
  expect(applied).toBeGreaterThan(250);
});

test("an edit that quotes its lines exactly changes those lines, and is refused only if they recur", async () => {
  const property = fc.property(script(1), fc.nat(), fc.nat(2), script(), (drawn, from, more, replacement) => {
    const lines = ["import os", ...drawn.filter(Boolean)];
    const start = from % lines.length;
    const search = lines.slice(start, start + more + 1);
    const replace = [...replacement, "done = True"];
    const reading = readReply(edit(search.join("\n"), replace.join("\n")), `${lines.join("\n")}\n`);
    const places = lines.filter((_, at) => search.every((line, offset) => lines[at + offset] === line)).length;
    if (places > 1) expect(reading).toMatchObject({ reason: "bad-edit", detail: expect.stringContaining("places") });
    else expect(reading).toMatchObject({ code: `${lines.toSpliced(start, search.length, ...replace).join("\n")}\n` });
  });
  await fc.assert(property, fuzz(500));
});

test("a reply that stops inside its second edit never has the first applied alone", () => {
  const [first, second] = [edit("x = 1", "x = 2"), edit("y = 1", "y = 2")];
  const parent = textOf(["x = 1", "y = 1"]);
  expect(readReply(`${first}\n${second}`, parent)).toMatchObject({ code: textOf(["x = 2", "y = 2"]) });
  for (let end = second.indexOf("SEARCH") + "SEARCH".length; end < second.indexOf(">>>"); end++) {
    expect(readReply(`${first}\n${second.slice(0, end)}`, parent)).toMatchObject({ reason: "bad-edit" });
  }
});
