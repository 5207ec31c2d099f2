import { wordsOf } from "../../intake/names.ts";
import type { Database } from "../../runtime/sql.ts";
import type { Finding } from "../../task/finding.ts";
import { timeKeyFromText } from "../../task/split/time-key.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { entityIgnored, timeOrderIgnored } from "./findings.ts";
import { asNumber, type SplitColumn } from "./rows.ts";

const ENTITY_NAME =
  /(^|[^a-z])(id|subject|user|patient|speaker|customer|client|person|participant|author|session|device|account|household|group|entity)([^a-z]|$)/;
const TIME_NAME = /(^|[^a-z])(time|timestamp|date|datetime|epoch|instant)([^a-z]|$)/;
const CALENDAR_NAMES = [/^(year|yr)$/, /^(month|mnth|mon|week)$/, /^day$/, /^(hour|hr)$/];

/** With fewer values, a column is a category, and too few groups to split by. */
const LEAST_GROUPS = 15;
const LEAST_SEEN_SHARE = 0.3;
/** An amount that is mostly zero has many values too, but no entity holds half the rows. */
const LARGEST_GROUP_SHARE = 0.5;
/** A number on more rows than this, such as no time spent, is a state of its own, so the others must be alike too. */
const COMMON_AMOUNT_SHARE = 0.25;
const MOST_CANDIDATES = 20;
/** How much more alike than strangers the targets of related rows must be. 0 is chance and 1 is equality. */
const LEAST_RESEMBLANCE = 0.15;
/** The same for a column of measurements. It is higher, since rows that are merely repeated share those too. */
const LEAST_TRAIT_RESEMBLANCE = 0.3;
/** Resemblance is a mean over pairs, so by chance it reaches about this over the root of their number. */
const CHANCE_DEVIATIONS = 4;
/** Under a random split nearly all test rows lie within the training period. */
const LEAST_INTERLEAVED = 0.5;

type Resemblance = (pairs: string) => Promise<number>;

/** Warns where the rows have entities or a time order, and the split is by neither. */
export async function checkUndeclaredStructure(
  context: GateContext,
  columns: SplitColumn[],
): Promise<Partial<GateResult>> {
  const { database, task } = context;
  const kind = task.spec.split?.kind;
  if (kind === "group" || kind === "time") return {};
  const resemblance = await openResemblance(database, task.scoring.prediction === "number");
  const time = await ignoredTime(database, columns, resemblance);
  const others = columns.filter((column) => !time?.columns.includes(column));
  const entity = await ignoredEntity(database, others, resemblance);
  return { warnings: [time?.warning, entity].filter((warning) => warning !== undefined) };
}

/** Measures pairs of targets `a` and `b`, drawn from the view `split_targets`, against pairs of strangers. */
async function openResemblance(database: Database, numeric: boolean): Promise<Resemblance> {
  const target = numeric ? `percent_rank() OVER (ORDER BY ${asNumber("target")})` : "label";
  await database.run(
    `CREATE OR REPLACE TABLE split_targets AS SELECT *, ${target} AS a, hash(row, 1) AS draw FROM split_sample`,
  );
  const measure = async (pairs: string) => {
    const apart = numeric ? "(a - b) ** 2" : "(a <> b)::INTEGER";
    const [found] = await database.rows(`SELECT avg(${apart}) AS apart, count(b) AS pairs FROM (${pairs})`);
    return { apart: Number(found?.apart), pairs: Number(found?.pairs) };
  };
  const strangers = await measure("SELECT a, lag(a) OVER (ORDER BY draw) AS b FROM split_targets");
  return async (pairs) => {
    const related = await measure(pairs);
    const resemblance = 1 - related.apart / strangers.apart;
    return Math.abs(resemblance) > CHANCE_DEVIATIONS / Math.sqrt(related.pairs) ? resemblance : 0;
  };
}

async function timeOrders(database: Database, columns: SplitColumn[]) {
  const orders: { columns: SplitColumn[]; sql: string[] }[] = [];
  for (const column of columns) {
    if (column.kind === "number" || column.whole) {
      if (column.kind === "serial" || TIME_NAME.test(wordsOf(column.name).join(" "))) {
        orders.push({ columns: [column], sql: [asNumber(column.alias)] });
      }
    } else if (column.distinct >= LEAST_GROUPS && (column.kind === "category" || column.kind === "serial")) {
      const time = await timeKeyFromText(database, "split_sample", column.alias);
      if ("sql" in time && time.scale === "moment") return [{ columns: [column], sql: [time.sql] }];
    }
  }
  const numbers = columns.filter(({ kind }) => kind === "number");
  const parts = CALENDAR_NAMES.map((pattern) => numbers.find(({ name }) => pattern.test(name.trim().toLowerCase())));
  const calendar = parts.filter((part) => part !== undefined);
  if (parts[0]) orders.unshift({ columns: calendar, sql: calendar.map(({ alias }) => asNumber(alias)) });
  return orders;
}

