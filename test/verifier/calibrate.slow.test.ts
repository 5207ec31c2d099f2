import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { arena, calibrate, exportTasks, type HeldoutEvent, importTasks, solve, verify } from "../../api/index.ts";
import { writeJson } from "../../runtime/files.ts";
import { seededRandom } from "../../runtime/random.ts";
import { taskVersion } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { prepareTask } from "../../training/environment/prepared-task.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { writeTask } from "../support/tasks.ts";

/** Predicts the target but for its noise, which no yardstick comes near. */
const KNOWING = `import csv, math
with open("submission.csv", "w") as out:
    out.write("id,y\\n")
    for row in csv.DictReader(open("input/test.csv")):
        a, b, c = (float(row[name]) for name in "abc")
        out.write(f"{row['id']},{2 * a + math.sin(9 * (b + c))}\\n")
`;

const specOf = async (task: string) => (await loadTask(task)).spec;
const amend = async (task: string, fields: object) =>
  writeJson(join(task, "task.json"), { ...(await specOf(task)), ...fields });

let verified: string;
async function copy(): Promise<string> {
  const task = join(await tempFolder(), "waves");
  await cp(verified, task, { recursive: true });
  return task;
}

beforeAll(async () => {
  const random = seededRandom("waves");
  const rows = Array.from({ length: 1000 }, (_, id) => {
    const [a = 0, b = 0, c = 0] = [random(), random(), random()].map((value) => Number(value.toFixed(3)));
    return { id, a, b, c, y: (2 * a + Math.sin(9 * (b + c)) + random() - 0.5).toFixed(3) };
  });
  const spec = { id: "waves", targets: ["y"], metric: "rmse" };
  verified = await writeTask(await tempFolder(), {
    spec,
    train: rows.slice(0, 700),
    test: rows.slice(700),
    description: "Predict y.",
  });
  const { results } = await verify(verified, { write: true, calibrationSteps: 0 });
  expect(results).toMatchObject([{ verdict: "verified", calibration: { headroom: null, difficulty: null } }]);
});

test("a search finds headroom, resumes, and is kept by a shorter search and by verify --write", async () => {
  const [task, out] = [await copy(), await tempFolder()];
  const version = await taskVersion(await loadTask(task));
  const [first] = (await calibrate(task, { steps: 4, out })).results;
  expect(first).toMatchObject({
    changed: true,
    difficulty: "hard",
    baseline: "builtin/boosted",
    best: "builtin/search",
  });
  expect(first?.reward.test.points.map(({ reward }) => reward)).toEqual([0, 0.4, 0.9, 1]);
  expect(await taskVersion(await loadTask(task))).toBe(version);
  const stored = await specOf(task);

  const events: HeldoutEvent["type"][] = [];
  const again = await calibrate(task, { steps: 4, out, onEvent: ({ type }) => events.push(type) });
  expect(again.results).toEqual([{ ...first, changed: false }]);
  expect(events).not.toContain("node-started");

  await calibrate(task, { steps: 1, out: await tempFolder() });
  expect((await verify(task, { write: true })).results).toMatchObject([{ earlierRewards: "kept" }]);
  expect(await specOf(task)).toEqual(stored);

  await amend(task, { metric: "mae" });
  const { results } = await verify(task, { write: true, calibrationSteps: 0 });
  expect(results).toMatchObject([{ earlierRewards: "replaced", calibration: { headroom: null } }]);
});

test("a task is easy only once a search has failed to beat its baseline", async () => {
  const task = await copy();
  const { results } = await calibrate(task, { model: "builtin/linear", steps: 1, out: await tempFolder() });
  expect(results).toMatchObject([{ changed: false }]);
  expect((await specOf(task)).calibration).toMatchObject({ headroom: 0, difficulty: "easy" });
});

needsSandbox.test("a model's score anchors a task of formula 1, and all that pays a reward follows", async () => {
  const [task, out] = [await copy(), await tempFolder()];
  const { blind, baseline, perfect } = (await specOf(task)).reward?.test ?? {};
  await amend(task, { calibration: undefined, reward: { formula: 1, test: { blind, baseline, perfect } } });
  const models = ["builtin/linear", "builtin/boosted"];
  const played = async () => {
    const { ratings } = await arena(task, { models, folds: 1, out: join(out, "arena") });
    const solved = await solve(task, { model: "builtin/boosted", out: join(out, "solve") });
    return [solved.reward, ratings[0]?.meanReward, ...ratings.map(({ passAtK }) => passAtK?.[0]?.baseline)];
  };
  expect(await played()).toEqual([0.5, 0.5, 1, 0]);

  await using server = await startScriptedServer(() => `Use the formula.\n\n\`\`\`python\n${KNOWING}\`\`\``);
  const { results } = await calibrate(task, { model: "scripted", baseUrl: server.baseUrl, steps: 1, out });
  expect(results).toMatchObject([{ best: expect.stringContaining("scripted"), difficulty: "hard" }]);
  expect(await played()).toEqual([0.4, 0.4, 1, 0]);

  const running = { executor: sharedExecutor(), folder: await tempFolder(), seed: 1, scriptSeconds: 60 };
  const step = await (await prepareTask(task, running)).execute(KNOWING, 60, new AbortController().signal);
  expect(step.validation_reward).toBeGreaterThan(0.7);

  const exported = await exportTasks(task, { format: "harbor", out: join(out, "harbor") });
  const anchors = JSON.parse(await readFile(join(exported.tasks[0]?.path ?? "", "tests/anchors.json"), "utf8"));
  expect(anchors).toEqual({ format: 2, ...results[0]?.reward.test });
  const imported = await importTasks(join(out, "harbor"), { format: "harbor", out: join(out, "imported") });
  expect(await specOf(imported.tasks[0]?.path ?? "")).toEqual(await specOf(task));
});

test("a task without rewards is refused", async () => {
  const task = await copy();
  await amend(task, { reward: undefined });
  await expect(calibrate(task)).rejects.toMatchObject({ code: "nothing-to-calibrate" });
});
