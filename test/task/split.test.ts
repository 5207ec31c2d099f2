import * as fc from "fast-check";
import { expect, test } from "vitest";
import { openDatabase } from "../../runtime/sql.ts";
import { cutUnits } from "../../task/split/cut.ts";
import { stableHash } from "../../task/split/hash.ts";
import { timeKeyFromText } from "../../task/split/time-key.ts";
import { gatherUnits, type SplitPlan } from "../../task/split/units.ts";

interface Example {
  x: number;
  key: number;
  label: number;
}

async function split(rows: Example[], kind: SplitPlan["kind"], total: number, threads = "2") {
  const database = await openDatabase(":memory:", { threads });
  try {
    const values = rows.map(({ x, key, label }, row) => `(${row}, ${x}, ${key}, ${label})`);
    await database.run(`CREATE TABLE example AS FROM (VALUES ${values}) AS given(row, x, k, y)`);
    const units = await gatherUnits(database, {
      source: "example",
      kind,
      seed: 1,
      features: ["x"],
      details: ["k", "y"],
      keys: ["k"],
      labels: "[y::VARCHAR]",
      stratum: kind === "stratified" ? { sql: "y", numeric: false } : undefined,
    });
    await cutUnits(database, units, { total, test: Math.round(total / 5) });
    const side = async (isTest: boolean) => {
      const query = `SELECT x, k, y FROM example JOIN placed USING (row) WHERE is_test = ${isTest} ORDER BY position`;
      return (await database.rows(query)).map(({ x, k, y }) => ({ x: Number(x), key: Number(k), label: Number(y) }));
    };
    return { train: await side(false), test: await side(true), coarse: units.coarse };
  } finally {
    database.close();
  }
}

test.each(["random", "stratified", "group", "time"] as const)(
  "a %s split keeps its promises on any rows",
  async (kind) => {
    const example = fc.record({ x: fc.nat(300), key: fc.nat(25), label: fc.nat(8) });
    const given = [
      fc.array(example, { minLength: 60, maxLength: 200, size: "max" }),
      fc.integer({ min: 20, max: 260 }),
    ] as const;
    const property = fc.asyncProperty(...given, async (rows, limit) => {
      const total = Math.min(limit, rows.length);
      const result = await split(rows, kind, total);
      const { train, test } = result;
      const inTraining = (field: keyof Example) =>
        test.filter((row) => train.some((other) => other[field] === row[field]));
      expect(train.length).toBeGreaterThan(0);
      expect(train.length + test.length).toBeLessThanOrEqual(total);
      expect(inTraining("label")).toEqual(test);
      if (!result.coarse) expect(inTraining("x")).toEqual([]);
      if (kind === "group") expect(inTraining("key")).toEqual([]);
      if (kind === "time") {
        const times = [...train, ...test].map(({ key }) => key);
        expect(times).toEqual(times.toSorted((a, b) => a - b));
        expect(inTraining("key")).toEqual([]);
      } else if (kind !== "group" && total === rows.length) {
        expect(train.length + test.length).toBe(rows.length);
      }
      expect(await split(rows.toReversed(), kind, total, "1")).toEqual(result);
    });
    await fc.assert(property, { seed: 7, numRuns: 8 });
  },
);

test("the hash is the second half of an MD5, read little-endian, in any release of DuckDB", async () => {
  const database = await openDatabase(":memory:");
  const [row] = await database.rows(`SELECT ${stableHash(["'a'"])} AS hash`);
  database.close();
  expect(row?.hash).toBe(String(0x61267769e299c331n));
});

async function inTimeOrder(texts: string[]): Promise<string[] | string> {
  const database = await openDatabase(":memory:");
  try {
    await database.run(
      `CREATE TABLE t AS FROM (VALUES ${texts.map((text, row) => `(${row}, '${text}')`)}) AS v(row, c)`,
    );
    const key = await timeKeyFromText(database, "t", "c");
    if ("problem" in key) return key.problem;
    return (await database.rows(`SELECT c FROM t ORDER BY ${key.sql}`)).map(({ c }) => String(c));
  } finally {
    database.close();
  }
}

test.each([
  [["9", "10", "100"]],
  [["1.25", "1.3", "10"]],
  [["2020-01-09", "2020-01-10 08:00:00", "2020-01-10T09:30:00Z"]],
  [["2020-01-01T05:00:00+09:00", "2020-01-01T01:00:00+00:00"]],
  [["2020/1/9", "2020/1/10", "2020/10/1"]],
  [["31/12/2019", "2/1/2020", "1/2/2020"]],
  [["12/31/19 9:00", "12/31/19 10:00", "1/2/20 8:00"]],
  [["9 Dec 2019", "1 Feb 2020"]],
  [["Jan", "Feb", "Dec"]],
  [["2019-12", "2020-02"]],
  [["2019-Q4", "2020-Q1"]],
  [["2020W9", "2020W10"]],
  [["9:30", "10:00"]],
])("times spelled %j sort by time", async (texts) => {
  expect(await inTimeOrder(texts.toReversed())).toEqual(texts);
});

test("ambiguous dates are settled by the file's order, or refused", async () => {
  expect(await inTimeOrder(["1/2/2020", "2/1/2020", "2/2/2020"])).toEqual(["1/2/2020", "2/1/2020", "2/2/2020"]);
  expect(await inTimeOrder(["5/5/2020", "1/2/2020", "2/1/2020"])).toContain("the day or the month first");
  expect(await inTimeOrder(["spring", "autumn"])).toContain("not all numbers or all dates");
});
