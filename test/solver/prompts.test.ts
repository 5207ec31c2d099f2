import { describe, expect, test } from "vitest";
import { seededRandom } from "../../runtime/random.ts";
import { previewInput } from "../../solver/engineers/preview-tables.ts";
import type { WriteRequest } from "../../solver/engineers/requests.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { type Scripted, startScriptedServer } from "../support/scripted-server.ts";
import { BRIEF, edit, engineerAt, node, reply } from "./fixtures.ts";

async function write(replies: Scripted[], request: Partial<WriteRequest> = {}) {
  await using server = await startScriptedServer(replies);
  const base = { operator: "draft" as const, index: 0, nodes: [], underway: [], brief: BRIEF, random: seededRandom(0) };
  const written = await engineerAt(server).write({ ...base, journalFolder: await tempFolder(), ...request });
  return { written, prompts: server.requests.map(({ text }) => text) };
}

describe("the LLM engineer", () => {
  const good = reply("x = 1\n");

  test("makes one call, and tells the model what is really there", async () => {
    const { written, prompts } = await write([good]);
    expect(written).toMatchObject({ kind: "script", plan: "Fit a line.", code: "x = 1\n", usage: { calls: 1 } });
    for (const fact of ["Predict y.", "THE PREVIEW", "42 seconds", "3 CPU cores", "pandas 3.0", "lower is better"]) {
      expect(prompts[0]).toContain(fact);
    }
  });

  test("names the GPU, weights, folds, time left and probabilities only where there are any", async () => {
    const more = {
      gpu: { name: "H100", memoryMb: 40_960 },
      weights: ["weights/tiny.pt"],
      folds: 5,
      searchSeconds: 300,
    };
    const [rich] = (await write([good], { brief: { ...BRIEF, ...more, probabilityColumns: ["a", "b"] } })).prompts;
    const [plain] = (await write([good])).prompts;
    for (const fact of ["H100, 40.0 GB", "weights/tiny.pt", "5 folds", "300 seconds are left", "probabilities.csv"]) {
      expect(rich).toContain(fact);
    }
    expect(plain).toMatch(/no GPU.*no pretrained weights/s);
    expect(plain).not.toMatch(/folds|are left|probabilities/);
  });

  test("has one block rewritten, and leaves the rest", async () => {
    const parent = node(0, { code: "def main():\n    fit(1)\n    save()\n" });
    const { written } = await write([reply("for seed in seeds:\n    fit(seed)\n")], {
      operator: "improve",
      parent,
      block: "fit(1)",
    });
    expect(written).toMatchObject({ code: "def main():\n    for seed in seeds:\n        fit(seed)\n    save()\n" });
  });

  test("shows a debugger the data, the code, the outcome and the end of the output", async () => {
    const parent = node(0, { code: "broken()\n", detail: "NameError", output: `START${"x".repeat(50_000)}END` });
    const { written, prompts } = await write([edit("broken()", "mended()")], { operator: "debug", parent });
    expect(written).toMatchObject({ code: "mended()\n" });
    expect(prompts[0]).toMatch(/THE PREVIEW.*broken\(\).*exception\. NameError.*xEND/s);
    expect(prompts[0]).not.toContain("START");
  });

  test("keeps the script's own line of a deep traceback", async () => {
    const library = '  File "<python>/site-packages/a.py", line 9, in f\n    g()\n    ^^^\n'.repeat(100);
    const own = '  File "__main__.py", line 3, in <module>\n    fit()\n';
    const parent = node(0, { output: `${own}${library}ValueError: no` });
    expect((await write([good], { operator: "debug", parent })).prompts[0]).toContain("    fit()\nValueError: no");
  });

  test("asks once more for an unusable reply, saying why, and counts both calls", async () => {
    const { written, prompts } = await write(["I would use a forest.", good]);
    expect(written).toMatchObject({ kind: "script", usage: { calls: 2 } });
    expect(prompts[1]).toContain("holds no Python code");
  });

  test.each([
    ["no-code", "Sorry."],
    ["bad-edit", edit("absent()", "")],
    ["cut-off", { content: good, finish: "length" }],
  ])("names two unusable replies %s", async (reason, bad) => {
    const { written } = await write([bad, bad], { operator: "debug", parent: node(0) });
    expect(written).toMatchObject({ kind: "failed", reason, usage: { calls: 2 } });
  });

  test("shortens a prompt that did not fit", async () => {
    const overflow = { status: 400, error: "This model's maximum context length is 4096 tokens." };
    const { written, prompts } = await write([overflow, overflow], {
      brief: { ...BRIEF, description: "word ".repeat(9000) },
    });
    expect(written).toMatchObject({ kind: "failed", reason: "prompt-too-long" });
    expect(prompts[1]?.length).toBeLessThan(0.7 * (prompts[0] as string).length);
  });

  test("has a prompt at node 200 under twice that at node 10, which still names the best node", async () => {
    const promptAt = async (index: number) => {
      const nodes = Array.from({ length: index }, (_, at) =>
        node(at, { plan: "A long plan. ".repeat(at), ...(at % 3 > 0 && { validationScore: Math.abs(at - 50) }) }),
      );
      return (await write([good], { operator: "improve", index, nodes, parent: nodes[1] })).prompts[0] as string;
    };
    const late = await promptAt(200);
    expect(late.length).toBeLessThan(2 * (await promptAt(10)).length);
    expect(late).toContain("#50, draft, score 0:");
  });
});

