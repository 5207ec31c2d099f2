import { rm } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { constantPrediction } from "../../task/blind.ts";
import { hashTaskFiles, taskVersion } from "../../task/hashes.ts";
import { loadTask } from "../../task/load.ts";
import { rewardOf } from "../../task/reward.ts";
import type { TaskSpec } from "../../task/schema.ts";
import { resolveScoring } from "../../task/scoring.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { regressionTask } from "../support/tasks.ts";

const LEAST = { format: 1, id: "least", idColumn: "id", targets: ["y"], metric: "rmse" };

async function load(spec: object, train?: string) {
  const files = { "task.json": JSON.stringify({ ...LEAST, ...spec }), ...(train ? { "public/train.csv": train } : {}) };
  return loadTask(await writeFiles(join(await tempFolder(), "y=1", "it's [a]*"), files));
}

const scoringFor = (spec: Partial<TaskSpec>, values: string[] = []) =>
  resolveScoring({ ...LEAST, ...spec }, async () => values);

describe("loading", () => {
  test("a regression task needs nothing but the least task.json", async () => {
    const { path, scoring } = await load({ metric: "RMSE" });
    const expected = { idColumn: "id", targets: ["y"], metric: "rmse", direction: "lower" };
    expect(scoring).toEqual({ ...expected, prediction: "number", submissionColumns: ["y"] });
    expect((await loadTask(join(path, "task.json"))).path).toBe(path);
  });

  test.each([
    ["id,y\n1,10\n2,9\n3,-1\n4,\n5,9\n", ["-1", "9", "10"]],
    ['id,Y,y\n#1,a,None\n2,b,NA\n3,c,"x, ""z"""\n', ["NA", "None", 'x, "z"']],
    ["\ufeffy;id\r\n007;1\r\n\r\n8;2\r\n9;3\r\n", ["007", "8", "9"]],
  ])("classes come from the training rows %j", async (train, classes) => {
    const { scoring } = await load({ metric: "logloss" }, train);
    expect(scoring).toMatchObject({ classes, prediction: "class-probabilities", submissionColumns: classes });
  });

  test.each<[object, string, RegExp]>([
    [{ format: 2, targets: 7 }, "later-format", /format 2/],
    [{ targets: "y" }, "invalid-json", /targets/],
    [{ metric: "rsme" }, "unknown-metric", /"rsme".*rmse, .*roc_auc/],
    [{ metric: "accuracy", targets: ["z"] }, "unreadable-training-rows", /no column "z"/],
    [{ direction: "higher" }, "invalid-scoring", /lower is better/],
    [{ metric: "custom" }, "invalid-scoring", /direction/],
    [{ targets: ["id"] }, "invalid-scoring", /named twice/],
    [{ metric: "f1" }, "invalid-scoring", /3 classes/],
    [{ metric: "qwk" }, "invalid-scoring", /order of the classes/],
    [{ metric: "ndcg" }, "invalid-scoring", /query/],
    [{ metric: "rmse@3" }, "invalid-scoring", /no cut-off/],
    [{ metric: "auc", classes: ["a"] }, "invalid-scoring", /at least two classes/],
    [{ metric: "auc", classes: ["a", "b", "id"] }, "invalid-scoring", /id column has that name/],
    [{ metric: "auc", classes: ["a", "b"], positiveClass: "c" }, "invalid-scoring", /"c" is not among/],
    [{ metric: "f1_micro", classes: ["a", "b c"] }, "invalid-scoring", /"b c" holds one/],
  ])("%j is refused", async (spec, code, message) => {
    const loading = load(spec, "id,y\n1,low\n2,mid\n3,high\n");
    await expect(loading).rejects.toMatchObject({ kind: "input", code, message: expect.stringMatching(message) });
  });

  test("a folder that is missing or is not a task says so", async () => {
    const folder = await tempFolder();
    await expect(loadTask(folder)).rejects.toThrow(/has no task.json/);
    await expect(loadTask(join(folder, "absent"))).rejects.toThrow(/There is no task at/);
  });

  test.each([
    [["TRUE", "FALSE"], "TRUE"],
    [["1.0", "-1.0"], "1.0"],
    [["Yes", "no"], "Yes"],
    [["1", "2"], "1"],
    [["fraud", "not_fraud"], "fraud"],
    [["abnormal", "normal"], "abnormal"],
    [["<=50K", ">50K"], ">50K"],
  ])("the positive class of %j is %s", async (values, positiveClass) => {
    expect(await scoringFor({ metric: "roc_auc" }, values)).toMatchObject({ positiveClass, prediction: "probability" });
  });
});

