import { expect, test } from "vitest";
import { amongSmallest, openDatabase, openDatabaseFor } from "../../runtime/sql.ts";

test.each([1, 30, 5000])("the filter for the %i smallest hashes keeps them, and few others", async (wanted) => {
  const database = await openDatabase(":memory:");
  const smallest = (where: string) =>
    database.rows(`FROM range(100000) WHERE ${where} ORDER BY hash(range) LIMIT ${wanted}`);
  const filter = amongSmallest("hash(range)", wanted, 100_000);
  expect(await smallest(filter)).toEqual(await smallest("true"));
  expect(await database.number(`SELECT count(*) FROM range(100000) WHERE ${filter}`)).toBeLessThan(1.3 * wanted + 150);
  database.close();
});

test("small databases share an instance, but no table or time zone", async () => {
  const [one, other] = [await openDatabaseFor({ files: [] }), await openDatabaseFor({ files: [] })];
  await one.run("CREATE TABLE train AS SELECT 1; SET SESSION TimeZone = 'Pacific/Apia'");
  await expect(other.rows("FROM train")).rejects.toThrow("does not exist");
  await other.run("CREATE TABLE train AS SELECT 2");
  expect([await one.number("FROM train"), await other.number("FROM train")]).toEqual([1, 2]);
  expect(await other.number("SELECT (current_setting('TimeZone') = 'Pacific/Apia')::INT")).toBe(0);
  const oneIsOpen = `SELECT count(*) FROM duckdb_databases() WHERE database_name = '${(await one.rows("SELECT current_database() AS name"))[0]?.name}'`;
  expect(await other.number(oneIsOpen)).toBe(1);
  one.close();
  await expect.poll(() => other.number(oneIsOpen)).toBe(0);
  other.close();
});
