import { glob, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { arena } from "../../api/arena.ts";
import { estimateArena } from "../../api/estimate.ts";
import { replayArena } from "../../api/replay.ts";
import { blindTask } from "../../arena/play/blind.ts";
import { listFiles, sha256File } from "../../runtime/files.ts";
import version from "../../solver/version.json" with { type: "json" };
import { taskVersion } from "../../task/hashes.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { lineTask, replyWith, scriptOffBy } from "./arena-fixtures.ts";

const DESCRIPTION = `# Growth of Zorblat Kelp

From the Zorblat_Kelp survey (zorblat.csv; see [the archive](https://example.org/1), www.example.org/2 or doi:10.1234/abc).
Collected by Quillon Institute. Predict \`y\` from \`x\`.

## Evaluation

Mean error.

## Source

- Dataset: Kelp of the Vexmoor Sea
- Licence: CC0
`;
const SOURCE = /zorblat|quillon|vexmoor|example\.org|10\.1234|cc0/i;

const task = await lineTask(
  "zorblat-kelp-y",
  120,
  {
    title: "Growth of Zorblat Kelp",
    source: { dataset: "zorblat-kelp", credit: "Quillon Institute", files: [{ path: "raw/zorblat.csv", sha256: "" }] },
    authors: { designer: "openrouter/vendor/Maker", reviewer: "vllm/other" },
  },
  DESCRIPTION,
);
await writeFiles(task.path, { "public/CITATION.cff": "Quillon Institute" });

const hashesOf = async (folder: string) =>
  Promise.all((await listFiles(folder)).map(async (file) => [file, await sha256File(join(folder, file))]));

test("a blind task keeps what a solution needs, and leaves the original alone", async () => {
  const named = await lineTask("x", 120, {}, "# X\n\nThe X data has `x`.");
  const [before, parent] = [await hashesOf(named.path), await tempFolder()];
  {
    await using blind = await blindTask(named, parent);
    const description = await readFile(join(blind.path, "public/description.md"), "utf8");
    expect(description).toBe("# Task\n\nThe [hidden] data has `x`.");
  }
  expect([await hashesOf(named.path), await readdir(parent)]).toEqual([before, []]);
});

needsSandbox.test("a blind arena hides the source, records what played, and replays with no model", async () => {
  // The script is off by one more for each file in input/ that tells the source.
  const snoop = `import pathlib, re
told = sum(bool(re.search(r"${SOURCE.source}", p.name + p.read_text(), re.I)) for p in pathlib.Path("input").iterdir())\n`;
  const server = await startScriptedServer(({ body }) => replyWith(snoop + scriptOffBy(`told + ${body.temperature}`)));
  const out = await tempFolder();
  const models = [
    { name: "cold", model: "vllm/maker", temperature: 1 },
    { name: "hot", model: "vllm/other", temperature: 2, strategy: "aide" },
  ];
  const options = { out, models, baseUrl: server.baseUrl, steps: 1, folds: 1, workers: 1, blind: true };
  const report = await arena(task.path, options);
  await server.close();
  expect(report.ratings.map(({ contestant }) => contestant)).toEqual(["cold", "hot"]);
  for (const { text } of server.requests) {
    expect(text).not.toMatch(SOURCE);
    expect(text).toContain("Predict `y` from `x`.");
  }

  const versions = [{ version: expect.stringContaining(version.prompts), matches: 1 }];
  expect(JSON.parse(await readFile(join(out, "manifest.json"), "utf8"))).toMatchObject({
    budget: { steps: 1, folds: 1, blind: true },
    contestants: [
      { name: "cold", temperature: 1, servedModels: ["maker"], designedTasks: ["zorblat-kelp-y"], versions },
      { name: "hot", strategy: "aide", baseUrl: server.baseUrl, servedModels: ["other"], designedTasks: [] },
    ],
    tasks: [{ version: await taskVersion(task), dataset: "zorblat-kelp" }],
    environments: [{ matches: 2, packages: { numpy: expect.any(String) }, hardware: { cpu: expect.any(String) } }],
  });

  const used = report.ratings[0]?.usage?.inputTokens ?? 0;
  expect((await estimateArena(task.path, { ...options, seeds: 3 })).contestants[0]).toMatchObject({
    matches: 2,
    measuredMatches: 1,
    inputTokens: 2 * used,
  });

  for await (const file of glob(join(out, "matches/*/hot-*/*/solution.py"))) await writeFile(file, scriptOffBy(7));
  const before = await hashesOf(out);
  expect((await replayArena(out, { workers: 1 })).matches).toMatchObject([
    { contestant: "cold", stored: 1, replayed: 1, same: true },
    { contestant: "hot", stored: 2, replayed: 7, same: false },
  ]);
  expect(await hashesOf(out)).toEqual(before);
  await expect(replayArena([out, (await lineTask("other")).path])).rejects.toMatchObject({ code: "task-changed" });
});

needsSandbox.test("a cap holds over matches in play at once, and over repeats", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 900 };
  await using server = await startScriptedServer(() => ({ content: "No code.", usage, delayMs: 20 }));
  const prices = { inputUsdPerMillion: 0, outputUsdPerMillion: 1000 };
  const options = {
    ...{ out: await tempFolder(), models: ["vllm/a", "vllm/b"], baseUrl: server.baseUrl, prices },
    ...{ maxOutputTokens: 900, strategy: "aide", steps: 1, folds: 1, seeds: 4, workers: 2 },
  };
  // A match is two calls, at $0.90 each.
  const first = await arena(task.path, { ...options, maxCostUsd: 5.41 });
  expect([first.budgetReached, server.requests.length]).toEqual([true, 6]);
  expect(first.battles).toBe(1);
  await arena(task.path, { ...options, maxCostUsd: 5.41 });
  expect(server.requests.length).toBe(6);
  const whole = await arena(task.path, { ...options, maxCostUsd: 14.41 });
  expect([whole.budgetReached, whole.battles, server.requests.length]).toEqual([false, 4, 16]);
});
