import { expect, test } from "vitest";
import { amongSmallest, openDatabase } from "../../runtime/sql.ts";

test.each([1, 30, 5000])("the filter for the %i smallest hashes keeps them, and few others", async (wanted) => {
  const database = await openDatabase(":memory:");
  const smallest = (where: string) =>
    database.rows(`FROM range(100000) WHERE ${where} ORDER BY hash(range) LIMIT ${wanted}`);
  const filter = amongSmallest("hash(range)", wanted, 100_000);
  expect(await smallest(filter)).toEqual(await smallest("true"));
  expect(await database.number(`SELECT count(*) FROM range(100000) WHERE ${filter}`)).toBeLessThan(1.3 * wanted + 150);
  database.close();
});
