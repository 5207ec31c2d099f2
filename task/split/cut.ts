import { amongSmallest, type Database } from "../../runtime/sql.ts";
import { pointsHeldOut, splitsByKey, type Units } from "./units.ts";

/** More test rows than this add nothing to a ranking, and slow every grading. */
export const MOST_TEST_ROWS = 100_000;
/** Training keeps at least this many units, so that a fold can still be cut from it with one to spare. */
export const FEWEST_TRAINING_UNITS = 3;

export interface Sizes {
  /** The number of test rows wanted. It is met as nearly as whole units allow, unless the plan has a horizon. */
  test: number;
  /** The most rows that training and test may have together. */
  total: number;
  /**
   * How many rows into the line of units (see `chooseAlongLine`) the test side starts. Each further fold starts at the
   * `testEnd` of the one before.
   */
  testStart?: number;
}

export interface Cut {
  train: number;
  test: number;
  testEnd: number;
  /** Test rows dropped because training has the same features, has the same query, or lacks their class. */
  dropped: { repeats: number; queries: number; classes: number; nearTexts?: number };
}

/**
 * Splits the units into training and test rows, and makes the table `placed` (row, is_test, position, draw). `position`
 * counts from 1 over both sides: in time order under a time split, and at random otherwise. Whole units are chosen to
 * fill `pool`, and their rows are then sampled down to `sizes`.
 */
export async function cutUnits(database: Database, units: Units, sizes: Sizes, pool = sizes): Promise<Cut> {
  const { plan } = units;
  const testEnd = await (plan.given ? chooseGiven(database) : chooseAlongLine(database, units, pool));
  await thinOut(database, units, sizes);
  const dropped = await dropUnfairTestRows(database, units);
  await database.run(`
    CREATE OR REPLACE TABLE placed AS
    SELECT row, is_test, draw, row_number() OVER (ORDER BY ${plan.kind === "time" ? "unit, " : ""}draw) AS position
    FROM chosen;
    DROP TABLE chosen`);
  const count = (where: string) => database.number(`SELECT count(*) FROM placed WHERE ${where}`);
  return { train: await count("NOT is_test"), test: await count("is_test"), testEnd, dropped };
}

async function chooseGiven(database: Database): Promise<number> {
  await database.run("CREATE OR REPLACE TABLE chosen AS SELECT * EXCLUDE (stratum), given AS is_test FROM member");
  return database.number("SELECT count(*) FROM chosen WHERE is_test");
}

/**
 * Makes the table `chosen`, and returns where the test side ends.
 *
 * Every kind of split works by putting the units in a line: latest first for a time split, and otherwise at random with
 * the strata evenly interleaved. The test side is the head of the line, and training is as much of the rest as
 * `sizes.total` allows. So a smaller task still keeps its groups whole, its classes in proportion and its latest times.
 * With `testStart`, the units ahead of the test side go to training too, except under a time split, where they are
 * later than the test rows and are dropped. The units of a gap follow the test side, and are dropped too.
 */
async function chooseAlongLine(database: Database, units: Units, sizes: Sizes): Promise<number> {
  const { plan } = units;
  const { testStart = 0 } = sizes;
  const pinnedRows = await pinClasses(database, units, sizes);
  const ofGroups = plan.stratum?.ofGroups;
  const stratified = plan.stratum !== undefined && !splitsByKey(plan.kind);
  const stratumSize = ofGroups ? ", sum(size) OVER (PARTITION BY stratum) AS stratum_size" : "";
  const place = ofGroups ? START_IN_STRATUM : stratified ? PLACE_IN_STRATUM : "0";
  // Where no row is left out and draws alone decide the order, only the head of the line needs sorting.
  const atTheBack = pinnedRows + units.rows / Math.max(sizes.test, 1);
  const head =
    sizes.total >= units.rows && testStart === 0 && place === "0" && plan.kind !== "time"
      ? amongSmallest("draw", sizes.test + 1, Math.max(1, units.count - atTheBack))
      : "true";
  await database.run(`
    CREATE OR REPLACE TABLE line AS
    SELECT unit, size, pinned, place, (sum(size) OVER (ORDER BY pinned, ${lineOrder(units, sizes)} ROWS UNBOUNDED PRECEDING))::BIGINT AS reach
    FROM (SELECT *, ${place} AS place
      FROM (SELECT *, unit IN (FROM pin) AS pinned ${stratumSize} FROM unit WHERE ${head}))`);
  const trainsOnHead = testStart > 0 && plan.kind !== "time";
  const reachAfter = (start: number, count: number) =>
    database.number(`
      SELECT coalesce(max(reach), ${start}) FROM (SELECT reach FROM line WHERE reach > ${start} ORDER BY reach LIMIT ${count})`);
  // Large groups may take more test rows than were wanted, so that each class has some.
  const leadsClass = ofGroups
    ? `place = 0 AND NOT pinned AND reach <= ${Math.min(sizes.total, units.rows) / 2}`
    : "false";
  const testEnd = plan.horizon
    ? await reachAfter(testStart, plan.horizon)
    : await database.number(`
        SELECT coalesce(max(reach) FILTER (reach - size / 2 <= ${testStart + sizes.test} OR ${leadsClass}), min(reach), ${testStart})
        FROM line WHERE reach > ${testStart} AND (reach < ${units.rows} OR ${trainsOnHead} AND NOT pinned)`);
  const gapEnd = plan.gap ? await reachAfter(testEnd, plan.gap) : testEnd;
  const leastEnd = await reachAfter(gapEnd, FEWEST_TRAINING_UNITS + pointsHeldOut(plan));
  const tested = `SELECT unit FROM line WHERE reach > ${testStart} AND reach <= ${testEnd}`;
  const tooLate = plan.kind === "time" ? `reach <= ${testStart}` : "false";
  const inGap = `reach > ${testEnd} AND reach <= ${gapEnd}`;
  const surplus = `NOT pinned AND reach > ${Math.max(sizes.total - pinnedRows + gapEnd - testEnd, leastEnd)}`;
  await database.run(`
    CREATE OR REPLACE TABLE chosen AS
    SELECT * EXCLUDE (stratum), unit IN (${tested}) AS is_test FROM member
    ANTI JOIN (FROM line WHERE ${tooLate} OR ${inGap} OR ${surplus}) USING (unit);
    DROP TABLE line`);
  return testEnd;
}

