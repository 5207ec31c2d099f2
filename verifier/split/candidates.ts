// The columns that could be a time or an entity. Whether one matters is measured elsewhere.
import { isIdName, isSubjectName, wordsOf } from "../../intake/names.ts";
import type { Database } from "../../runtime/sql.ts";
import { timeKeyFromText } from "../../task/split/time-key.ts";
import { asNumber, type SplitColumn } from "./rows.ts";

const TIME_NAME = /(^| )(time|timestamp|date|datetime|epoch|instant)( |$)|^(period|day|week)$/;
const CALENDAR_NAMES = [/^(year|yr)$/, /^(month|mnth|mon|week|quarter)$/, /^day$/, /^(hour|hr)$/];
/** With fewer, no test set and validation fold can both be cut. */
const LEAST_VALUES = 5;
const LEAST_UNNAMED_VALUES = 15;
const MOST_ENTITIES = 20;
const MOST_TIMES = 3;

export interface TimeOrder {
  columns: SplitColumn[];
  /** What to sort by. For a date it is one expression, in seconds. */
  sql: string[];
  kind: "date" | "number" | "counter";
}

const spoken = ({ name }: SplitColumn) => wordsOf(name).join(" ");
const isCalendarPart = (column: SplitColumn) => CALENDAR_NAMES.some((pattern) => pattern.test(spoken(column)));

export async function timeOrders(database: Database, columns: SplitColumn[]): Promise<TimeOrder[]> {
  const [dates, numbers]: [TimeOrder[], TimeOrder[]] = [[], []];
  for (const column of columns.filter(({ distinct }) => distinct >= LEAST_VALUES)) {
    if (column.kind === "number" || column.whole) {
      const kind = TIME_NAME.test(spoken(column)) ? "number" : "counter";
      if (kind === "number" || column.kind === "serial")
        numbers.push({ columns: [column], sql: [asNumber(column.alias)], kind });
    } else if (column.kind === "category" || column.kind === "serial") {
      const time = await timeKeyFromText(database, "split_sample", column.alias);
      if ("sql" in time && time.scale === "moment")
        dates.push({ columns: [column], sql: [`epoch(${time.sql})`], kind: "date" });
    }
  }
  const parts = CALENDAR_NAMES.map((pattern) => columns.find((c) => c.kind === "number" && pattern.test(spoken(c))));
  const calendar = parts.filter((part) => part !== undefined);
  if (parts[0] && calendar.reduce((points, { distinct }) => points * distinct, 1) >= LEAST_VALUES)
    numbers.unshift({ columns: calendar, sql: calendar.map(({ alias }) => asNumber(alias)), kind: "number" });
  return [...dates, ...numbers].slice(0, MOST_TIMES);
}

/** What a column's name or kind says of it, before any value is counted. */
export function namedSign(column: SplitColumn): "subject" | "text" | "id" | null {
  // In a dialogue, `user` holds what the user said.
  if (column.kind === "text") return "text";
  if (isSubjectName(column.name)) return "subject";
  return isIdName(column.name) ? "id" : null;
}

export function entityCandidates(columns: SplitColumn[], times: TimeOrder[], rows: number): SplitColumn[] {
  const isNamed = (column: SplitColumn) => Number(namedSign(column) !== null);
  return columns
    .filter((column) => !isCalendarPart(column) && !times.some((time) => time.columns.includes(column)))
    .filter(
      // With no id in sight, a trait that never changes, such as a height, names the entity.
      ({ kind, whole, distinct }) =>
        kind === "category" || kind === "text" || (kind === "number" && (whole || distinct <= rows / 2)),
    )
    .filter((column) => column.distinct >= (isNamed(column) ? LEAST_VALUES : LEAST_UNNAMED_VALUES))
    .sort((a, b) => isNamed(b) - isNamed(a) || b.distinct - a.distinct)
    .slice(0, MOST_ENTITIES);
}

/** The columns that could number the rows of one entity in a panel. */
export function occasionsAmong(columns: SplitColumn[], times: TimeOrder[]): SplitColumn[] {
  return columns.filter((column) => isCalendarPart(column) || times.some((time) => time.columns.includes(column)));
}
