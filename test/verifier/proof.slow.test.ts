import { rm } from "node:fs/promises";
import { beforeAll, expect, test } from "vitest";
import type { Dataset } from "../../intake/types.ts";
import type { GateContext } from "../../verifier/gate.ts";
import { proofGate } from "../../verifier/proof/index.ts";
import { needsSandbox, sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { build, datasetOf, type RecipeFields, rowsOf } from "../task/recipes.ts";

const rows = rowsOf(60, (row, random) => ({
  hour: row,
  shop: `shop ${row % 3}`,
  price: Math.round(1000 * random()) / 10,
  demand: Math.floor(100 * random()),
  late: Number(row % 5 === 0 || random() < 0.3),
}));
let dataset: Dataset;
beforeAll(async () => {
  dataset = await datasetOf({ "data.csv": rows });
});

const query = (sql: string) => ({ source: { kind: "query", sql } }) as const;
const script = (lines: string, file = "tables/data.csv") =>
  ({
    source: {
      kind: "script",
      code: `import pandas as pd\nd = pd.read_csv("${file}")\n${lines}\nd[["hour", "shop", "price", "f", "y"]].to_csv("rows.csv", index=False)`,
    },
  }) as const;
const byTime = { split: { kind: "time", column: "hour" } } as const;
const ahead = (gap?: number) => ({ split: { kind: "time", column: "hour", horizon: 6, gap } }) as const;
const withFeature = (feature: string, target = "demand") =>
  query(`SELECT hour, shop, price, ${feature} AS f, ${target} AS y FROM data`);
const window = (from: number | string, to: number, part = "") =>
  `OVER (${part} ORDER BY hour ROWS BETWEEN ${from} PRECEDING AND ${to} PRECEDING)`;
const byShop = [{ column: "shop", references: "shop" }];

async function prove(fields: RecipeFields, from = dataset, before?: () => Promise<void>) {
  const { task } = await build(from, fields);
  await before?.();
  return proofGate.run({ task, executor: sharedExecutor(), workFolder: await tempFolder() } as GateContext);
}

async function expectLeak(fields: RecipeFields, columns = ["f"]): Promise<void> {
  const { defects } = await prove(fields);
  expect(defects).toMatchObject([{ code: "reads-test-labels", columns, repair: { kind: "withhold", columns } }]);
}

async function expectProof(fields: RecipeFields): Promise<void> {
  expect(await prove(fields)).toMatchObject({
    defects: [],
    notChecked: [],
    evidence: [expect.stringContaining("moves")],
  });
}

test.each<[string, RecipeFields]>([
  ["a trailing mean", { ...withFeature(`avg(demand) ${window(3, 1)}`), ...byTime }],
  [
    "a running count",
    { ...withFeature(`sum(late) ${window("UNBOUNDED", 1, "PARTITION BY shop")}`, "late"), ...byTime },
  ],
  ["a mean over all rows", withFeature("round(avg(demand) OVER (PARTITION BY shop), 1)")],
  ["today's value beside tomorrow's", { ...withFeature("demand", "lead(demand) OVER (ORDER BY hour)"), ...byTime }],
  [
    "a rank of what the target is derived from",
    withFeature("rank() OVER (ORDER BY demand, hour)", "(demand > 50)::INT"),
  ],
])("%s is caught in a query", (_, fields) => expectLeak(fields));

test("of several lags, those shorter than the horizon are named", () => {
  const lags = [1, 5, 6].map((lag) => `lag(demand, ${lag}) OVER (ORDER BY hour) AS lag${lag}`);
  return expectLeak({ ...query(`SELECT hour, ${lags}, demand AS y FROM data`), ...ahead() }, ["lag1", "lag5"]);
});

test.each<[string, RecipeFields]>([
  ["a trailing mean from before the horizon", { ...withFeature(`avg(demand) ${window(8, 6)}`), ...ahead() }],
  [
    "a running count from before the horizon",
    { ...withFeature(`sum(late) ${window("UNBOUNDED", 2, "PARTITION BY shop")}`, "late"), ...ahead() },
  ],
  [
    "a rise over the horizon beside today's value",
    { ...withFeature("demand", "(lead(demand, 6) OVER (ORDER BY hour) > demand)::INT"), ...ahead() },
  ],
  ["a label that is above the median", withFeature("price", "(demand > median(demand) OVER ())::INT")],
  [
    "a class that is filtered and recoded",
    query("SELECT price, (shop = 'shop 1')::INT AS y FROM data WHERE shop <> 'shop 0'"),
  ],
  ["a comparison with a published column", withFeature("price * 2", "(demand > price)::INT")],
  [
    "a filter and an order by the label",
    query("SELECT price, demand AS y FROM data WHERE demand > 10 ORDER BY demand"),
  ],
  [
    "a mean over rows that are not in the task",
    query(`SELECT shop, price, f, demand AS y FROM data
      JOIN (SELECT shop, avg(demand) AS f FROM data WHERE hour < 20 GROUP BY shop) USING (shop) WHERE hour >= 20`),
  ],
])("%s is proved", (_, fields) => expectProof(fields));

test("a trailing mean of a count of rows is caught", async () => {
  const trips = rowsOf(300, (_, random) => ({ hour: Math.floor(40 * random()), fare: random() }));
  const sql = `SELECT hour, count(*) AS y, avg(count(*)) ${window(3, 1)} AS f FROM data GROUP BY hour`;
  const { defects } = await prove({ ...query(sql), ...byTime }, await datasetOf({ "data.csv": trips }));
  expect(defects).toMatchObject([{ columns: ["f"] }]);
});

test("a target that spans several hours needs a gap", async () => {
  const source = withFeature("price", "sum(demand) OVER (ORDER BY hour ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING)");
  expect((await prove({ ...source, ...ahead(1) })).defects).toMatchObject([{ code: "labels-overlap" }]);
  await expectProof({ ...source, ...ahead(2) });
});

test("a side table that sums test labels is caught, and one of the past is proved", async () => {
  const sql = "SELECT shop, avg(demand) AS usual FROM data GROUP BY shop";
  const { defects } = await prove({
    targets: ["demand"],
    sideTables: [{ table: "usual", sql, rows: "all", keys: byShop }],
  });
  expect(defects).toMatchObject([{ repair: { kind: "drop-side-table", file: "usual.csv" } }]);
  const sideTables: RecipeFields["sideTables"] = [{ table: "data", rows: "past", timeColumn: "hour", keys: byShop }];
  await expectProof({ targets: ["demand"], ...byTime, sideTables });
});

test("one table's rows need no source, and a query says when it has none", async () => {
  const own = await datasetOf({ "data.csv": rows });
  const remove = () => rm(own.path, { recursive: true, force: true });
  const trainSql = "SELECT shop, avg(demand) AS usual FROM train GROUP BY shop";
  const plain = await prove(
    { targets: ["demand"], sideTables: [{ table: "usual", trainSql, rows: "all", keys: byShop }] },
    own,
    remove,
  );
  expect(plain).toMatchObject({ notChecked: [], evidence: [expect.stringContaining("one table")] });
  expect(await prove(withFeature("price"), own)).toMatchObject({
    skipped: true,
    notChecked: [expect.stringContaining("no longer at")],
  });
});

test("rows that are picked by their labels are left unproved, and not rejected", async () => {
  const sql =
    "SELECT hour, shop, price, demand AS y FROM data QUALIFY row_number() OVER (PARTITION BY shop ORDER BY demand, hour) <= 10";
  expect(await prove(query(sql))).toMatchObject({ defects: [], notChecked: [expect.stringContaining("not proved")] });
});

test("a query that is not repeatable is a defect", async () => {
  expect((await prove(withFeature("random()"))).defects).toMatchObject([{ code: "not-repeatable", columns: ["f"] }]);
});

needsSandbox.describe("in a script", () => {
  const trailing = (lag: number) => `d["y"] = d.demand; d["f"] = d.y.shift(${lag}).rolling(3).mean()`;
  const running = (lag: number) =>
    `d["y"] = d.late; d["f"] = d.groupby("shop").y.transform(lambda y: y.shift(${lag}).cumsum())`;

  test.each<[string, RecipeFields]>([
    ["a trailing mean of the raw file", { ...script(trailing(1), "raw/data.csv"), ...byTime }],
    ["a running count", { ...script(running(1)), ...byTime }],
    ["a mean over all rows", script('d["y"] = d.demand; d["f"] = d.groupby("shop").y.transform("mean")')],
  ])("%s is caught", (_, fields) => expectLeak(fields));

  test.each([trailing(6), running(2)])("the honest twin is proved: %s", (lines) =>
    expectProof({ ...script(lines), ...ahead() }),
  );

  test("a picture that is drawn from the label is caught, whatever its name", async () => {
    const code = `d["y"] = d.demand; d["f"] = [f"files/{hour}.png" for hour in d.hour]
import os; from PIL import Image; os.mkdir("files")
for path, y in zip(d.f, d.y): Image.new("L", (2, 2), y).save(path)`;
    await expectLeak({ ...script(code), media: [{ column: "f", kind: "image" }] });
  });
});