test.each<[string, string[], string[]]>([
  ["rmse", ["1", "2", "", "9"], ["4"]],
  ["mae", ["1", "2", "9"], ["2"]],
  ["mape", ["1", "8", "9"], ["1"]],
  ["accuracy", ["b", "a", "b"], ["b"]],
  ["f1", ["0", "0", "1"], ["1"]],
  ["log_loss", ["no", "no", "no", "yes"], ["0.25"]],
  ["log_loss", ["c", "a", "b", "c"], ["0.25", "0.25", "0.5"]],
  ["f1_micro", ["a b", "a b", "a", "c"], ["a b"]],
  ["map@2", ["c", "a", "b", "b", "c", "c"], ["c b"]],
])("the label-blind row for %s on %j", async (metric, values, expected) => {
  const targets = values.map((value) => [value]);
  expect(constantPrediction(await scoringFor({ metric }, values), targets)).toEqual(expected);
});

describe("reward", () => {
  test("runs through the three anchors in either direction, and is clipped", () => {
    const errors = [12, 10, 7, 4, 1, 0].map((score) =>
      rewardOf(score, { blind: 10, baseline: 4, perfect: 0 }, "lower"),
    );
    expect(errors).toEqual([0, 0, 0.25, 0.5, 0.875, 1]);
    const gains = [-1, 2, 3, 4, 8, 9].map((score) => rewardOf(score, { blind: 2, baseline: 4, perfect: 8 }, "higher"));
    expect(gains).toEqual([0, 0, 0.25, 0.5, 1, 1]);
  });

  test.each([0.25, 0.5, 1])("is one straight line when a baseline of %d marks no midpoint", (baseline) => {
    const rewards = [0.5, 0.625, 1].map((score) => rewardOf(score, { blind: 0.5, baseline, perfect: 1 }, "higher"));
    expect(rewards).toEqual([0, 0.25, 1]);
  });

  test("is 0 where a blind submission is already perfect", () => {
    expect(rewardOf(1, { blind: 1, baseline: 1, perfect: 1 }, "higher")).toBe(0);
  });
});

test("a task's version follows its files and scoring, and not its place or reports", async () => {
  const make = async () =>
    loadTask(await writeFiles(await regressionTask(await tempFolder(), 20), { "public/media/a.txt": "a" }));
  const [task, copy] = [await make(), await make()];
  expect(Object.keys(await hashTaskFiles(task.path))).toEqual([
    "private/answers.csv",
    ...["description.md", "media/", "sample_submission.csv", "test.csv", "train.csv"].map((name) => `public/${name}`),
  ]);
  await writeFiles(copy.path, { "private/verification.json": "{}" });
  const versions = [await taskVersion(task)];
  expect(await taskVersion(copy)).toBe(versions[0]);

  versions.push(await taskVersion({ ...task, scoring: { ...task.scoring, metric: "mae" } }));
  for (const file of ["private/answers.csv", "private/metric.py", "public/media/a.txt"]) {
    versions.push(await taskVersion({ ...task, path: await writeFiles(task.path, { [file]: "changed" }) }));
  }
  await rm(join(task.path, "public/media/a.txt"));
  versions.push(await taskVersion(task));
  expect(new Set(versions).size).toBe(6);
});