async function ignoredTime(database: Database, columns: SplitColumn[], resemblance: Resemblance) {
  for (const order of await timeOrders(database, columns)) {
    const interleaved = await database.number(`
      SELECT avg((place < last)::INTEGER) FILTER (test) FROM (
        SELECT test, place, max(place) FILTER (NOT test) OVER () AS last
        FROM (SELECT test, rank() OVER (ORDER BY ${order.sql}) AS place FROM split_targets))`);
    if (!(interleaved >= LEAST_INTERLEAVED)) continue;
    const alike = await resemblance(`SELECT a, lag(a) OVER (ORDER BY ${order.sql}, draw) AS b FROM split_targets`);
    // A date is plainly a time. A counter or a duration needs the measurement before it is worth a warning.
    const dated = order.columns.every(({ kind, whole }) => kind !== "number" && !whole);
    if (alike < LEAST_RESEMBLANCE && !(dated && alike > 0)) continue;
    const names = order.columns.map(({ name }) => name);
    const warning = timeOrderIgnored({
      columns: names,
      share: interleaved,
      resemblance: alike,
      repair: alike >= LEAST_RESEMBLANCE ? { kind: "split", split: { kind: "time", column: names } } : undefined,
    });
    return { columns: order.columns, warning };
  }
  return undefined;
}

async function ignoredEntity(database: Database, columns: SplitColumn[], resemblance: Resemblance) {
  const named = ({ name }: SplitColumn) => ENTITY_NAME.test(wordsOf(name).join(" "));
  const rows = await database.number("SELECT count(*) FROM split_sample");
  const candidates = columns
    // With no id in sight, a trait that never changes, such as a height, names the entity.
    .filter(
      ({ kind, whole, distinct }) =>
        kind === "category" || kind === "text" || (kind === "number" && (whole || distinct <= rows / 3)),
    )
    .filter((column) => column.distinct >= (named(column) ? 3 : LEAST_GROUPS))
    .sort((a, b) => Number(named(b)) - Number(named(a)) || b.distinct - a.distinct)
    .slice(0, MOST_CANDIDATES);

  let strongest: { strength: number; warning: Finding } | undefined;
  for (const column of candidates) {
    const { alias, name, distinct, kind } = column;
    const seen = await database.number(`
      SELECT avg(coalesce(${alias} IN (SELECT ${alias} FROM split_sample WHERE NOT test), false)::INTEGER)
      FROM split_sample WHERE test`);
    if (!(seen >= LEAST_SEEN_SHARE)) continue;
    const shares = `(SELECT ${alias}, count(*) / ${rows} AS share FROM split_sample GROUP BY ${alias})`;
    const largest = await database.number(`SELECT max(share) FROM ${shares}`);
    if (largest > LARGEST_GROUP_SHARE) continue;
    const amongGroupsUpTo = (share: number) =>
      resemblance(`
        SELECT a, lag(a) OVER (PARTITION BY ${alias} ORDER BY draw) AS b
        FROM split_targets WHERE ${alias} IN (SELECT ${alias} FROM ${shares} WHERE share <= ${share})`);
    let alike = await amongGroupsUpTo(1);
    if (kind === "number" && largest > COMMON_AMOUNT_SHARE && alike >= LEAST_RESEMBLANCE) {
      alike = Math.min(alike, await amongGroupsUpTo(COMMON_AMOUNT_SHARE));
    }
    const ofQuantity = kind === "number" && alike >= LEAST_RESEMBLANCE ? await adjacent(column, resemblance) : 0;
    const beyond = alike - Math.max(ofQuantity, 0);
    const least = kind === "number" && !column.whole ? LEAST_TRAIT_RESEMBLANCE : LEAST_RESEMBLANCE;
    if (beyond < least && !named(column) && kind !== "text") continue;
    const strength = beyond + Number(named(column));
    if (strongest && strongest.strength >= strength) continue;
    const warning = entityIgnored({
      column: name,
      values: distinct,
      share: seen,
      resemblance: Math.max(alike, 0),
      repair: distinct >= LEAST_GROUPS ? { kind: "split", split: { kind: "group", column: name } } : undefined,
    });
    strongest = { strength, warning };
  }
  return strongest?.warning;
}

/** A quantity, such as an age, makes rows with adjacent values alike too. An entity's number does not. */
function adjacent({ alias }: SplitColumn, resemblance: Resemblance): Promise<number> {
  return resemblance(`
    WITH placed AS (
      SELECT a, dense_rank() OVER (ORDER BY ${asNumber(alias)}) AS place,
        row_number() OVER (PARTITION BY ${asNumber(alias)} ORDER BY draw) AS member
      FROM split_targets WHERE ${alias} IS NOT NULL)
    SELECT one.a, next.a AS b FROM placed one JOIN placed next ON next.place = one.place + 1 AND next.member = one.member`);
}