/**
 * How far through its stratum a unit lies, from 0 to 1. The random offset within the unit gives even a stratum of one
 * unit its proportional chance of being tested on.
 */
const PLACE_IN_STRATUM = `
  (sum(size) OVER (PARTITION BY stratum ORDER BY pinned, draw ROWS UNBOUNDED PRECEDING) - size * (draw % 1024) / 1024)
  / sum(size) OVER (PARTITION BY stratum)`;

/** The same without the offset, so that the line starts with a unit of each stratum. A stratum's large units come last. */
const START_IN_STRATUM = `
  (sum(size) OVER (PARTITION BY stratum ORDER BY pinned, 5 * size > stratum_size, draw ROWS UNBOUNDED PRECEDING) - size)
  / stratum_size`;

function lineOrder({ plan }: Units, sizes: Sizes): string {
  // A unit much larger than the whole test side goes to the back of the line, and so to training.
  return plan.kind === "time" ? "unit DESC" : `size > ${1.5 * sizes.test}, place, draw`;
}

/** Makes the table `pin`: one unit of each class, held in training. Returns how many rows they have. */
async function pinClasses(database: Database, { plan }: Units, sizes: Sizes): Promise<number> {
  await database.run("CREATE OR REPLACE TABLE pin AS SELECT unit FROM unit LIMIT 0");
  if (plan.labels === undefined || plan.kind === "time") return 0;
  await database.run(`
    INSERT INTO pin SELECT DISTINCT arg_max(unit, draw)
    FROM (SELECT unit, unnest(labels) AS label FROM member) JOIN unit USING (unit) GROUP BY label`);
  const rows = await database.number("SELECT coalesce(sum(size), 0) FROM unit SEMI JOIN pin USING (unit)");
  if (rows <= sizes.total - sizes.test) return rows;
  await database.run("DELETE FROM pin");
  return 0;
}

/** Where the chosen units exceed the limit, keeps a sample of their rows. */
async function thinOut(database: Database, { plan }: Units, sizes: Sizes): Promise<void> {
  if ((await database.number("SELECT count(*) FROM chosen")) <= sizes.total) return;
  const test = Math.min(sizes.test, await database.number("SELECT count(*) FROM chosen WHERE is_test"));
  // A series that its publisher cut keeps the times nearest to the cut.
  const distance = plan.given && plan.kind === "time" ? "rank() OVER (ORDER BY unit) * if(is_test, 1, -1)" : "0";
  await database.run(`
    CREATE OR REPLACE TABLE chosen AS
    SELECT * EXCLUDE (leads_class, distance)
    FROM (SELECT *, draw = min(draw) OVER (PARTITION BY is_test, labels) AS leads_class, ${distance} AS distance FROM chosen)
    QUALIFY row_number() OVER (PARTITION BY is_test ORDER BY leads_class DESC, distance, draw)
      <= if(is_test, ${test}, ${sizes.total - test})`);
}

async function dropUnfairTestRows(database: Database, units: Units): Promise<Cut["dropped"]> {
  const { plan, coarse, repeats, equalByChance } = units;
  const drop = (applies: boolean, condition: string) =>
    applies ? database.number(`DELETE FROM chosen WHERE is_test AND ${condition}`) : 0;
  const inTraining = (column: string) => `${column} IN (SELECT ${column} FROM chosen WHERE NOT is_test)`;
  const labelsOf = (side: string) => `SELECT row, unnest(labels) AS label FROM chosen WHERE ${side}`;
  const withUnseenLabel = `
    SELECT row FROM (${labelsOf("is_test")})
    ANTI JOIN (SELECT DISTINCT label FROM (${labelsOf("NOT is_test")})) USING (label)`;
  return {
    repeats: await drop(
      (splitsByKey(plan.kind) || plan.given !== undefined) && repeats > 0 && !coarse && !equalByChance,
      inTraining("content"),
    ),
    queries: await drop(plan.query !== undefined, inTraining("query")),
    classes: await drop(plan.labels !== undefined, `row IN (${withUnseenLabel})`),
  };
}
