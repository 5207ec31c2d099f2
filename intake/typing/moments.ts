import { literal } from "../../runtime/sql.ts";
import { wordsOf } from "../names.ts";
import { quoted } from "../wording.ts";
import { type ColumnParser, type FormatDetector, matcher } from "./parser.ts";

type Order = "dmy" | "mdy";

const CLOCK =
  /(?:^|(?<joint>T|,? +))(?<hour>\d{1,2}):(?<rest>\d\d(?::\d\d(?<fraction>\.\d{1,9})?)?)(?<half> ?[ap]m)?(?<zone> ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?$/i;
const EITHER_ORDER = /^(\d{1,2})([-/])(\d{1,2})\2(\d{4}|\d\d)(?!\d)/;
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
const NAMED_MONTH = new RegExp(
  String.raw`^(?:[a-z]{3,9},? )?(?:\d{1,2}[- /]?${MONTH}[- /,]*|${MONTH}[- ]\d{1,2}(?:, |[- ]))(?:\d{4}|\d\d)$`,
  "i",
);
/** An offset from UTC, in SQL's syntax, after the end of the clock that it belongs to. */
const OFFSET = literal(String.raw`(:\d\d(?:\.\d+)?(?: ?[apAP][mM])?) ?([-+])(\d\d):?(\d\d)?$`);
const MOST_FORMATS = 16;
/** Spreadsheet day numbers from 1954 to 2064. */
const SERIAL_DAY = String.raw`[2-5]\d{4}(?:\.\d+)?`;

function year(digits: string): string {
  return digits.length === 4 ? "%Y" : "%y";
}

function namedMonthFormat(day: string): string {
  const month = new RegExp(`^${MONTH}$`, "i");
  return day.replace(/[a-z]+|\d+/gi, (part, at: number) => {
    if (/\d/.test(part)) return at + part.length === day.length ? year(part) : "%d";
    const letter = month.test(part) ? "b" : "a";
    return `%${part.length === 3 ? letter : letter.toUpperCase()}`;
  });
}

/** The strptime format of a date without its time. */
function dayFormat(day: string, order: Order): string | undefined {
  const [, separator] = /^\d{4}([-/.])\d{1,2}\1\d{1,2}$/.exec(day) ?? [];
  if (separator) return `%Y${separator}%m${separator}%d`;
  if (/^(1[89]|20)\d\d-\d\d$/.test(day)) return "%Y-%m";
  // Points are used only where the day comes first. Short forms such as 1.2.10 are version numbers.
  if (/^(\d{1,2}\.\d{1,2}\.\d{4}|\d\d\.\d\d\.\d\d)$/.test(day)) return `%d.%m.${year(day.split(".")[2] ?? "")}`;
  const [whole, , joint = "", , digits = ""] = EITHER_ORDER.exec(day) ?? [];
  if (whole === day) return [...(order === "dmy" ? ["%d", "%m"] : ["%m", "%d"]), year(digits)].join(joint);
  return NAMED_MONTH.test(day) ? namedMonthFormat(day) : undefined;
}

interface Moment {
  format: string;
  hasDay: boolean;
  isMidnight: boolean;
  hasOffset: boolean;
}

function momentOf(value: string, order: Order, inUtc: boolean): Moment | undefined {
  const clock = CLOCK.exec(value);
  const day = clock?.index === 0 ? "" : dayFormat(value.slice(0, clock?.index), order);
  if (day === undefined) return undefined;
  if (!clock) return { format: day, hasDay: true, isMidnight: true, hasOffset: false };
  const { joint = "", hour, rest = "", fraction = "", half = "", zone = "" } = clock.groups ?? {};
  const seconds = (rest.length > 2 ? ":%S" : "") + (fraction === "" ? "" : fraction.length > 7 ? ".%n" : ".%f");
  const format = `${day}${joint}${half ? "%I" : "%H"}:%M${seconds}${half.replace(/[ap]m/i, "%p")}${inUtc ? zone.replace(/[-+].*/, "%z") : zone.replace(/ ?[-+].*/, "")}`;
  const isMidnight =
    !/[1-9]/.test(inUtc ? rest + zone : rest) && (half ? hour === "12" && /a/i.test(half) : Number(hour) === 0);
  return { format, hasDay: day !== "", isMidnight, hasOffset: /[-+]/.test(zone) };
}

/** Whether the day or the month comes first, if a number above 12 in some date proves it. */
export function provenOrder(values: string[]): Order | undefined {
  const dates = values.map((value) => EITHER_ORDER.exec(value));
  const dayFirst = dates.some((date) => Number(date?.[1]) > 12);
  const monthFirst = dates.some((date) => Number(date?.[3]) > 12);
  return dayFirst === monthFirst || dates.includes(null) ? undefined : dayFirst ? "dmy" : "mdy";
}

function ambiguousDate(value: string): ColumnParser {
  return {
    kind: "ambiguous",
    sql: (cell) =>
      String.raw`CASE WHEN regexp_matches(${cell}, '^(0?\d|1[0-2])[-/](0?\d|1[0-2])[-/]\d\d') THEN ${cell} END`,
    code: "ambiguous-date",
    value,
    problem: "could have the day or the month first, and no other date settles it",
    remedy: "Pass --date-order dmy or --date-order mdy.",
  };
}

export const momentFormat: FormatDetector = (values, { given, shown }) => {
  const open = values.filter((value) => EITHER_ORDER.test(value));
  const order = provenOrder(open) ?? given.dateOrder ?? shown.dateOrder;
  const inUtc = given.firstRules === true;
  const moments: Moment[] = [];
  for (const value of values) {
    const moment = momentOf(value, order ?? "dmy", inUtc);
    if (moment === undefined || moment.hasDay !== (moments[0] ?? moment).hasDay) return undefined;
    moments.push(moment);
  }
  if (order === undefined && open[0] !== undefined) return ambiguousDate(open[0]);
  // A two-digit year is tried first, because %Y would take 24 for a year of antiquity.
  const formats = [...new Set(moments.map((moment) => moment.format))].sort().reverse();
  if (formats.length > MOST_FORMATS) return undefined;
  const isDate = moments.every((moment) => moment.isMidnight);
  // The local clock is kept, because the day and the hour are what a model learns from.
  const isLocal = !inUtc && moments.some((moment) => moment.hasOffset);
  const sql = (written: string) => {
    const cell = isLocal ? String.raw`regexp_replace(${written}, ${OFFSET}, '\1')` : written;
    // Given a list of formats, try_strptime carries one row's UTC offset into the next.
    const parsed = `coalesce(${formats.map((format) => `try_strptime(${cell}, ${literal(format)})::TIMESTAMP`)})`;
    if (!moments[0]?.hasDay) return `${parsed}::TIME`;
    const isSound = `${parsed} BETWEEN '1000-01-01' AND '9999-12-31 23:59:59'`;
    return isDate
      ? `CASE WHEN ${isSound} AND ${parsed} = ${parsed}::DATE THEN ${parsed}::DATE END`
      : `CASE WHEN ${isSound} THEN ${parsed} END`;
  };
  const isIso = formats.every((format) => /^(%Y-%m-%d[T ]?)?(%H:%M(:%S(\.%f)?)?Z?)?$/.test(format));
  const details = [
    open.length > 0 && `the ${order === "dmy" ? "day" : "month"} first`,
    formats.some((format) => format.includes("%y")) && "years from 1969 to 2068",
    formats.some((format) => format.includes("%z")) && "offsets converted to UTC",
    isLocal && "the local clock kept and its offset from UTC left off",
    formats.includes("%Y-%m") && "each month as its first day",
  ].filter(Boolean);
  const note = `${moments[0]?.hasDay ? "dates" : "times"} such as ${quoted(values[0] ?? "")}${details.map((detail) => `, with ${detail}`).join("")}`;
  const offsetSql = (cell: string) => {
    const part = (group: number) => `regexp_extract(${cell}, ${OFFSET}, ${group})`;
    const number = (group: number) => `coalesce(TRY_CAST(${part(group)} AS DOUBLE), 0)`;
    return `CASE WHEN ${sql(cell)} IS NOT NULL THEN if(${part(2)} = '-', -1, 1) * (${number(3)} + ${number(4)} / 60) END`;
  };
  return { kind: "typed", sql, note: isIso && !isLocal ? undefined : note, ...(isLocal && !isDate && { offsetSql }) };
};

/** Numbers are dates only in a column that is named as one: 20240131, or a spreadsheet's day number. */
export const numberedDateFormat: FormatDetector = (values, { name }) => {
  const words = wordsOf(name);
  if (
    !words.some((word) => /^(date|datetime|datum|fecha)$/.test(word)) ||
    words.some((word) => /^(to|id|key|days|since|num|count)$/.test(word))
  )
    return undefined;
  if (values.every((value) => /^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$/.test(value))) {
    const sql = (cell: string) => `CASE WHEN strlen(${cell}) = 8 THEN try_strptime(${cell}, '%Y%m%d')::DATE END`;
    return { kind: "typed", sql, note: `dates such as ${quoted(values[0] ?? "")}` };
  }
  if (!values.every(matcher(SERIAL_DAY))) return undefined;
  const hasTimes = values.some((value) => !Number.isInteger(Number(value)));
  const sql = (cell: string) => {
    const moment = `TIMESTAMP '1899-12-30' + to_seconds(round(TRY_CAST(${cell} AS DOUBLE) * 86400))`;
    const pattern = hasTimes ? SERIAL_DAY : String.raw`[2-5]\d{4}(?:\.0+)?`;
    return `CASE WHEN regexp_full_match(${cell}, '${pattern}') THEN (${moment})::${hasTimes ? "TIMESTAMP" : "DATE"} END`;
  };
  return { kind: "typed", sql, note: `dates from a spreadsheet's day numbers, such as ${quoted(values[0] ?? "")}` };
};

/** Day numbers under any other name stay numbers, since they could be seconds or amounts. */
export function mayBeDayNumbers(name: string, values: string[]): boolean {
  const isTimely = wordsOf(name).some((word) =>
    /^(day|time|timestamp|when|at|on|created|updated|start|end)$/.test(word),
  );
  return isTimely && values.length > 0 && values.every(matcher(SERIAL_DAY));
}
