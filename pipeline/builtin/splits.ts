import { isSubjectName, wordsOf } from "../../intake/names.ts";
import type { Column, Dataset, Table, TestRows } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import type { Finding } from "../../task/finding.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import { tooFewGroupsToSplit } from "../findings.ts";
import { type Steering, steeredSplit } from "../steering.ts";
import type { Choice } from "./choice.ts";
import { isMoment, isRowKey, named, namedLikeKey } from "./columns.ts";
import { measure, queryNumbers } from "./measure.ts";

const BY_DEFAULT = "by default; --group or --time asks for another";
/** One to test on, one to validate on, and the three that a fold must leave to train on. */
const LEAST_GROUPS = 5;
const LEAST_TIME_POINTS = 10;
const LEAST_YEARS = 5;
const PLENTY_OF_DAYS = 50;
const CALENDAR = [/^(year|yr)$/, /^(month|mnth|mo)$/, /^(day|dayofmonth)$/, /^(hour|hr)$/, /^minute$/];
const TICK = /^(time|period|day|week|month|year|instant)$/i;

const complete = (column: Column, table: Table) => column.missing <= 0.05 * table.rows;

function calendarPart(columns: Column[], pattern: RegExp | undefined): Column | undefined {
  return columns.find(({ name, type }) => type === "integer" && pattern?.test(wordsOf(name).join("")));
}

/** When each row happened: a date, a Unix time, or a year and month and so on. */
function timeColumns(columns: Column[], table: Table): Column[] {
  const usable = columns.filter((column) => complete(column, table));
  const moments = usable.filter(
    (column) =>
      column.distinct >= LEAST_TIME_POINTS &&
      !named(column, ["birth", "birthday", "birthdate", "dob", "born"]) &&
      (isMoment(column) || (named(column, ["timestamp", "time", "unix", "epoch"]) && Number(column.min) > 1e8)),
  );
  const [moment] = moments;
  if (moment) {
    const clock = usable.find(({ type }) => type === "time") ?? calendarPart(usable, CALENDAR[3]);
    // Whole days stay together, unless there are too few to cut between.
    return moment.type === "date" && moment.distinct < PLENTY_OF_DAYS && clock ? [moment, clock] : [moment];
  }
  const parts = CALENDAR.map((pattern) => calendarPart(usable, pattern));
  const leading = parts.slice(0, parts.includes(undefined) ? parts.indexOf(undefined) : undefined) as Column[];
  const points = leading.reduce((product, { distinct }) => product * distinct, 1);
  if (leading.length >= 2 && points >= LEAST_TIME_POINTS) return leading;
  // A counter is otherwise withheld as a row's key, and no gate would then see that the rows are a series.
  return usable
    .filter((column) => column.type === "integer" && TICK.test(column.name) && isRowKey(column, table))
    .slice(0, 1);
}

/** A year alone is as often an attribute, such as a car's. It is a time where each country or firm has one row a year. */
async function panelYear(columns: Column[], table: Table, dataset: Dataset): Promise<Column[]> {
  const year = calendarPart(columns, CALENDAR[0]);
  if (!year || year.distinct < LEAST_YEARS) return [];
  const members = columns.filter(({ type, distinct }) => type === "text" && distinct * year.distinct <= 2 * table.rows);
  const pairs = members.map(({ name }) => `count(DISTINCT (${identifier(name)}, ${identifier(year.name)})) = count(*)`);
  return (await measure(dataset, table, pairs)).includes(1) ? [year] : [];
}

/**
 * The withheld key that some published traits give away, if there is one: a column within which they never change. It
 * keeps an entity's rows together more surely than the traits do.
 */
export async function keyBehind(traits: string[], withheld: Column[], table: Table, dataset: Dataset) {
  const keys = withheld.filter((column) => isEntityKey(column, table) && column.distinct >= LEAST_GROUPS);
  const determined = keys.map(
    ({ name }) => `count(DISTINCT (${[name, ...traits].map(identifier)})) = count(DISTINCT row(${identifier(name)}))`,
  );
  return keys[(await measure(dataset, table, determined)).indexOf(1)]?.name;
}

function isEntityKey(column: Column, table: Table): boolean {
  const repeats = column.distinct > 2 && column.distinct <= 0.8 * table.rows;
  const isNamed = isSubjectName(column.name) || namedLikeKey(column);
  return isNamed && repeats && complete(column, table) && column.type !== "number";
}

/** The gates judge any other id by what it gains. They cannot judge one that --drop hides from them. */
function isSubject(column: Column, table: Table, { drop = [] }: Steering): boolean {
  const isHiddenId = drop.includes(column.name) && column.distinct ** 2 >= table.rows;
  return isEntityKey(column, table) && (isSubjectName(column.name) || isHiddenId);
}

/**
 * Holds out rows that are new in the way that future data would be: later, of other groups, or neither. It goes by --group
 * or --time, and then by `columns`, which leave out the targets. `stratify` is for a target of classes.
 */
export async function chooseSplit(
  dataset: Dataset,
  table: Table,
  evidence: { columns: Column[]; steering: Steering; stratify: boolean },
): Promise<Choice<Split> & { warnings: Finding[] }> {
  const { columns, steering, stratify } = evidence;
  const asked = steeredSplit(steering);
  if (asked) return { value: asked, reason: `from --${asked.kind}`, warnings: [] };

  const dated = timeColumns(columns, table);
  const time = (dated.length > 0 ? dated : await panelYear(columns, table, dataset)).map(({ name }) => name);
  const subjects = columns.filter((column) => isSubject(column, table, steering));
  const group = subjects.find(({ distinct }) => distinct >= LEAST_GROUPS);
  const keyed = steeredSplit(time.length > 0 ? { time } : { group: group && [group.name] });
  if (keyed) {
    if (!dataset.testRows) return { value: keyed, reason: BY_DEFAULT, warnings: [] };
    const reason = `since the test rows ${keyed.kind === "time" ? "come later" : "are of other groups"}`;
    if (await testRowsAreNew(dataset, table, dataset.testRows, keyed)) return { value: keyed, reason, warnings: [] };
    const rest = columns.filter(({ name }) => !splitColumns(keyed).includes(name));
    return chooseSplit(dataset, table, { ...evidence, columns: rest });
  }
  const warnings = subjects.map(({ name, distinct }) => tooFewGroupsToSplit({ column: name, groups: distinct }));
  return { value: { kind: stratify ? "stratified" : "random" }, reason: BY_DEFAULT, warnings };
}

/** Whether the user's own test rows stand to their training rows as this split would have them. */
async function testRowsAreNew(
  dataset: Dataset,
  table: Table,
  { placeColumn }: TestRows,
  split: Split,
): Promise<boolean> {
  const keys = splitColumns(split).map(identifier);
  const [train, test] = ["IS NULL", "IS NOT NULL"].map(
    (placed) => `(
      SELECT {${keys.map((key, at) => `key${at}: ${key}`)}} AS key FROM source.${identifier(table.name)}
      WHERE ${identifier(placeColumn)} ${placed} AND ${keys.map((key) => `${key} IS NOT NULL`).join(" AND ")})`,
  );
  const areLater = `(SELECT min(key) FROM ${test}) >= (SELECT max(key) FROM ${train})`;
  const areOthers = `NOT EXISTS (${test} INTERSECT ${train})`;
  return (await queryNumbers(dataset, [split.kind === "time" ? areLater : areOthers]))[0] === 1;
}
