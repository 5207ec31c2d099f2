import { expect, test } from "vitest";
import { openDatabase } from "../../runtime/sql.ts";
import type { GateContext } from "../../verifier/gate.ts";
import { checkRepeats } from "../../verifier/split/repeats.ts";
import type { SplitColumn } from "../../verifier/split/rows.ts";

test("among many training rows, every repeated test row is counted and the sampled control is owned up to", async () => {
  const database = await openDatabase(":memory:");
  // One test row in ten copies a training row, and one training row in a hundred has a twin.
  await database.run(`
    CREATE VIEW train AS FROM range(500000);
    CREATE TABLE split_rows AS
    SELECT range AS row, range >= 500000 AS test, 'r' || range AS id, 'yes' AS label,
      (CASE WHEN test AND row % 10 = 0 THEN row - 499995 WHEN NOT test AND row % 200 = 1 THEN row - 1 ELSE row END / 8)::VARCHAR AS c0
    FROM range(502000)`);
  const column: SplitColumn = {
    name: "x",
    alias: "c0",
    kind: "number",
    whole: false,
    distinct: 9990,
    key: false,
    hidden: false,
  };
  const { defects, notChecked } = await checkRepeats({ database } as GateContext, [column]);
  database.close();
  expect(defects?.[0]?.message).toMatch(/^200 test rows \(10(\.0)?%\).* (1|1\.0|0\.9\d)% of training rows/);
  expect(defects?.[0]?.message).toContain("Test row `r500000` equals training row `r5`");
  expect(notChecked).toEqual([expect.stringContaining("measured on 50")]);
});
