// When a row was observed, as against when somebody was born or how long something took.
import { wordsOf } from "../../intake/names.ts";
import { holdsYears, LEAST_GROUPS } from "../study/entities.ts";
import type { Study } from "../study/index.ts";
import { coverage, followsFrom, meaningIn } from "../study/lookups.ts";
import { agreement, type Cells, fellows, runsOf, sortedness } from "../study/sample.ts";
import { isMoment } from "./columns.ts";

const LEAST_COVERAGE = 0.95;
const YEAR_SECONDS = 31_557_600;
const DAY_SECONDS = 86_400;
const PLENTY_OF_DAYS = 50;
/** The largest values of a month, a day, an hour and a minute. Each starts again, so none is a time by itself. */
const CYCLES = [[12], [28, 29, 30, 31], [18, 21, 22, 23, 24], [45, 50, 55, 59]];
const LARGEST_CYCLE = 53;
/** From here a number is a Unix time, or a date written as 240131 or 20240131. */
const LEAST_STAMP = 100_000;
/** In a table with one row for each thing, nothing in the data tells when it began from when it was observed. */
const ORIGIN = /\b(birth(day|date)?|born|dob|built|construct(ed|ion)|manufactured?|founded|model year)\b/i;
/** A date gives way to an earlier one only if that is nearly as likely to be a time of observation. */
const RIVAL_TIME = 0.8;
const PERIOD = /^\d{4}(\D+\d{1,4})+$/;

export interface Time {
  /** The coarsest first, such as a year and then a month. */
  columns: string[];
  points: number;
  /** Whether it is the world's time, and not one that starts again for each entity. */
  isCalendar: boolean;
}

/** Whether a column's values are dates or years, whatever they are the dates of. */
export function isDated(cells: Cells): boolean {
  return isMoment(cells.column) || holdsYears(cells.column);
}

/** The share of rows on which one dated column is later than another, less the share on which it is earlier. */
export function lateness(one: Cells, other: Cells): number {
  const inYears = holdsYears(one.column) || holdsYears(other.column);
  // Noon is no later than its own day.
  const inDays = [one, other].some(({ column }) => column.type === "date");
  const at = (cells: Cells, row: number) => {
    const value = cells.numbers?.[row] ?? Number.NaN;
    if (inYears) return holdsYears(cells.column) ? value : new Date(1000 * value).getUTCFullYear();
    return inDays ? Math.floor(value / DAY_SECONDS) : value;
  };
  // A season or a school year runs on into the dates of the next year.
  const slack = holdsYears(one.column) === holdsYears(other.column) ? 0 : 1;
  const gaps = Array.from(one.codes, (_, row) => at(one, row) - at(other, row)).filter(Number.isFinite);
  const signs = gaps.map((gap) => (Math.abs(gap) > slack ? Math.sign(gap) : 0));
  return signs.reduce((total, sign) => total + sign, 0) / Math.max(1, signs.length);
}

/** Whether one column is only the day of another's moments. */
function isDayOf(day: Cells, moment: Cells): boolean {
  if (day.column.type !== "date" || moment.column.type !== "datetime") return false;
  const isWithin = (seconds: number, row: number) =>
    Math.floor(seconds / DAY_SECONDS) * DAY_SECONDS === day.numbers?.[row];
  return (moment.numbers?.filter(isWithin).length ?? 0) >= LEAST_COVERAGE * day.codes.length;
}

/** In years. */
function spanOf({ column, levels }: Cells): number {
  return (Number(levels.at(-1)) - Number(levels[0])) / (holdsYears(column) ? 1 : YEAR_SECONDS);
}

function kindOf(study: Study, cells: Cells): "calendar" | "relative" | undefined {
  const { times, groupings, sample } = study.structure;
  const { name, column, levels } = cells;
  const { role, roles } = meaningIn(study, name);
  const isOccasion = groupings.some(
    (key) =>
      key.occasions.includes(name) && key.count >= levels.length / 10 && meaningIn(study, key.column).role !== "time",
  );
  if (isMoment(column)) return role === "time" || (times.includes(name) && role !== "trait") ? "calendar" : undefined;
  if (holdsYears(cells.column)) return role === "time" || times.includes(name) ? "calendar" : undefined;
  if (role !== "time" && roles.time < 0.3) return undefined;
  if (column.type === "text") return levels.every((level) => PERIOD.test(String(level))) ? "calendar" : undefined;
  const [least, most] = [Number(levels[0]), Number(levels.at(-1))];
  const isInOrder = runsOf(cells) <= 1.05 * levels.length;
  // Years written as 85 to 93, or weeks counted from long ago. A duration would start near zero.
  const isCount =
    column.type === "integer" && least > LARGEST_CYCLE && (most < 100 || levels.length >= 0.8 * (most - least));
  if (role === "time" && (least >= LEAST_STAMP || isCount)) return "calendar";
  if (isInOrder && (most > 12 || sample.rows === levels.length)) return "calendar";
  // A time that each entity has its own of is no moment at which to cut them all.
  return role === "time" && isOccasion && cells.chance * sample.rows > LEAST_GROUPS ? "relative" : undefined;
}

