import { readdir, readFile, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { listFiles, writeJson } from "../../runtime/files.ts";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { rebuildTask } from "../../task/build/rebuild.ts";
import { cutFolds } from "../../task/fold.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import {
  build,
  datasetOf,
  isoDay,
  type RecipeFields,
  readCells,
  rowsOf,
  shared,
  tally,
  tryBuild,
  valuesOf,
} from "./recipes.ts";

const measurements = rowsOf(200, (row, random) => ({
  x: row,
  person: `p${row % 20}`,
  day: isoDay(row >> 2),
  kind: row < 150 ? "common" : "scarce",
  y: Number((row + 20 * random()).toFixed(2)),
}));
const withheld = (...columns: string[]) => columns.map((column) => ({ column, reason: "Not known in time." }));

describe("reproducibility", () => {
  test("the same seed gives the same bytes, whatever the source's order", async () => {
    const rows = [...measurements, ...measurements.slice(0, 30)];
    const split = { kind: "stratified" } as const;
    const { task } = await build(rows, { split });
    expect((await build(shuffled(rows, seededRandom(1)), { split })).task.spec.hashes).toEqual(task.spec.hashes);
    expect((await build(rows, { split }, { seed: 1 })).task.spec.hashes).not.toEqual(task.spec.hashes);
    expect(await readdir(dirname(task.path))).toEqual(["task"]);
    expect(await readFile(join(task.path, "task.json"), "utf8")).not.toContain("heldout-test-");
  });

  test("ids owe nothing to the source's order or to repeats, and change with any one label", async () => {
    const twice = [...measurements, ...measurements];
    const { train, test } = await build(twice);
    const follows = (step: (a: number, b: number) => boolean) =>
      train.filter((row, place) => step(Number(train[place - 1]?.x), Number(row.x))).length / train.length;
    expect(follows((a, b) => a < b)).toBeCloseTo(0.5, 1);
    expect(follows((a, b) => a === b)).toBeLessThan(0.02);
    expect(Math.abs(test.filter(({ id }) => Number(id) <= 200).length - 40)).toBeLessThan(14);

    const relabelled = await build([{ ...twice[0], y: -1 }, ...twice.slice(1)]);
    expect(relabelled.train.filter((row, place) => row.x === train[place]?.x).length).toBeLessThan(10);
  });

  test("a rebuild matches, follows an edited recipe, and says when the source is gone", async () => {
    const dataset = await datasetOf({ "data.csv": measurements });
    const { task } = await build(dataset, {}, { seed: 3, maxRows: 150, authors: { designer: "builtin" } });
    const options = { into: join(await tempFolder(), "again"), executor: sharedExecutor() };
    expect(await rebuildTask(task.path, options)).toMatchObject({ ok: true, task: { spec: task.spec } });

    const recipePath = join(task.path, "private/recipe.json");
    await writeJson(recipePath, { ...JSON.parse(await readFile(recipePath, "utf8")), withheld: withheld("x") });
    await rebuildTask(task.path, { ...options, into: task.path });
    expect(Object.keys((await readCells(task.path, "public/test.csv"))[0] ?? {})).toEqual([
      "id",
      "person",
      "day",
      "kind",
    ]);
    await rm(dataset.path, { recursive: true });
    expect(await rebuildTask(task.path, options)).toEqual({
      ok: false,
      sourceMissing: expect.stringContaining(dataset.path),
    });
  });
});

