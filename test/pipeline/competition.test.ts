import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { generate } from "../../api/generate.ts";
import { inspect } from "../../api/inspect.ts";
import { renderProfile } from "../../cli/render/profile.ts";
import { readDataset } from "../../intake/dataset.ts";
import type { Dataset } from "../../intake/types.ts";
import { builtinBrainstormer } from "../../pipeline/builtin/brainstormer.ts";
import { builtinDesigner } from "../../pipeline/builtin/designer.ts";
import { listWork, versionFolder } from "../../pipeline/factory/folder.ts";
import { datasetBrief } from "../../pipeline/prompts/dataset.ts";
import type { Steering } from "../../pipeline/steering.ts";
import { disk } from "../../runtime/runs/reader.ts";
import { rebuildTask } from "../../task/build/rebuild.ts";
import { csv, datasetFolder, datasetOf, rowsOf } from "../support/datasets.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { build } from "../task/recipes.ts";

const members = rowsOf(300, "members", (index, random) => ({
  Id: index,
  Visits: random(),
  Stayed: index % 2,
  Reminders: Math.floor(5 * random()),
  Price: 10 * random(),
}));
const [early, late] = [members.slice(0, 240), members.slice(240)];
const columns = (rows: typeof members, ...names: string[]) =>
  csv(rows.map((row) => Object.fromEntries(names.map((name) => [name, row[name] ?? 0]))));

const TRAIN_AND_TEST = { "train.csv": csv(early), "test.csv": columns(late, "Id", "Visits", "Price") };
const GYM = { ...TRAIN_AND_TEST, "sample_submission.csv": csv(late.map(({ Id = 0 }) => ({ Id, Stayed: 0 }))) };
const LABELS_APART = {
  "train_values.csv": columns(early, "Id", "Visits", "Price"),
  "train_labels.csv": columns(early.toReversed(), "Id", "Stayed"),
  "test_values.csv": columns(late, "Id", "Visits", "Price"),
};

async function recipesFor(dataset: Dataset, steering: Steering = {}) {
  const request = { dataset, steering, node: "", journalFolder: "" };
  const proposals = await builtinBrainstormer.brainstorm({ ...request, maxTasks: 3 });
  const designs = await Promise.all(
    (proposals.ok ? proposals.value : []).map((proposal) => builtinDesigner.design({ ...request, proposal })),
  );
  return designs.flatMap((design) => (design.ok ? design.value.recipe : []));
}

const sizes = ({ tables }: Dataset) => tables.map(({ name, rows }) => [name, rows]);

