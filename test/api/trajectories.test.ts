import { cp, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { type TrajectoriesOptions, type TrajectoryRow, trajectories } from "../../api/trajectories.ts";
import { writeJson } from "../../runtime/files.ts";
import { connectModel } from "../../runtime/model/client.ts";
import { writeEntry } from "../../runtime/model/journal.ts";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import { llmEngineer } from "../../solver/engineers/llm/engineer.ts";
import { unrunNode } from "../../solver/search/node.ts";
import { solveTask } from "../../solver/solve.ts";
import { loadTask } from "../../task/load.ts";
import { exchangesOf } from "../../training/trajectories/exchanges.ts";
import { type Filters, isWanted } from "../../training/trajectories/rows.ts";
import type { StoredRun } from "../../training/trajectories/runs.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { type ScriptedRequest, startScriptedServer } from "../support/scripted-server.ts";
import * as kit from "./training-support.ts";

const KEY = "sk-a-key-for-this-test";
const reply = (code: string) => `A plan.\n\`\`\`python\n${code}\`\`\``;
const REPLIES = [
  "No code.",
  reply("import os\n1 / 0\n"),
  reply(kit.line(0.5)),
  reply(kit.line(1)),
  reply(kit.line(0.3)),
];

async function exported(folder: string, options: TrajectoriesOptions = {}) {
  const result = await trajectories(folder, { out: join(await tempFolder(), "rows.jsonl"), ...options });
  const text = await readFile(result.path, "utf8");
  const lines = text.split("\n").filter(Boolean);
  return { result, text, rows: lines.map((line) => JSON.parse(line) as TrajectoryRow) };
}

needsSandbox.describe("trajectories", () => {
  let runs: string;
  let task: string;
  let requests: ScriptedRequest[];
  let baseline: number;

  beforeAll(async () => {
    runs = join(await tempFolder(), "runs");
    const folder = await kit.anchoredTask(join(await tempFolder(), "task"));
    const opened = await loadTask(folder);
    await using server = await startScriptedServer(REPLIES);
    const spec = { model: "scripted", baseUrl: server.baseUrl, apiKeyEnv: "KEY", body: { api_key: KEY } };
    const shared = { executor: sharedExecutor(), seed: 4, folds: 2, steps: 4 };
    await solveTask(opened, {
      ...{ ...shared, folder: join(runs, "nested/model"), strategy: "aide" },
      engineer: llmEngineer(connectModel(spec, { env: { KEY } })),
      strategySettings: { drafts: 1, debugProbability: 1 },
    });
    const yardstick = { ...shared, folder: join(runs, "boosted"), engineer: builtinEngineer("boosted") };
    baseline = (await solveTask(opened, yardstick)).validationScore as number;
    requests = server.requests;
    task = `${folder}-moved`;
    await rename(folder, task);
  });

  test("hold the messages that were sent, with rewards on the run's own folds", async () => {
    const { result, text, rows } = await exported(runs, { tasks: task });
    expect(result).toMatchObject({ rows: 5, runs: 1, filtered: 0, unrewarded: [] });
    expect(rows.map(({ messages }) => messages)).toEqual(
      requests.map(({ body }, call) => [...body.messages, { role: "assistant", content: REPLIES[call] }]),
    );
    expect(text).not.toMatch(new RegExp(`${KEY}|127\\.0\\.0\\.1`));

    const { train, test: testRows } = await kit.rowsOf(task);
    const mean = train.reduce((sum, { y }) => sum + y, 0) / train.length;
    const folds = [];
    for (const file of ["validation.csv", "validation-1.csv"]) {
      const lines = (await readFile(join(runs, "nested/model/nodes/1", file), "utf8")).split("\n");
      folds.push(train.filter(({ id }) => lines.some((line) => line.startsWith(`${id},`))));
    }
    const both = folds as [kit.Row[], kit.Row[]];
    const overFolds = (error: (rows: kit.Row[]) => number) => (error(both[0]) + error(both[1])) / 2;
    const anchors = { blind: overFolds((fold) => kit.rmse(fold, () => mean)), baseline, perfect: 0 };
    const [half, whole, third] = [0.5, 1, 0.3].map((slope) => {
      const error = overFolds((fold) => kit.lineError(slope, fold));
      return expect.closeTo(kit.rewardFor(error, anchors), 5);
    });
    const final = expect.closeTo(kit.rewardFor(kit.lineError(1, testRows), kit.FROZEN.test), 9);
    expect(
      rows.map((row) => [row.node, row.outcome, row.reward, row.parentReward, row.testReward, row.submitted]),
    ).toEqual([
      [0, "no-code", 0, null, null, false],
      [0, "exception", 0, null, final, false],
      [1, "scored", half, 0, final, false],
      [2, "scored", whole, half, final, true],
      [3, "scored", third, whole, null, false],
    ]);
    expect(rows[3]).toMatchObject({
      format: 1,
      task: "regression",
      run: "runs/nested/model",
      operator: "improve",
      seed: 4,
    });

    const kept = (filters: Filters) => rows.filter((row) => isWanted(row, filters)).map(({ node }) => node);
    expect([kept({ improved: true }), kept({ minReward: rows[3]?.reward as number })]).toEqual([[1, 2], [2]]);
  });

  test("have null rewards, and say so, where the task is not found", async () => {
    const { result, rows } = await exported(runs, { winningLine: true });
    expect(result.unrewarded).toEqual([{ run: "runs/nested/model", reason: "task-not-found" }]);
    expect(rows.map(({ node, reward }) => `${node} ${reward}`)).toEqual(["0 null", "1 null", "2 null"]);
    const bare = await exported(runs, { winningLine: true, messagesOnly: true });
    expect(bare.rows).toEqual(rows.map(({ messages }) => ({ messages })));
    expect((await exported(runs, { minReward: 0 })).result).toMatchObject({ rows: 0, filtered: 5 });
  });

  test("never make a reward of a self-reported score", async () => {
    const copy = await tempFolder();
    await cp(join(runs, "nested/model"), copy, { recursive: true });
    for (const index of [1, 2, 3]) {
      const file = join(copy, `nodes/${index}/node.json`);
      const saved = JSON.parse(await readFile(file, "utf8"));
      await writeJson(file, { ...saved, node: { ...saved.node, selfReported: true } });
    }
    const { result, rows } = await exported(copy, { tasks: task });
    expect(result.unrewarded).toMatchObject([{ reason: "self-reported" }]);
    expect(new Set(rows.flatMap((row) => [row.reward, row.parentReward, row.validationScore]))).toEqual(
      new Set([null]),
    );
  });

  test("refuse what holds none, and leave the earlier file", async () => {
    const { result, text } = await exported(runs);
    const options = { out: result.path };
    await expect(trajectories(join(runs, "boosted"), options)).rejects.toMatchObject({ code: "no-trajectories" });
    await expect(trajectories(task, options)).rejects.toMatchObject({ code: "run-not-found" });
    await expect(trajectories(runs, { out: runs })).rejects.toMatchObject({ code: "bad-setting" });
    expect(await readFile(result.path, "utf8")).toBe(text);
  });
});

test("a node's outcome goes only to the reply whose script was run", async () => {
  const folder = await tempFolder();
  const calls = [
    [1, "improve-0-as-0", "a = 'passed over'"],
    [1, "improve-0-as-1", "a = 1"],
    [1, "judge-0-0-1", "a = 1"],
    [2, "improve-0", "a = 'before the resume'"],
    [2, "improve-1", "a = 2"],
    [3, "improve-2", "a = 'leaks'"],
    [3, "improve-3-as-leakage", "a = 3"],
  ] as const;
  for (const [node, role, code] of calls) {
    await writeEntry(join(folder, "journal"), {
      ...{ format: 1, key: { node: `node-${node}`, role, attempt: 0 }, model: role, host: "", seconds: 0 },
      ...{ request: { messages: [] }, retries: [], refusals: [] },
      reply: { text: reply(`${code}\n`), reasoning: "", toolCalls: [], finish: "complete", usage: NO_USAGE },
    });
  }
  const nodes = [1, 2, 3].map((index) =>
    unrunNode({ index, parent: index - 1, operator: "improve", outcome: "scored", code: `a = ${index}\n` }),
  );
  const exchanges = exchangesOf({ folder, nodes } as StoredRun);
  expect(exchanges.map(({ node, model }) => `${node.index} ${model}`)).toEqual(["1 improve-0-as-1", "2 improve-1"]);
});