describe("splits", () => {
  test("stratifying keeps the shares of classes and of a number's quantiles, and a lone class in training", async () => {
    const rows = [...measurements, { ...measurements[0], x: -1, kind: "lone" }];
    const classes = await build(rows, { targets: ["kind"], metric: "accuracy", split: { kind: "stratified" } });
    expect(tally(classes.test, "kind")).toEqual({ common: 30, scarce: 10 });
    expect(classes.task.spec.classes).toEqual(["common", "lone", "scarce"]);

    const { test } = await build(measurements, { targets: ["x"], split: { kind: "stratified" } });
    const deciles = test.map(({ x }) => ({ decile: String(Math.floor(Number(x) / 20)) }));
    expect(Object.values(tally(deciles, "decile"))).toEqual(Array(10).fill(4));
  });

  test("a withheld group key splits the task and its folds, and is kept private", async () => {
    const { task, train, test } = await build(measurements, {
      split: { kind: "group", column: "person" },
      withheld: withheld("person"),
    });
    const people = new Map(
      (await readCells(task.path, "private/split_keys.csv")).map(({ id, person }) => [id, person]),
    );
    expect(train[0]).not.toHaveProperty("person");
    expect(new Set(test.map(({ id }) => people.get(id))).size).toBe(4);
    expect(new Set(train.map(({ id }) => people.get(id))).size).toBe(16);
    expect(new Set((await cutFolds(task, { folder: await tempFolder(), seed: 0, count: 1 }))[0].groups).size).toBe(5);
  });

  test("a compound time key is compared by type, and the files are in time order", async () => {
    const hours = rowsOf(120, (row) => ({
      month: 9 + Math.floor(row / 60),
      hour: Math.floor(row / 5) % 12,
      x: row,
      y: row,
    }));
    const { task, train, test } = await build(hours.toReversed(), {
      split: { kind: "time", column: ["month", "hour"] },
    });
    const points = [...train, ...test].map(({ x }) => Math.floor(Number(x) / 5));
    expect(points).toEqual(points.toSorted((a, b) => a - b));
    expect([train.length, test.length, task.spec.modality]).toEqual([95, 25, "time-series"]);
  });

  test("texts that differ in case, spacing or punctuation are repeats", async () => {
    const spellings = (row: number) => [`Where is card ${row}?`, `where is  card ${row}`, `WHERE IS CARD, ${row}!`];
    const rows = rowsOf(180, (row) => ({
      text: spellings(row % 60)[Math.floor(row / 60)] ?? "",
      when: row,
      y: row % 60,
    }));
    const random = await build(rows, { withheld: withheld("when") });
    expect([random.test.length, shared(random.train, random.test, "y")]).toEqual([36, []]);

    const later = [...rows, ...rowsOf(20, (row) => ({ text: `New question ${row}`, when: 200 + row, y: 100 + row }))];
    const timed = await build(later, {
      format: 3,
      withheld: withheld("when"),
      split: { kind: "time", column: "when" },
    });
    expect(timed.test).toHaveLength(20);
    expect(timed.notes).toEqual(["Dropped 20 test rows with the same features as a training row."]);
    expect(timed.description).toContain("The test set leaves out 20 rows whose features a training row has too.");
  });

  test("a description does not call rows new that differ only in their published key", async () => {
    const rows = rowsOf(200, (row) => ({
      when: row - (row % 10 === 1 ? 1 : 0),
      x: row % 10 > 1 ? row % 50 : 0,
      y: row,
    }));
    const { description } = await build(rows, { format: 2, split: { kind: "time", column: "when" } });
    expect(description).not.toContain("No test row repeats");
  });

  test("a cut series states its own period, and a query's rows are not called the source's", async () => {
    const rows = rowsOf(200, (row, random) => ({ year: 1800 + row, x: random(), y: random() }));
    const split = { kind: "time", column: "year" } as const;
    const { description } = await build(rows, { format: 2, split }, { maxRows: 50 });
    expect(description).toContain("50 of the source's 200 rows. By `year`, its rows run from 1950 to 1999.");
    const source = { kind: "query", sql: "FROM data WHERE year < 1900" } as const;
    expect((await build(rows, { format: 2, split, source }, { maxRows: 50 })).description).toContain(
      "50 rows, out of 100 that were prepared from the source. By `year`, its rows run from 1850 to 1899.",
    );
  });

  test("rows that are equal only because the features are few are split one by one", async () => {
    const census = rowsOf(300, (row, random) => ({ deck: row % 4, sex: row % 3 ? "f" : "m", y: random() }));
    const { train, test, notes } = await build(census);
    expect([test.length, shared(train, test, "deck").length]).toEqual([60, 4]);
    expect(notes.join()).toContain("by chance");
  });
});

