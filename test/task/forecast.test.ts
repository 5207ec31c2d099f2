import { expect, test } from "vitest";
import { cutFolds } from "../../task/fold.ts";
import { tempFolder } from "../support/folders.ts";
import { build, type Cells, datasetOf, type RecipeFields, readCells, rowsOf, tryBuild } from "./recipes.ts";

/** Five shops over a hundred days. */
const sales = rowsOf(500, (row, random) => ({
  day: Math.floor(row / 5),
  shop: `00${row % 5}`,
  price: random(),
  y: Math.floor(100 * random()),
}));
const forecast = { kind: "time", column: "day", horizon: 7, gap: 3 } as const;
const byShop = [{ column: "shop", references: "shop" }];

function spanOf(rows: Cells[]): number[] {
  const days = rows.map(({ day }) => Number(day));
  return [Math.min(...days), Math.max(...days)];
}

test("a horizon and a gap cut the test set and every fold alike", async () => {
  const { task, train, test, description } = await build(sales, { split: forecast });
  expect([spanOf(train), spanOf(test), test.length]).toEqual([[0, 89], [93, 99], 35]);
  expect(description).toContain("The forecast horizon is 7 time points, which the test rows span. A gap of 3");

  const spans = [];
  for (const { input } of await cutFolds(task, { folder: await tempFolder(), seed: 0 })) {
    spans.push([...spanOf(await readCells(input, "train.csv")), ...spanOf(await readCells(input, "test.csv"))]);
  }
  expect(spans).toEqual([
    [0, 79, 83, 89],
    [0, 72, 76, 82],
    [0, 65, 69, 75],
  ]);
});

test("a size limit takes the earliest training rows, and leaves the horizon and the gap", async () => {
  const { task, train, test } = await build(sales, { split: forecast }, { maxRows: 200 });
  expect([...spanOf(train), ...spanOf(test)]).toEqual([57, 89, 93, 99]);
  const [{ input }] = await cutFolds(task, { folder: await tempFolder(), seed: 0, maxRows: 100 });
  expect([...spanOf(await readCells(input, "train.csv")), ...spanOf(await readCells(input, "test.csv"))]).toEqual([
    67, 79, 83, 89,
  ]);
});

test("a side table made from the training file is made again from each fold's own rows", async () => {
  const trainSql = "SELECT shop, sum(y) AS total FROM train GROUP BY shop";
  const { task, train } = await build(sales, {
    sideTables: [{ table: "totals", trainSql, rows: "all", keys: byShop }],
  });
  const totalsOf = (rows: Cells[]) =>
    [...Map.groupBy(rows, ({ shop }) => String(shop))]
      .map(([shop, own]) => ({ shop, total: String(own.reduce((sum, { y }) => sum + Number(y), 0)) }))
      .sort((a, b) => a.shop.localeCompare(b.shop));
  expect(await readCells(task.path, "public/totals.csv")).toEqual(totalsOf(train));
  const [{ input }] = await cutFolds(task, { folder: await tempFolder(), seed: 0, count: 1 });
  expect(await readCells(input, "totals.csv")).toEqual(totalsOf(await readCells(input, "train.csv")));
});

test("a side table made by a query follows its rule for rows", async () => {
  const sql = "SELECT day, sum(y) AS total FROM data GROUP BY day";
  const sideTables: RecipeFields["sideTables"] = [{ table: "daily", sql, rows: "past", timeColumn: "day", keys: [] }];
  const { task } = await build(sales, { split: forecast, sideTables });
  expect(spanOf(await readCells(task.path, "public/daily.csv"))).toEqual([0, 92]);
});

test("mistakes in a horizon or a side table's query are defects", async () => {
  const dataset = await datasetOf({ "data.csv": sales });
  const side = { table: "made", rows: "all", keys: byShop } as const;
  const mistakes: [RecipeFields, string][] = [
    [{ split: { kind: "random", horizon: 7 } }, "bad-horizon"],
    [{ split: { ...forecast, horizon: 46 } }, "bad-horizon"],
    [{ sideTables: [{ ...side, trainSql: "FROM data" }] }, "query-failed"],
    [{ sideTables: [{ ...side, sql: "FROM train" }] }, "query-failed"],
    [{ sideTables: [{ ...side, trainSql: "SELECT avg(y) FROM train" }] }, "unknown-column"],
    [{ sideTables: [{ ...side, rows: "training", trainSql: "FROM train" }] }, "bad-side-table"],
  ];
  for (const [fields, code] of mistakes) expect(await tryBuild(dataset, fields)).toMatchObject({ defects: [{ code }] });
});