describe("the data preview", () => {
  async function preview(files: Record<string, string>, train: number) {
    const input = await tempFolder();
    await writeFiles(input, files);
    return (await previewInput(input, BRIEF.scoring, { train, test: 1 })).dataPreview;
  }

  test("gives each column's values, and the other files", async () => {
    const text = await preview(
      {
        "train.csv": 'id,"size, ""cm""",country,y\n1,1.5,NA,0\n2,,NA,1\n3,2,FR,1\n4,2,FR,0\n',
        "test.csv": 'id,"size, ""cm""",country\n5,1,FR\n',
        "tables/shops.csv": "shop,area\n1,2\n",
      },
      4,
    );
    expect(text).toContain('- "size, \\"cm\\"": number, one of 1.5, 2, 25% missing');
    expect(text).toContain('- "country": text, one of "NA", "FR"');
    expect(text).toContain('the same columns without "y"');
    expect(text).toContain('input/tables/shops.csv: columns "shop", "area"');
  });

  test("gives the range of dates, the shares of classes, and the size of texts and media", async () => {
    const rows = [3, 1, 2, 4].map((day) => `${day},2024-01-0${day},note ${day},a.png,${day > 1 ? "yes" : "no"}`);
    const files = { "train.csv": ["id,day,note,photo,y", ...rows].join("\n"), "test.csv": "id,day,note,photo" };
    const input = await writeFiles(await tempFolder(), { ...files, "a.png": "12345" });
    const scoring = { ...BRIEF.scoring, classes: ["no", "yes"] };
    const { dataPreview, ...sizes } = await previewInput(input, scoring, { train: 4, test: 0 }, ["photo"]);
    expect(dataPreview).toContain('"day": date, 2024-01-01 to 2024-01-04');
    expect(dataPreview).toContain('shares "yes" 75%, "no" 25%');
    expect(sizes).toEqual({ featureColumns: 3, textCharacters: 6, mediaBytes: 5 });
  });

  test("samples all through a file that is in time order", async () => {
    const rows = Array.from({ length: 9000 }, (_, row) => `${row},${2020 + Math.floor(row / 3000)},1`);
    const text = await preview({ "train.csv": ["id,year,y", ...rows].join("\n"), "test.csv": "id,year" }, 9000);
    expect(text).toContain('"year": number, one of 2020, 2021, 2022');
  });

  test("stays short for a wide table, long text and many files, and keeps the target", async () => {
    const names = ["id", "essay", ...Array.from({ length: 3000 }, (_, at) => `gene${at}`)];
    const rows = Array.from({ length: 20 }, (_, row) => [
      row,
      `${row} word`.repeat(900),
      ...names.slice(2).map(() => row),
      row,
    ]);
    const images = Array.from({ length: 200 }, (_, at) => [`images/${at}.png`, ""]);
    const train = [[...names, "y"], ...rows].join("\n");
    const text = await preview({ "train.csv": train, "test.csv": names.join(), ...Object.fromEntries(images) }, 20);
    expect(text.length).toBeLessThan(3500);
    expect(text).toContain('- "y": number, 0 to 19');
    expect(text).toContain("input/images/: 200 entries, such as 0.png");
  });
});