describe("size limits", () => {
  test("training rows go first, and classes keep their shares", async () => {
    const recipe = { targets: ["kind"], metric: "accuracy" };
    expect((await build(measurements, recipe, { maxRows: 100 })).task.spec.rows).toEqual({ train: 60, test: 40 });
    const { train, test } = await build(measurements, recipe, { maxRows: 40 });
    expect([train.length, tally(test, "kind")]).toEqual([20, { common: 15, scarce: 5 }]);
  });

  test("groups stay whole, and the latest times are kept", async () => {
    const grouped = await build(measurements, { split: { kind: "group", column: "person" } }, { maxRows: 105 });
    expect(Object.values(tally([...grouped.train, ...grouped.test], "person"))).toEqual(Array(10).fill(10));
    const timed = await build(measurements, { split: { kind: "time", column: "day" } }, { maxRows: 100 });
    expect([timed.train[0]?.day, timed.test[0]?.day]).toEqual([isoDay(25), isoDay(40)]);
  });

  test("large groups are sampled, so that many of them remain", async () => {
    const long = rowsOf(6000, (row, random) => ({ x: row, person: `p${row % 20}`, y: row + random() }));
    const { train, test } = await build(
      long,
      { format: 3, split: { kind: "group", column: "person" } },
      { maxRows: 1000 },
    );
    const people = [train, test].map((rows) => Object.keys(tally(rows, "person")).length);
    expect([train.length, test.length, people, shared(train, test, "person")]).toEqual([500, 500, [16, 4], []]);
  });

  test("the public files fit in a byte limit, or the limit is a defect", async () => {
    const { task } = await build(measurements, {}, { maxBytes: 6000 });
    const files = await listFiles(join(task.path, "public"));
    const sizes = await Promise.all(files.map(async (file) => (await stat(join(task.path, "public", file))).size));
    const bytes = sizes.reduce((sum, size) => sum + size);
    expect(bytes).toBeLessThanOrEqual(6000);
    expect(bytes).toBeGreaterThan(5000);
    expect(await tryBuild(measurements, {}, { maxBytes: 500 })).toMatchObject({ defects: [{ code: "too-large" }] });
  });
});

describe("sources and names", () => {
  test("a query's rows with no target are dropped, and non-finite numbers are missing", async () => {
    const sql = `SELECT if(x = 5, 'inf'::DOUBLE, x) AS x, x > 9 AS big, [person, kind] AS tags,
      CASE WHEN x < 2 THEN NULL WHEN x < 4 THEN 'nan'::DOUBLE ELSE y END AS y FROM data`;
    const { train, test, notes } = await build(measurements, { source: { kind: "query", sql } });
    expect(notes).toEqual(['Dropped 4 rows with no "y".']);
    expect([...train, ...test].filter(({ x }) => x === "")).toMatchObject([{ big: "false", tags: "p5; common" }]);
  });

  test("odd names work, and stay text in the description", async () => {
    const odd = 'a "b" | <img src=x> `c`';
    const rows = rowsOf(40, (row) => ({
      ID: row,
      row_id: row,
      rowid: 1,
      row: 2,
      [odd]: row % 2 ? "<b>*" : "[é]",
      "y'%": row,
    }));
    const columns = [{ name: odd, meaning: "<script>\n# not a heading | `kept`" }];
    const { task, train, description } = await build(rows, {
      targets: ["y'%"],
      description: { title: "T", story: "S", columns },
    });
    expect(Object.keys(train[0] ?? {})).toEqual(["row_id_2", "ID", "row_id", "rowid", "row", odd, "y'%"]);
    expect([task.spec.rows, valuesOf(train, "ID").size]).toEqual([{ train: 32, test: 8 }, 32]);
    expect(description).toContain(
      '| `` a "b" \\| <img src=x> `c` `` | text | \\<script\\> # not a heading \\| `kept` | `<b>*`, `[é]` |',
    );
  });

  test("the description gives the real counts, and ranges from the training rows only", async () => {
    const { description } = await build(measurements, { targets: ["x"], split: { kind: "time", column: "day" } });
    expect(description).toContain("| `train.csv` | 160 |");
    expect(description).toContain("| `x` | integer | **Target.** | 0 to 159 |");
    expect(description).toContain("root mean squared error");
    expect(description).toContain("id,x\n161,79.5\n");
  });
});

