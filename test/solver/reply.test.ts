import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readReply } from "../../solver/engineers/llm/reply.ts";
import { edit } from "./fixtures.ts";

const F = "```";
const SCRIPT = 'import pandas as pd\ntrain = pd.read_csv("input/train.csv")\ntrain.to_csv("submission.csv")\n';
const FUZZ = { seed: 7, numRuns: 500 };

describe("a reply with a script", () => {
  test.each([
    ["one block", `Plan.\n${F}python\n${SCRIPT}${F}`],
    ["Windows line ends", `Plan.\n${F}python\n${SCRIPT}${F}`.replaceAll("\n", "\r\n")],
    ["an untagged fence", `Plan.\n${F}\n${SCRIPT}${F}`],
    ["an unclosed fence", `Plan.\n${F}Python3\n${SCRIPT}`],
    ["tildes", `Plan.\n~~~py\n${SCRIPT}~~~`],
    ["a title on the fence", `Plan.\n${F}python title="a.py"\n${SCRIPT}${F}`],
    ["fences stuck to the text", `Plan. ${F}python\n${SCRIPT.trimEnd()}${F}`],
    ["an indented block", `Plan.\n${`${F}python\n${SCRIPT}${F}`.replace(/^/gm, "   ")}`],
    ["shell blocks", `Plan.\n${F}bash\nX=1 pip install a\n${F}\n${F}python\n${SCRIPT}${F}\n${F}\npython a.py\n${F}`],
    ["a snippet after it", `Plan.\n${F}python\n${SCRIPT}${F}\n${F}python\ntrain = 1\n${F}`],
    ["an earlier version", `Plan.\n${F}python\n${SCRIPT}old()\n${F}\n${F}python\n${SCRIPT}${F}`],
    ["an unclosed block before it", `Plan.\n${F}bash\nls\n${F}python\n${SCRIPT}${F}`],
    ["no fence", `Plan.\n${SCRIPT}`],
  ])("is read with %s", (_, text) => {
    expect(readReply(text)).toEqual({ kind: "script", plan: "Plan.", code: SCRIPT });
  });

  test("is joined when it comes in steps", () => {
    const steps = SCRIPT.trim().split("\n");
    const text = steps.map((step) => `Next:\n${F}python\n${step}\n${F}`).join("\n");
    expect(readReply(text)).toMatchObject({ code: `${steps.join("\n\n")}\n` });
  });

  test("keeps backticks and rulers that belong to the code", () => {
    const code = `${SCRIPT}fence = "${F}"\n# like ${F}\n"""\n=======\n"""\n`;
    expect(readReply(`${F}python\n${code}${F}`)).toMatchObject({ code });
  });

  test.each(["model = Ridge(alpha=", 'name = "sub', "for row in test:", `"""Notes`])(
    "is cut off if an unclosed block ends at %j, whatever the server says",
    (end) => expect(readReply(`${F}python\n${SCRIPT}${end}`)).toMatchObject({ kind: "failed", reason: "cut-off" }),
  );

  test("is cut off if an unclosed block never gets to the submission", () => {
    expect(readReply(`${F}python\nimport os\nx = 1`)).toMatchObject({ reason: "cut-off" });
  });

  test("is refused where a comment stands for the rest of it", () => {
    const text = `${F}python\nmodel = Ridge()\n# ... (the rest is unchanged)\n${F}`;
    expect(readReply(text, SCRIPT)).toMatchObject({ reason: "no-code", detail: expect.stringContaining("comment") });
  });

  test.each(["", "I would import the data and write submission.csv.", `${F}bash\nls\n${F}`, `${F}python\n\n${F}`])(
    "is not found in %j",
    (text) => expect(readReply(text)).toMatchObject({ kind: "failed", reason: "no-code" }),
  );
});