/** The month, day and so on that follow a year, or the hour of a day. */
function finerParts(study: Study, coarse: Cells, usable: Cells[]): Cells[] {
  const isDay = coarse.column.type === "date";
  // Whole days stay together, unless there are too few to cut between.
  if (isDay ? coarse.column.distinct >= PLENTY_OF_DAYS : Number(coarse.levels.at(-1)) >= LEAST_STAMP) return [];
  const sameCoarse = fellows(coarse, study.structure.sample);
  const free = usable.filter(
    (cells) => cells !== coarse && meaningIn(study, cells.name).roles.time >= 0.3 && agreement(cells, sameCoarse) < 0.9,
  );
  const parts: Cells[] = [];
  const clock = isDay ? free.find(({ column }) => column.type === "time") : undefined;
  if (clock) return [clock];
  for (const ends of CYCLES.slice(isDay ? 2 : 0)) {
    const fits = ({ column, levels }: Cells) =>
      column.type === "integer" && Number(levels[0]) >= 0 && Number(levels.at(-1)) <= Number(ends.at(-1));
    const part = free.find(
      (cells) => !parts.includes(cells) && fits(cells) && (isDay || ends.includes(Number(cells.levels.at(-1)))),
    );
    if (!part) break;
    parts.push(part);
  }
  return parts;
}

/** The time of observation of the rows that have the targets, if they have one with points enough to cut between. */
export function timeOf(study: Study, targets: Cells[]): Time | undefined {
  const usable = study.structure.sample.columns.filter(
    (cells) =>
      !targets.includes(cells) &&
      cells.levels.length > 1 &&
      (isDated(cells) || meaningIn(study, cells.name).roles.time >= 0.3) &&
      coverage(cells, targets) >= LEAST_COVERAGE &&
      !followsFrom(study, cells.name, targets),
  );
  const candidates = usable.flatMap((cells) => {
    const kind = kindOf(study, cells);
    if (!kind) return [];
    const parts = [cells, ...(kind === "calendar" ? finerParts(study, cells, usable) : [])];
    const labelled = [...cells.codes.keys()].filter((row) => targets.every(({ codes }) => codes[row] !== -1));
    const points = new Set(labelled.map((row) => parts.map(({ codes }) => codes[row]).join())).size;
    if (points < LEAST_GROUPS || (parts.length === 1 && cells.chance > 0.3)) return [];
    const { roles, flags, line } = meaningIn(study, cells.name);
    // But a table with one row for each month of birth is a series.
    const isSeries = parts.length > 1 && points === labelled.length;
    if (kind === "calendar" && !isSeries && ORIGIN.test(`${wordsOf(cells.name).join(" ")} ${line ?? ""}`)) return [];
    // A year alone is as often an attribute, such as a car's, unless the card, a panel or the file's order speaks for it.
    const isBacked = line !== undefined || study.structure.times.includes(cells.name) || sortedness(cells) > 0.99;
    if (holdsYears(cells.column) && parts.length === 1 && !isBacked) return [];
    const isCalendar = kind === "calendar";
    const isStamp = isMoment(cells.column) || Number(cells.levels[0]) >= LEAST_STAMP;
    const weight = 2 * Number(isCalendar) + Number(isStamp) + roles.time - 2 * flags.after;
    return [{ cells, weight, time: { columns: parts.map(({ name }) => name), points, isCalendar } }];
  });
  // Of an order's date and its delivery's, the first is when the prediction is made. But what spreads far back, as the
  // ages of cars do, is a trait.
  const yields = (one: Cells, other: Cells) => {
    const [own, others] = [spanOf(one), spanOf(other)];
    return lateness(one, other) > 0.5 ? others <= 3 * own : lateness(other, one) > 0.5 && own > 3 * others;
  };
  const timeliness = ({ name }: Cells) => meaningIn(study, name).roles.time;
  const isLate = ({ cells }: (typeof candidates)[number]) =>
    isDated(cells) &&
    candidates.some(
      ({ cells: other }) =>
        isDated(other) &&
        ((yields(cells, other) && timeliness(other) >= RIVAL_TIME * timeliness(cells)) || isDayOf(cells, other)),
    );
  return candidates.sort((a, b) => Number(isLate(a)) - Number(isLate(b)) || b.weight - a.weight)[0]?.time;
}
