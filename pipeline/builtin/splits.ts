// Which splits are fair for a target: those whose test rows are new in the way that future data would be.
import { storyOf } from "../../intake/card/story.ts";
import { isIdName, isSplitWord, isSubjectName, wordsOf } from "../../intake/names.ts";
import type { Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import { type Steering, steeredSplit } from "../steering.ts";
import { type Entity, fixedIn, keySql, LEAST_GROUPS, membersOf } from "../study/entities.ts";
import type { Study } from "../study/index.ts";
import { cellsNamed, coverage, followsFrom, LIKELY, meaningIn } from "../study/lookups.ts";
import { agreement, type Cells, fellows, neighbours, resemblance, runsOf, sortedness } from "../study/sample.ts";
import { isMedia, isNumeric } from "./columns.ts";
import { timeOf } from "./times.ts";

const MAX_STRATA = 200;
const MAX_NUMERIC_STRATA = 20;
/** The builder drops a row that lacks its split's key. */
const LEAST_COVERAGE = 0.9;
/** Where nothing calls a grouping an entity, its rows' targets must be this alike for it to matter. */
const LEAST_RESEMBLANCE = { column: 0.05, prefix: 0.08, runs: 0.1, number: 0.25 };
const SERIES = /\btime[- ]series\b|\b(hourly|daily|weekly|monthly|quarterly|annual) (observations|series)\b/i;
const OF_TIMES = /\b(hourly|daily|weekly|monthly|quarterly|annual|over time|consecutive|chronolog\w+|time steps?)\b/i;
const STRETCHES = 50;
/** A fifth of this many groups are tested on. */
const AMPLE_GROUPS = 25;
const SURE = 0.9;
const UNLIKELY = 0.2;
const HARDLY = 0.02;
/** The classifier takes a sorted column for an entity, even where its line says this. */
const AGE_LINE = /^([\w']+ )?age\b/i;
const COUNT_LINE = /^(the )?(total )?(number|count) of (?!the\b)(\w+ )?\w+[^\Wsu]s\b/i;
const MOST_SIDES = 10;
const LEAST_FILES_PER_CLASS = 5;
const MOST_AGES = 110;
const SHORT_PANEL = { points: 10, entities: 100 };
const GIVEN_TEST = { leastShare: 0.05, mostShare: 0.5, leastRows: 200 };

/** A split's key that is no column of the table. `sql` is over the table's rows. */
interface MadeKey {
  name: string;
  sql: string;
  meaning: string;
}

export interface FairSplit {
  split: Split;
  made?: MadeKey;
}

const oneOrList = (names: string[]) => (names.length === 1 ? names[0] : names);

function freeColumnName({ table }: Study, wanted: string): string {
  const taken = new Set(table.columns.map(({ name }) => name.toLowerCase()));
  let name = wanted;
  while (taken.has(name)) name = `source_${name}`;
  return name;
}

function byEntity(study: Study, entity: Entity): FairSplit {
  if (entity.kind === "column") return { split: { kind: "group", column: entity.column } };
  const [name, meaning] =
    entity.kind === "prefix"
      ? [freeColumnName(study, "origin"), `the start of the source's ${entity.column}, which related rows share`]
      : [freeColumnName(study, "block"), `a run of consecutive source rows with the same ${entity.column}`];
  return { split: { kind: "group", column: name }, made: { name, sql: keySql(entity), meaning } };
}

/** Whether the card calls a number a quantity, and the rows that share one share nothing else. A file may be sorted by it. */
function isQuantity(study: Study, { column, kind, traits, occasions, together }: Entity, key: Cells): boolean {
  if (kind !== "column" || !key.numbers || occasions.length > 0) return false;
  if (isSubjectName(column) || isIdName(column)) return false;
  const { roles, line } = meaningIn(study, column);
  if (line === undefined) return false;
  if (COUNT_LINE.test(line) || roles.entity + roles.key < HARDLY) return true;
  if (traits.length > 0) return false;
  return AGE_LINE.test(line) || roles.entity + roles.key + roles.design < (together ? UNLIKELY : LIKELY);
}

/** Whether the card, the name, the file's path or --drop says that a column names an entity. */
function isCalledEntity(study: Study, { column: name, count, together }: Entity, { drop = [] }: Steering): boolean {
  const { columns, rows } = study.table;
  const column = columns.find((each) => each.name === name);
  const { role, roles } = meaningIn(study, name);
  if (isSubjectName(name)) return true;
  const isLikely = roles.entity + roles.key >= LIKELY || (role === "entity" && roles.entity >= LIKELY / 2);
  if (column && isLikely && !study.structure.keys.includes(name)) {
    if (column.type === "number") return role === "entity" && count ** 2 >= rows && roles.entity >= LIKELY;
    // A small number is as often an age or a grade, unless it counts from one.
    const isCode = count > MOST_AGES || together || Number(column.min) <= 1 || isIdName(name) || roles.entity >= SURE;
    return column.type !== "integer" || isCode;
  }
  if (column?.origin === "file-name" || column?.origin === "folder-name") {
    // The last part of a name counts the takes or clips, and recurs in every recording.
    const isTake = column.type === "integer" && column === columns.findLast(({ origin }) => origin === "file-name");
    return count >= AMPLE_GROUPS && !isTake;
  }
  // The gates judge an id by what it gains, but cannot judge one that is hidden from them.
  return drop.includes(name) && count ** 2 >= rows && roles.entity + roles.key >= UNLIKELY;
}

/** The entities whose rows must stay on one side, the one to split by first. */
export function entitiesFor(study: Study, targets: Cells[], steering: Steering = {}): Entity[] {
  const { entities, groupings, sample } = study.structure;
  const keyed = [...groupings, ...entities.filter(({ kind }) => kind !== "column")];
  const measured = keyed.flatMap((entity) => {
    const isNamed = entity.kind === "column" && isCalledEntity(study, entity, steering);
    if (!(isNamed || entities.includes(entity)) || targets.some(({ name }) => name === entity.column)) return [];
    const key = membersOf(entity, sample);
    if (!steering.drop?.includes(entity.column) && isQuantity(study, entity, key)) return [];
    const pairs = fellows(key, sample);
    const alike = Math.max(
      ...targets.map((target) => (target.numbers ? Math.abs(resemblance(target, pairs)) : agreement(target, pairs))),
    );
    // A group that is a class, or nearly, cannot be held out from a task of telling the classes apart.
    const isClass = targets.some(
      (target) =>
        (!target.numbers || target.levels.length <= MAX_NUMERIC_STRATA) &&
        entity.count < 2 * target.levels.length &&
        agreement(target, pairs) > 0.9,
    );
    const { role } = meaningIn(study, entity.column);
    const isPath = entity.kind === "prefix" && isMedia(key.column);
    const isPanel = entity.kind === "column" && entity.occasions.length > 0;
    const matters =
      isNamed ||
      isPath ||
      isPanel ||
      alike >= LEAST_RESEMBLANCE[entity.kind === "prefix" && !key.column.meanLength ? "number" : entity.kind];
    const isOther =
      !isNamed && !isPath && (role === "time" || role === "outcome" || followsFrom(study, entity.column, targets));
    const isUsable = entity.count >= LEAST_GROUPS && key.chance < 0.3 && coverage(key, targets) >= LEAST_COVERAGE;
    return matters && isUsable && !isClass && !isOther ? [{ entity, key, pairs, alike, isNamed }] : [];
  });
  type Measured = (typeof measured)[number];
  // Where a file's name says who is in it, its other parts and its prefixes only tell that subject's sessions apart.
  const isSubjectOfFile = ({ entity, key }: Measured) =>
    entity.kind === "column" && key.column.origin !== undefined && isSubjectName(entity.column);
  const certainty = (one: Measured) =>
    (one.isNamed || one.entity.kind === "prefix" ? 2 : one.entity.kind === "column" ? 1 : 0) +
    Number(isSubjectOfFile(one));
  const surest = measured.filter((one) => certainty(one) === Math.max(...measured.map(certainty)));
  if (surest[0]?.entity.kind === "runs") return surest.map(({ entity }) => entity);
  // Schools hold their pupils whole, so a split by school is one by pupil too, if there are schools enough.
  const holds = (outer: Measured, inner: Measured) =>
    outer.entity.count < inner.entity.count && agreement(outer.key, inner.pairs) >= 0.95;
  const isAmple = ({ entity }: Measured) => entity.count >= AMPLE_GROUPS;
  const isPassedOver = (one: Measured) =>
    surest.some(
      (other) =>
        (holds(other, one) && isAmple(other)) ||
        (holds(one, other) && !isAmple(one) && (other.isNamed || !one.isNamed)),
    );
  // The number of a question or a trial comes once for each subject, and the file keeps a subject's rows together.
  const isOccasion = ({ entity }: Measured) =>
    !entity.together && surest.some((other) => other.entity.together && other.entity.occasions.includes(entity.column));
  const isLast = (one: Measured) =>
    Number(isPassedOver(one) || isOccasion(one)) + Number(surest.some((other) => holds(other, one))) / 2;
  return surest.sort((a, b) => isLast(a) - isLast(b) || b.alike - a.alike).map(({ entity }) => entity);
}

function isTrait(study: Study, name: string): boolean {
  const { roles, line } = meaningIn(study, name);
  return roles.trait >= LIKELY || AGE_LINE.test(line ?? name);
}

/** Without a column of times, a series shows as numbers that move little from one row to the next. */
function byRowOrder(study: Study, targets: Cells[]): FairSplit[] {
  const { smooth, sample } = study.structure;
  const { card } = study.dataset;
  const next = neighbours(sample);
  const follows = (target: Cells) => smooth.length > 1 && resemblance(target, next) >= 0.5;
  const isSaid =
    SERIES.test(card?.text ?? "") && (smooth.length > 0 || targets.some((target) => resemblance(target, next) >= 0.3));
  // In a file that lists one class after another, neighbours are alike for being of one class.
  const isSorted = (target: Cells) => runsOf(target) <= 1.5 * target.levels.length;
  const isListed = (target: Cells) => !target.numbers && isSorted(target);
  // Files come in the order of their names, even where each is a series and their classes are numbers.
  const isClass = (target: Cells) => isSorted(target) && target.levels.length <= sample.rows / LEAST_FILES_PER_CLASS;
  if (study.table.columns.some(isMedia) && targets.every(isClass)) return [];
  const isShown = (target: Cells) => smooth.includes(target.name) || (follows(target) && !isListed(target));
  // Neighbours are alike in a file that is sorted by a trait, such as an age.
  const isSortKey = (cells: Cells) =>
    cells.numbers !== undefined &&
    cells.levels.length >= AMPLE_GROUPS &&
    sortedness(cells) === 1 &&
    isTrait(study, cells.name);
  if (!isSaid && (!targets.some(isShown) || sample.columns.some(isSortKey))) return [];
  const story = storyOf(card);
  // Neighbours are as alike in the order of a map or of a ranking. Whole stretches are fair for those, and claim no time.
  if (!isSaid && story && !OF_TIMES.test(`${card?.title} ${story}`)) {
    const name = freeColumnName(study, "stretch");
    const sql = `(row_number() OVER () - 1) * ${STRETCHES} // count(*) OVER ()`;
    const meaning = "a stretch of consecutive source rows, kept together because neighbouring rows are alike";
    return [{ split: { kind: "group", column: name }, made: { name, sql, meaning } }];
  }
  const name = freeColumnName(study, "step");
  const meaning = "the row's place in the source, which is treated as time because neighbouring rows are alike";
  return [{ split: { kind: "time", column: name }, made: { name, sql: "row_number() OVER ()", meaning } }];
}

/** The column that marks the publisher's test rows, with its values for them. */
export function givenTest({ structure }: Study): Split["given"] {
  for (const { name, column, levels } of structure.sample.columns.filter(({ levels }) => levels.length > 1)) {
    const values = levels.map(String);
    const flag = /^(?:is )?(train)(?:ing)?(?: set)?$|^is test$|^test set$/.exec(wordsOf(name).join(" "));
    if (flag && values.length === 2) return { column: name, test: [values[flag[1] ? 0 : 1] as string] };
    // Ids such as test17 are no sides.
    if (column.origin !== "partition" && (values.length > MOST_SIDES || !values.every(isSplitWord))) continue;
    for (const side of [/^(test|holdout)/, /^(val|dev|eval)/]) {
      const test = values.filter((value) => wordsOf(value).some((word) => isSplitWord(word) && side.test(word)));
      if (test.length > 0 && test.length < values.length) return { column: name, test };
    }
  }
  return undefined;
}

/** The first of the fair splits that the publisher's own test rows abide by, with those rows as its test set. */
function withGivenTest(study: Study, targets: Cells[], fair: FairSplit[], steering: Steering): FairSplit[] {
  const { sample } = study.structure;
  const given = givenTest(study);
  const [marker] = cellsNamed(study, given ? [given.column] : []);
  if (!given || !marker || targets.includes(marker)) return fair;
  const labelled = sample.order.filter((row) => targets.every(({ codes }) => codes[row] !== -1));
  const { test = [], train = [] } = Object.groupBy(labelled, (row) =>
    given.test.includes(String(marker.levels[marker.codes[row] ?? -1])) ? "test" : "train",
  );
  const share = test.length / labelled.length;
  const isAmple = (test.length * study.table.rows) / sample.rows >= GIVEN_TEST.leastRows;
  if (!isAmple || share < GIVEN_TEST.leastShare || share > GIVEN_TEST.mostShare) return fair;

  const abides = ({ split, made }: FairSplit) => {
    const [entity] = split.kind === "group" ? entitiesFor(study, targets, steering) : [];
    if (entity) {
      const { codes } = membersOf(entity, sample);
      return new Set(test.map((row) => codes[row])).isDisjointFrom(new Set(train.map((row) => codes[row])));
    }
    if (split.kind !== "time") return true;
    const parts = cellsNamed(study, splitColumns(split));
    const when = (row: number) =>
      made ? row : parts.reduce((place, { codes, levels }) => place * levels.length + (codes[row] ?? 0), 0);
    return Math.min(...test.map(when)) > Math.max(...train.map(when));
  };
  const kept = fair.find(abides);
  return kept ? [{ ...kept, split: { ...kept.split, given } }, ...fair.filter((other) => other !== kept)] : fair;
}

function atRandom({ table }: Study, names: string[]): FairSplit {
  const [target, ...others] = table.columns.filter(({ name }) => names.includes(name));
  const hasClasses =
    target && target.type !== "list" && target.distinct <= (isNumeric(target) ? MAX_NUMERIC_STRATA : MAX_STRATA);
  return { split: { kind: hasClasses && others.length === 0 ? "stratified" : "random" } };
}

/** The splits by a time and by an entity that the rows have, best first. */
export function keyedSplits(study: Study, names: string[], steering: Steering): FairSplit[] {
  const targets = cellsNamed(study, names);
  const entities = entitiesFor(study, targets, steering);
  const time = timeOf(study, targets);
  const entity = entities.find(({ kind }) => kind !== "runs" || !time);
  const grouped = entity ? [byEntity(study, entity)] : [];
  if (!time) return grouped;
  // A forecast of what never changes for an entity is a look-up of its earlier rows.
  const fixes = (entity: Entity, columns: Cells[]) => fixedIn(entity, columns, study.structure.sample).length > 0;
  const isFixedIn = (each: Entity) =>
    each.kind !== "runs" && fixes(each, targets) && !fixes(each, cellsNamed(study, time.columns.slice(0, 1)));
  if (entities.some(isFixedIn)) return grouped;
  const later: FairSplit = { split: { kind: "time", column: oneOrList(time.columns) } };
  const isShortPanel = entity && time.points < SHORT_PANEL.points && entity.count >= SHORT_PANEL.entities;
  return time.isCalendar && !isShortPanel ? [later, ...grouped] : [...grouped, later];
}

/**
 * The fair splits for some targets, best first: by later times, by new entities, or at random where the rows have
 * neither. There is always one, and --group or --time leaves only theirs.
 */
export function fairSplits(study: Study, names: string[], steering: Steering = {}): [FairSplit, ...FairSplit[]] {
  const asked = steeredSplit(steering);
  if (asked) return [{ split: asked }];
  const targets = cellsNamed(study, names);
  const keyed = keyedSplits(study, names, steering);
  const fair = keyed.length > 0 ? keyed : byRowOrder(study, targets);
  const random = atRandom(study, names);
  const [best = random, ...others] = withGivenTest(study, targets, fair.length > 0 ? fair : [random], steering);
  return [best, ...others];
}

/** SQL for a table's rows with a key that is made for their split. */
export function rowsSql(table: Table, { name, sql }: MadeKey): string {
  return `SELECT *, ${sql} AS ${identifier(name)} FROM ${identifier(table.name)}`;
}