describe("a competition's folder", () => {
  test("is shown by inspect and told to the agents", async () => {
    const profile = await inspect(await datasetFolder("gym", GYM));
    expect(profile.layout).toEqual({
      train: ["train.csv"],
      test: ["test.csv"],
      sample: { file: "sample_submission.csv", header: ["Id", "Stayed"] },
      testLacks: ["Stayed", "Reminders"],
      testIsLabelled: false,
    });
    expect(renderProfile(profile)).toContain("test rows: test.csv, without Stayed, Reminders");
    expect(await datasetBrief(await datasetOf("gym", GYM))).toContain("in test.csv, lack: Stayed, Reminders.");
  });

  test("gives the sample's target rather than the last column, without what the test rows lack", async () => {
    expect(await recipesFor(await datasetOf("gym", GYM))).toMatchObject([
      { targets: ["Stayed"], metric: "roc_auc", withheld: [{ column: "Id" }, { column: "Reminders" }] },
    ]);
  });

  test("gives a task for each column that the test rows lack, if nothing says which is meant", async () => {
    const recipes = await recipesFor(await datasetOf("gym", TRAIN_AND_TEST));
    expect(recipes.flatMap(({ targets }) => targets).sort()).toEqual(["Reminders", "Stayed"]);
  });

  test.each([
    ["log loss", {}, "log_loss"],
    ["log loss", { targets: ["Stayed"] }, "log_loss"],
    ["log loss", { goal: "Reach a high F1" }, "f1"],
    ["log loss", { metric: "mcc" }, "mcc"],
    ["MAE", { targets: ["Price"] }, "rmse"],
    ["weighted log loss", {}, "roc_auc"],
    ["NDCG", {}, "roc_auc"],
  ])("that is scored by %s, given %j, gets %s", async (named, steering, metric) => {
    const dataset = await datasetOf("gym", { ...GYM, "README.md": `Entries are evaluated by ${named}.` });
    expect((await recipesFor(dataset, steering))[0]?.metric).toBe(metric);
  });

  test("has its labels file joined to its training rows", async () => {
    const dataset = await datasetOf("gym", LABELS_APART);
    expect(sizes(dataset)).toEqual([["train_values", 240]]);
    expect(await recipesFor(dataset)).toMatchObject([{ targets: ["Stayed"] }]);
  });

  test("keeps a side table related, though some of its rows are about the test rows", async () => {
    const visits = csv([...members, ...members].map(({ Id = 0 }, minutes) => ({ Id, minutes })));
    expect((await datasetOf("gym", { ...GYM, "visits.csv": visits })).relations).toEqual([
      { table: "visits", column: "Id", parentTable: "train", parentColumn: "Id" },
    ]);
  });

  test("gives one task of the classes that its sample asks for in one-hot columns", async () => {
    const plans = (n: number) => ({ day: +(n % 3 === 0), month: +(n % 3 === 1), year: +(n % 3 === 2) });
    const dataset = await datasetOf("gym", {
      "train.csv": csv(early.map(({ Id = 0, Visits = 0 }, n) => ({ Id, Visits, ...plans(n) }))),
      "test.csv": columns(late, "Id", "Visits"),
      "sample_submission.csv": csv(late.map(({ Id = 0 }) => ({ Id, day: 0.3, month: 0.3, year: 0.4 }))),
    });
    expect((await recipesFor(dataset))[0]).toMatchObject({ targets: ["class"], metric: "log_loss" });
  });

  test("has test rows set aside whose target is one placeholder", async () => {
    const dataset = await datasetOf("gym", { ...GYM, "test.csv": csv(late.map((row) => ({ ...row, Stayed: 0 }))) });
    expect(sizes(dataset)).toEqual([["train", 240]]);
  });

  const pictures = (name: (n: number) => string, count: number) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [name(n), `picture ${name(n)}`]));
  const bird = (n: number) => (n % 2 ? "owl" : "jay");
  test.each([
    ["folders", pictures((n) => `train/${bird(n)}/${n}.png`, 40)],
    [
      "a table",
      {
        ...pictures((n) => `train/${n}.png`, 40),
        "labels.csv": csv(rowsOf(40, "birds", (n) => ({ file: `${n}.png`, label: bird(n) }))),
      },
    ],
  ])("of pictures labelled by %s takes no label from its sample", async (_, training) => {
    const sample = csv(rowsOf(30, "birds", (n) => ({ file: `${n}.png`, label: "owl" })));
    const files = { ...training, ...pictures((n) => `test/${n}.png`, 30), "sample_submission.csv": sample };
    const { tables } = await datasetOf("birds", files);
    expect(tables).toHaveLength(1);
    expect(tables[0]?.columns.find(({ type }) => type === "image")?.missing).toBe(0);
    expect(tables[0]?.columns.find(({ name }) => name === "label")?.top).toEqual([
      { value: "jay", count: 20 },
      { value: "owl", count: 20 },
    ]);
  });

  test.each([
    [true, "train_labels"],
    [false, "train_values"],
  ])("is read again as it was for a task, with ignoreLayout %s", async (ignoreLayout, table) => {
    const path = await datasetFolder("gym", LABELS_APART);
    const dataset = await readDataset(path, { workFolder: await tempFolder(), ignoreLayout });
    const { task } = await build(dataset, { source: { kind: "table", table }, targets: ["Stayed"] });
    const record = (folder: string) => readFile(join(folder, "private/build.json"), "utf8");
    expect((await record(task.path)).includes("competition")).toBe(!ignoreLayout);
    const into = join(await tempFolder(), "again");
    const rebuilt = await rebuildTask(task.path, { into, executor: sharedExecutor() });
    expect(rebuilt).toMatchObject({ task: { spec: task.spec } });
    expect(await record(into)).toBe(await record(task.path));
  });

  test("continues a run that was begun with its layout ignored", async () => {
    // Too few rows for a task, so that no gate runs.
    const few = Object.entries(LABELS_APART).map(([file, text]) => [file, text.split("\n").slice(0, 9).join("\n")]);
    const [path, out] = [await datasetFolder("gym", Object.fromEntries(few)), await tempFolder()];
    const tablesRead: number[] = [];
    const run = () =>
      generate(path, {
        out,
        calibrationSteps: 0,
        onEvent: (event) => event.type === "dataset-read" && tablesRead.push(event.tables),
      });
    await run();
    const [runFolder = ""] = listWork(disk, out).datasetRuns;
    const folderFor = async (ignoreLayout: boolean) =>
      versionFolder(runFolder, await readDataset(path, { workFolder: await tempFolder(), ignoreLayout }));
    await rename(await folderFor(false), await folderFor(true));
    await run();
    expect(tablesRead).toEqual([1, 2]);
    expect(disk.list(runFolder, "folders")).toHaveLength(1);
  });
});

test("a labelled test file stays data, though a rare feature is blank in it and a labels file names the classes", async () => {
  const withNote = (row: (typeof members)[number]) => ({ ...row, Note: Number(row.Id) < 9 ? "new" : "" });
  const card = { "README.md": "Earlier work was evaluated by MAE.\n\nTarget: Price" };
  const sparse = await datasetOf("gym", {
    ...card,
    "train.csv": csv(early.map(withNote)),
    "test.csv": csv(late.map(withNote)),
  });
  expect(sizes(sparse)).toEqual([["gym", 300]]);
  expect(await recipesFor(sparse)).toMatchObject([{ targets: ["Price"], metric: "rmse" }]);

  const names = "Stayed,Meaning\n0,left\n1,stayed\n";
  const named = await datasetOf("gym", { "train.csv": csv(early), "test.csv": csv(late), "labels.csv": names });
  expect(sizes(named)).toContainEqual(["gym", 300]);
});

test("a target that is a key to a lookup table has its classes named, and the table is not joined", async () => {
  const trees = rowsOf(300, "trees", (n, random) => ({
    girth: random() + (n % 3),
    species_id: 1 + (n % 3),
    age: random(),
  }));
  const dataset = await datasetOf("wood", { "trees.csv": csv(trees), "species.csv": "id,name\n1,ash\n2,elm\n3,oak\n" });
  expect(await recipesFor(dataset, { targets: ["species_id"] })).toMatchObject([
    { sideTables: [], description: { columns: [{ name: "species_id", meaning: "1 ash, 2 elm, 3 oak" }] } },
  ]);
});
