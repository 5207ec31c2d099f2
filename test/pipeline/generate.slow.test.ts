import { existsSync } from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type GenerateOptions, generate, type Recipe, rebuild } from "../../api/index.ts";
import { listFiles } from "../../runtime/files.ts";
import { csv, datasetFolder, rowsOf, shopFolder, shopRows } from "../support/datasets.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

const read = (...path: string[]) => readFile(join(...path), "utf8");
const headerOf = async (task: string) => (await read(task, "public/test.csv")).split("\n")[0];

test("one bad dataset does not stop the rest, and the funnel accounts for each", async () => {
  const noise = rowsOf(1000, "noise", (_, random) => ({ a: random(), b: random(), target: random() }));
  const datasets = [
    await datasetFolder("broken", { "rows.csv": "" }),
    await datasetFolder("noise", { "rows.csv": csv(noise) }),
    await shopFolder(),
  ];
  const out = await tempFolder();
  const { tasks, rejected, funnel, index } = await generate(datasets, { out, calibrationSteps: 0 });

  expect(tasks.map(({ id }) => id)).toEqual(["shop-takings"]);
  expect(await headerOf(join(out, "shop-takings"))).toBe("id,warmth,rain,staff");
  expect(rejected).toMatchObject([
    { dataset: datasets[0], cause: "input" },
    { dataset: "noise", cause: "gates", defects: [{ code: "no-signal" }] },
  ]);
  expect(funnel).toMatchObject({ datasets: 3, proposed: 2, rejected: 1, verified: 1, reasons: { "no-signal": 1 } });
  expect(JSON.parse(await read(index))).toMatchObject({
    format: 1,
    tasks: [{ path: "shop-takings", modality: "tabular", headroom: null, difficulty: null, reviewed: false }],
  });
  expect(existsSync(join(out, "noise-target"))).toBe(false);
});

test("the same seed gives the same bytes, a removed task comes back, and another seed replaces nothing", async () => {
  const [dataset, out] = [await shopFolder(), await tempFolder()];
  const task = join(out, "shop-takings");
  const contents = async () => {
    const files = (await listFiles(task)).filter((file) => file !== "private/verification.json");
    return Promise.all(files.map(async (file) => [file, await read(task, file)]));
  };
  const steering = { out, drop: ["cash", "card"], metric: "MAE", maxRows: 1000, calibrationSteps: 2 };
  expect((await generate(dataset, steering)).tasks).toMatchObject([{ metric: "mae", repairs: [] }]);
  const first = await contents();

  await rm(task, { recursive: true });
  await generate(dataset, steering);
  expect(await contents()).toEqual(first);
  expect((await generate(dataset, { ...steering, seed: 1 })).tasks.map(({ id }) => id)).toEqual(["shop-takings-2"]);
  expect(await contents()).toEqual(first);
});

test("an edited recipe is rebuilt if it passes, and changes nothing if it does not", async () => {
  const rows = shopRows().map((row, index) => ({ branch: `B${index % 60}`, ...row }));
  const [dataset, out] = [await datasetFolder("shop", { "shop.csv": csv(rows) }), await tempFolder()];
  const { tasks } = await generate(dataset, { out, group: ["branch"], drop: ["cash", "card"], calibrationSteps: 0 });
  expect(tasks[0]?.split).toEqual({ kind: "group", column: "branch" });
  const task = join(out, "shop-takings");
  const file = join(task, "private/recipe.json");
  const recipe: Recipe = JSON.parse(await read(file));

  await writeFile(file, JSON.stringify({ ...recipe, withheld: [] }));
  expect((await rebuild(task)).results).toMatchObject([{ verdict: "rejected", previous: null }]);
  expect(await headerOf(task)).toBe("id,branch,warmth,rain,staff");

  await writeFile(
    file,
    JSON.stringify({ ...recipe, withheld: [...recipe.withheld, { column: "rain", reason: "Harder." }] }),
  );
  const [rebuilt] = (await rebuild(task, { calibrationSteps: 0 })).results;
  expect(rebuilt?.earlierRewards).toBe("replaced");
  expect([await headerOf(task), await headerOf(rebuilt?.previous ?? "")]).toEqual([
    "id,branch,warmth,staff",
    "id,branch,warmth,rain,staff",
  ]);

  const copy = await generate(dataset, { out: await tempFolder(), recipe: file, calibrationSteps: 0 });
  expect(await read(copy.tasks[0]?.path ?? "", "public/train.csv")).toBe(await read(task, "public/train.csv"));
});

test("a moved project resumes, from the other front too, and rebuilds its tasks", async () => {
  const root = await writeFiles(await tempFolder(), { "old/data/shop.csv": csv(shopRows(600)) });
  const options = { targets: ["takings"], drop: ["cash", "card"], maxTasks: 1, calibrationSteps: 0 };
  const inProject = (name: string, more: GenerateOptions) =>
    generate(join(root, name, "data/shop.csv"), { ...options, out: join(root, name, "tasks"), ...more });
  await inProject("old", { decode: true });
  await rename(join(root, "old"), join(root, "new"));

  const events: string[] = [];
  const { tasks } = await inProject("new", { onEvent: ({ type }) => void events.push(type) });
  expect(tasks.map(({ path }) => path)).toEqual([join(root, "new/tasks/shop-takings")]);
  expect(events).not.toContain("stage");
  const { results } = await rebuild(join(root, "new/tasks/shop-takings"));
  expect(results).toMatchObject([{ verdict: "verified", earlierRewards: "kept" }]);
  expect(JSON.parse(await read(root, "new/tasks/shop-takings/private/build.json"))).toMatchObject({
    dataset: join(root, "new/data/shop.csv"),
    datasetFromTask: "../../data/shop.csv",
  });
});