describe("a reply with edits", () => {
  const parent = "def fit(x):\n    max = 10\n    if x:\n        go(a, b)\n\n    return x\nrun()\nrun()\n";

  test.each([
    ["exact lines", edit("    max = 10", "    max = 20"), parent.replace("10", "20")],
    ["other spacing", edit("        go(a,b)  ", "        go(b, a)"), parent.replace("a, b", "b, a")],
    ["lost indentation", edit("if x:\n    go(a, b)", "if y:\n    go(a, b)"), parent.replace("if x", "if y")],
    ["tabs", edit("\tif x:\n\t\tgo(a, b)", "\tif y:\n\t\tgo(a, b)"), parent.replace("if x", "if y")],
    ["only the search unindented", edit("max = 10", "    max = 20"), parent.replace("10", "20")],
    [
      "a lost blank line",
      edit("        go(a, b)\n    return x", "        pass"),
      parent.replace(/go.*return x/s, "pass"),
    ],
    ["part of a line", edit("a, b", "'$&'"), parent.replace("a, b", () => "'$&'")],
    ["a deletion", "<<<<<<< SEARCH\n    max = 10\n=======\n>>>>>>> REPLACE", parent.replace("    max = 10\n", "")],
    [
      "a diff",
      `${F}diff\n--- a.py\n+++ b.py\n@@ -9 +9 @@\n def fit(x):\n-    max = 10\n+    max = 20\n${F}`,
      parent.replace("10", "20"),
    ],
    ["a fence around two", `${F}python\n${edit("10", "11")}\n${edit("11", "12")}\n${F}`, parent.replace("10", "12")],
  ])("is applied with %s", (_, text, code) => {
    expect(readReply(`Plan.\n${text}`, parent)).toEqual({ kind: "script", plan: "Plan.", code });
  });

  test.each([
    [edit("run()", "walk()"), "matches 2 places"],
    [edit("missing()", "walk()"), "is not in the script"],
    [edit("x = 1", "x = 2"), "is not in the script"],
    [`${edit("10", "11")}\n${edit("missing()", "")}`, "is not in the script"],
    [edit("", "walk()"), "is empty"],
    [edit("    max = 10", "    max = 10"), "unchanged"],
    ["<<<<<<< SEARCH\n    max = 10\n=======\n    max = 2", "one each of"],
    [edit("    max = 10", "a\n=======\nb"), "one each of"],
  ])("is refused: %j", (text, detail) => {
    expect(readReply(text, parent)).toEqual({
      kind: "failed",
      reason: "bad-edit",
      detail: expect.stringContaining(detail),
    });
  });

  test("needs a parent", () => {
    expect(readReply(edit("a", "b"))).toMatchObject({ reason: "bad-edit" });
  });

  test("gives way to a whole script when the edits do not fit", () => {
    expect(readReply(`${edit("missing()", "")}\n${F}python\n${SCRIPT}${F}`, parent)).toMatchObject({ code: SCRIPT });
  });
});

describe("fuzzing", () => {
  const marker = fc.constantFrom(
    F,
    `${F}python`,
    "~~~",
    "<<<<<<< SEARCH",
    "=======",
    ">>>>>>> REPLACE",
    "",
    "import os",
    "x = 1",
  );
  const noise = fc.array(fc.oneof(marker, marker, fc.string({ unit: "binary" })), { maxLength: 30, size: "max" });

  test("any text gives a script with something in it, or a named failure", async () => {
    await fc.assert(
      fc.property(noise, fc.option(fc.constant("import os\nx = 1\ny = 2\n"), { nil: undefined }), (lines, parent) => {
        const reading = readReply(lines.join("\n"), parent);
        if (reading.kind === "script") expect(reading.code).toMatch(/\S/);
        else expect(["no-code", "bad-edit", "cut-off"]).toContain(reading.reason);
      }),
      FUZZ,
    );
  });

  test("a fenced script survives any prose around it", async () => {
    const prose = fc.string().filter((text) => !/[`~<]{3}/.test(text));
    await fc.assert(
      fc.property(prose, prose, (before, after) => {
        expect(readReply(`${before}\n${F}python\n${SCRIPT}${F}\n${after}`)).toMatchObject({ code: SCRIPT });
      }),
      FUZZ,
    );
  });

  test("an edit changes its own lines and no others, however it is indented", async () => {
    const depths = fc.array(fc.nat(3), { minLength: 1, maxLength: 12 });
    await fc.assert(
      fc.property(depths, fc.nat(), fc.nat(3), fc.constantFrom("    ", "  ", "\t"), (levels, from, more, unit) => {
        const start = from % levels.length;
        const write = (indent: string, name: string) =>
          levels.map((depth, at) => `${indent.repeat(depth)}${name}${at} = f(${at})`);
        const part = (lines: string[]) => lines.slice(start, start + more + 1);
        const original = write("    ", "old");
        const text = edit(part(write(unit, "old")).join("\n"), part(write(unit, "new")).join("\n"));
        const expected = original.toSpliced(start, more + 1, ...part(write("    ", "new")));
        expect(readReply(text, `${original.join("\n")}\n`)).toMatchObject({ code: `${expected.join("\n")}\n` });
      }),
      FUZZ,
    );
  });
});