describe("a mistake in a recipe is a defect", async () => {
  const dataset = await datasetOf({ "data.csv": measurements });
  const query = (sql: string): RecipeFields => ({ source: { kind: "query", sql } });

  test.each<[string, string, RecipeFields]>([
    ["unknown-column", 'nearest are "person"', { withheld: withheld("Persons") }],
    ["unknown-table", 'nearest are "data"', { source: { kind: "table", table: "date" } }],
    ["unknown-metric", "rmse", { metric: "goodness" }],
    ["query-failed", "nowhere", query("SELECT * FROM nowhere")],
    ["unfit-target", "which is not a number", { targets: ["kind"] }],
    ["unfit-target", "measurements, not classes", { metric: "accuracy" }],
    ["unfit-target", "below 0", { ...query("SELECT x, y - 100 AS y FROM data"), metric: "rmsle" }],
    ["unlisted-class", "scarce", { targets: ["kind"], metric: "qwk", classes: ["common", "odd"] }],
    ["constant-target", "in all rows", query("SELECT x, 1 AS y FROM data")],
    [
      "constant-target",
      "in all test rows",
      { targets: ["kind"], metric: "accuracy", split: { kind: "time", column: "day" } },
    ],
    ["no-features", "nothing to predict from", { withheld: withheld("x", "person", "day", "kind") }],
    ["too-few-rows", "5 usable rows", query("SELECT * FROM data LIMIT 5")],
    ["too-few-groups", "2 groups", { split: { kind: "group", column: "kind" } }],
    [
      "too-few-time-points",
      "2 time points",
      { ...query("SELECT x, x % 2 AS t, y FROM data"), split: { kind: "time", column: "t" } },
    ],
    ["unreadable-time", "person", { split: { kind: "time", column: "person" } }],
    ["split-without-column", "group", { split: { kind: "group" } }],
    ["column-in-two-roles", "split's key", { split: { kind: "group", column: "y" } }],
    ["empty-test-set", "class that training lacks", { targets: ["x"], metric: "accuracy" }],
    ["custom-metric-mismatch", "no customMetric", { metric: "custom" }],
  ])("%s: %s", async (code, evidence, fields) => {
    const built = await tryBuild(dataset, fields);
    const [found] = built.ok ? [] : built.defects;
    expect(found?.code).toBe(code);
    expect(`${found?.message} ${found?.fix}`).toContain(evidence);
  });

  test("which leaves an earlier task in the folder alone", async () => {
    const { task } = await build(dataset);
    const before = await listFiles(dirname(task.path));
    expect((await tryBuild(dataset, { metric: "goodness" }, { folder: task.path })).ok).toBe(false);
    expect(await listFiles(dirname(task.path))).toEqual(before);
    await expect(tryBuild(dataset, {}, { folder: dataset.path })).rejects.toMatchObject({
      code: "dataset-in-task-folder",
    });
  });
});

test("builds a survey of 220 questions, some of which were left blank", async () => {
  const answers = ["Strongly agree with it", "Neither agree nor disagree", "Strongly disagree with it", ""];
  const rows = rowsOf(2000, (row, random) => ({
    ...Object.fromEntries(Array.from({ length: 220 }, (_, at) => [`q${at}`, answers[Math.floor(4 * random())]])),
    y: row % 100 === 0 ? "" : ["glad", "sad"][row % 2],
  }));
  const { train, test } = await build(rows, { metric: "accuracy", split: { kind: "stratified" } });
  expect([train.length, test.length]).toEqual([1584, 396]);
});

test("tells apart formulas that differ only in their case or punctuation", async () => {
  const rows = rowsOf(200, (row) => ({
    smiles: `C${row % 100}${row < 100 ? "=C" : "c"}`,
    day: isoDay(row),
    y: row % 9,
  }));
  const { notes, test } = await build(rows, {
    format: 3,
    split: { kind: "time", column: "day" },
    withheld: withheld("day"),
  });
  expect([notes, test.length]).toEqual([[], 40]);
});
