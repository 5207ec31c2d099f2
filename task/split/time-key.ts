import { type Database, literal } from "../../runtime/sql.ts";

/** A column in a type that sorts by time. Two keys compare only if they are on the same scale. */
export interface TimeKey {
  sql: string;
  scale: "number" | "moment" | "clock" | "month" | "period";
}

interface TimeFormat {
  scale: TimeKey["scale"];
  /** SQL that is null where the text cannot be read this way. */
  read(text: string): string;
}

const CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"];

function spelled(scale: TimeFormat["scale"], formats: string[]): TimeFormat {
  return { scale, read: (text) => `try_strptime(trim(${text}), [${formats.map(literal)}])` };
}

function dates(days: string[]): TimeFormat {
  const withClocks = days.flatMap((day) => CLOCKS.map((clock) => day + clock));
  return spelled("moment", withClocks);
}

function numericDates(first: string, second: string): TimeFormat {
  return dates(["%y", "%Y"].flatMap((year) => ["/", "-", "."].map((mark) => [first, second, year].join(mark))));
}

const DAY_FIRST = numericDates("%d", "%m");
const MONTH_FIRST = numericDates("%m", "%d");
const TIME_FORMATS: TimeFormat[] = [
  { scale: "number", read: (text) => `try_cast(${text} AS BIGINT) + if(contains(${text}, '.'), NULL, 0)` },
  { scale: "number", read: (text) => `try_cast(${text} AS DOUBLE)` },
  {
    scale: "moment",
    read: (text) =>
      `if(regexp_matches(${text}, '^\\s*\\d{4}\\D'), try_cast(replace(${text}, '/', '-') AS TIMESTAMPTZ)::TIMESTAMP, NULL)`,
  },
  DAY_FIRST,
  MONTH_FIRST,
  dates(["%b", "%B"].flatMap((month) => [`%d ${month} %Y`, `%d-${month}-%y`, `%d-${month}-%Y`, `${month} %d, %Y`])),
  spelled("moment", ["%Y-%m", "%Y/%m", "%Y.%m.%d", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y"]),
  spelled(
    "clock",
    CLOCKS.slice(1).map((clock) => clock.trim()),
  ),
  spelled("month", ["%b", "%B"]),
  // A year and then numbers, as in 2020-Q1, 2020W7 or the season 2019/20.
  {
    scale: "period",
    read: (text) =>
      `if(regexp_full_match(${text}, '\\D*\\d{4}(\\D+\\d{1,4})*'), regexp_extract_all(${text}, '\\d+')::INTEGER[], NULL)`,
  },
];

/** Finds the one way in which all of a text column reads as times, or says why there is none. */
export async function timeKeyFromText(
  database: Database,
  table: string,
  column: string,
): Promise<TimeKey | { problem: string }> {
  await database.run(`
    CREATE OR REPLACE TABLE spelling AS
    SELECT ${column} AS text, min(row) AS first FROM ${table} WHERE ${column} IS NOT NULL GROUP BY ALL`);
  const readsAll = async ({ read }: TimeFormat) =>
    (await database.rows(`SELECT 1 FROM spelling WHERE ${read("text")} IS NULL LIMIT 1`)).length === 0;
  const stepsBack = ({ read }: TimeFormat) =>
    database.number(`
      SELECT count(*) FILTER (back) FROM (SELECT time < lag(time) OVER (ORDER BY first) AS back
        FROM (SELECT first, ${read("text")} AS time FROM spelling))`);
  const key = ({ scale, read }: TimeFormat) => ({ scale, sql: read(column) });
  const example = async () => JSON.stringify((await database.rows("SELECT min(text) AS text FROM spelling"))[0]?.text);

  for (const format of TIME_FORMATS) {
    if (!(await readsAll(format))) continue;
    if (format !== DAY_FIRST || !(await readsAll(MONTH_FIRST))) return key(format);
    // Either format will do if it is one under which the file is in time order.
    for (const order of [DAY_FIRST, MONTH_FIRST]) if ((await stepsBack(order)) === 0) return key(order);
    return { problem: `dates such as ${await example()} could have the day or the month first` };
  }
  return { problem: `its values, such as ${await example()}, are not all numbers or all dates in one spelling` };
}
