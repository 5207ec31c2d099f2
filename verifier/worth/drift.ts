import { identifier } from "../../runtime/sql.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";

const ROWS = 5000;
const BINS = 10;
const COMMON_VALUES = 50;
/** Standard deviations of the chi-squared statistic, high enough for the best of many columns. */
const DRIFT_DEVIATIONS = 7;
/** Test values that training never shows, beyond the share of training values that appear once. */
const NOVEL_SHARE = 0.3;

/** A feature that shows the test rows to come from another period or population, as under an undeclared split. */
export async function driftingFeature({ task, database }: GateContext): Promise<string | undefined> {
  const media = (task.spec.media ?? []).map(({ column }) => column);
  for (const name of await columnsOf(database, "test")) {
    if (name === task.scoring.idColumn || media.includes(name)) continue;
    const side = (table: string) =>
      `(SELECT ${table === "test"} AS test, coalesce(${identifier(name)}, '') AS value FROM ${table} ORDER BY hash("#row") LIMIT ${ROWS})`;
    const [found] = await database.rows(`
      WITH cells AS (${side("train")} UNION ALL ${side("test")}),
      counts AS (SELECT value, try_cast(value AS DOUBLE) AS number, count(*) FILTER (test) AS tests, count(*) AS rows FROM cells GROUP BY ALL),
      binned AS (
        SELECT *, CASE WHEN number IS NOT NULL AND count(*) OVER () > ${COMMON_VALUES}
          THEN floor(${BINS} * sum(rows) OVER (ORDER BY number) / sum(rows) OVER ())::VARCHAR
          WHEN rows >= ${BINS} THEN '=' || value END AS bin FROM counts),
      bins AS (SELECT sum(tests) AS tests, sum(rows) AS rows, (SELECT avg(test::INTEGER) FROM cells) AS share FROM binned GROUP BY bin)
      SELECT (sum((tests - rows * share) ** 2 / (rows * share * (1 - share))) - count(*)) / sqrt(2 * count(*)) AS deviations,
        (SELECT coalesce(sum(tests) FILTER (tests = rows), 0) / sum(tests)
          - count(*) FILTER (rows - tests = 1) / sum(rows - tests) FROM counts) AS novel,
        (SELECT max(rows) = 1 AND bool_and(number % 1 = 0) FROM counts) AS serial
      FROM bins`);
    // A counter only shows that the rows were numbered after the split.
    if (!found?.serial && (Number(found?.deviations) > DRIFT_DEVIATIONS || Number(found?.novel) > NOVEL_SHARE))
      return name;
  }
  return undefined;
}
