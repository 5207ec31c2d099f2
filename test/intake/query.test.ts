import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { materialize, openQueries, type Queries } from "../../intake/query.ts";
import type { Dataset } from "../../intake/types.ts";
import { sha256File } from "../../runtime/files.ts";
import { openDatabase } from "../../runtime/sql.ts";
import { tempFolder } from "../support/folders.ts";
import { readFiles } from "./support.ts";

const ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)";
let dataset: Dataset;
let queries: Queries;

beforeAll(async () => {
  dataset = await readFiles({ "rows.csv": "n,name\n1,a\n2,b\n3,c\n" });
  queries = await openQueries(dataset);
});
afterAll(() => queries.close());

test("a preview gives typed columns and says when it is cut", async () => {
  expect(await queries.preview("SELECT name, n / 2 AS half FROM rows ORDER BY n DESC; -- remark", 2)).toEqual({
    ok: true,
    columns: [
      { name: "name", type: "VARCHAR" },
      { name: "half", type: "DOUBLE" },
    ],
    rows: [
      ["c", 1.5],
      ["b", 1],
    ],
    truncated: true,
  });
});

test("anything but one SELECT over the tables is an outcome that changes nothing", async () => {
  const before = await sha256File(dataset.database);
  const into = join(await tempFolder(), "out.duckdb");
  for (const sql of [
    "",
    "SELECT nothing FROM rows",
    "SELECT 1; SELECT 2",
    "DROP TABLE rows",
    "SET enable_external_access = true",
    `COPY rows TO '${dataset.database}' (FORMAT csv, USE_TMP_FILE false)`,
    `FROM read_csv('${join(dataset.root, "rows.csv")}')`,
  ]) {
    expect(await queries.preview(sql, 5)).toMatchObject({ ok: false });
    expect(await materialize(dataset, sql, into)).toMatchObject({ ok: false });
  }
  expect([await sha256File(dataset.database), existsSync(into)]).toEqual([before, false]);
});

test("a query is stopped at its time limit or by a signal", async () => {
  const hurried = await openQueries(dataset, 0.1);
  expect(await hurried.preview(ENDLESS, 1)).toEqual({ ok: false, error: "The query ran past its limit of 0.1 s." });
  hurried.close();
  await expect(
    materialize(dataset, ENDLESS, join(await tempFolder(), "out.duckdb"), AbortSignal.timeout(100)),
  ).rejects.toMatchObject({ name: "TimeoutError" });
});

test("materialize stores the result as rows", async () => {
  const into = join(await tempFolder(), "out.duckdb");
  expect(await materialize(dataset, "SELECT name FROM rows WHERE n > 1", into)).toEqual({ ok: true });
  const database = await openDatabase(into);
  expect(await database.rows("FROM rows").finally(() => database.close())).toEqual([{ name: "b" }, { name: "c" }]);
});
