// Finds what several rows are about: a person, a firm, a recording.
import { extensionOf } from "../../intake/names.ts";
import type { Column } from "../../intake/types.ts";
import { identifier, literal } from "../../runtime/sql.ts";
import { isMedia, isMoment } from "../builtin/columns.ts";
import type { Derivation } from "./derivations.ts";
import {
  agreement,
  type Cells,
  cellsOf,
  equalIn,
  fellows,
  neighbours,
  type Pairs,
  recurs,
  runsOf,
  type Sample,
  sortedness,
} from "./sample.ts";

/** One to test on, one to validate on, and the three that a fold must leave to train on. */
export const LEAST_GROUPS = 5;
/** With fewer values, a column that nothing calls an entity is an ordinary category. */
const LEAST_UNNAMED_GROUPS = 10;
const LEAST_PAIRS = 30;
const TRAIT_AGREEMENT = 0.95;
const RUN_AGREEMENT = 0.5;
const LEAST_RUNS = 50;
const LEAST_STEADY_COLUMNS = 3;
const SEPARATORS = "-_./: ";
/** What may follow a subject in an id or a file's name: its last parts, all but its first, or its last characters. */
const PART_ENDINGS = [1, 2, 3, 4, 5].map((parts) => `([${SEPARATORS}]+[^${SEPARATORS}]*){${parts}}$`);
/** The share of paths that an ending must cut back to a folder, for folders to be what it finds. */
const LEAST_IN_FOLDERS = 0.9;
/** The digits of a row's number name nothing. */
const ROW_NUMBER = /^(row[ ._]?(names?|n(o|um|umber))?|index|unnamed.*)$/i;
const COUNTER_ENDINGS = [1, 2, 3].map((characters) => `[^.]{${characters}}(\\.[A-Za-z]\\w*)?$`);

export interface Entity {
  /** Its key; or the id or path that starts with its key; or the trait that changes where its rows end. */
  column: string;
  kind: "column" | "prefix" | "runs";
  /** For a prefix: a pattern for the rest of the id. */
  ending?: string;
  /** How many there are in the sample. */
  count: number;
  /** The columns that stay the same within one. */
  traits: string[];
  /** The columns of which no value comes twice within one: a year, a visit, an alternative to choose. */
  occasions: string[];
  /** Whether the rows of each are next to each other in the file. */
  together: boolean;
}

export function holdsYears({ type, min, max }: Column): boolean {
  return type === "integer" && Number(min) >= 1500 && Number(max) <= 2200;
}

/** Which entity each row of the sample belongs to. */
export function membersOf({ column, kind, ending = "" }: Pick<Entity, "column" | "kind" | "ending">, sample: Sample) {
  const cells = sample.columns.find(({ name }) => name === column) as Cells;
  if (kind === "column") return cells;
  const pattern = new RegExp(ending);
  const prefixes = kind === "prefix" ? cells.levels.map((level) => String(level).replace(pattern, "")) : [];
  let run = 0;
  const keyOf = (code: number, row: number) =>
    kind === "prefix" ? (prefixes[code] ?? null) : code === cells.codes[row - 1] ? run : ++run;
  return cellsOf(cells.column, Array.from(cells.codes, keyOf));
}

/** SQL for what `membersOf` gives, over the table's rows in their order. */
export function keySql({ column, kind, ending = "" }: Entity): string {
  const cell = identifier(column);
  if (kind === "prefix") return `regexp_replace(${cell}::VARCHAR, ${literal(ending)}, '')`;
  // Within a run, a row's number and its number among the rows of its value rise together.
  const start = `rowid - row_number() OVER (PARTITION BY ${cell} ORDER BY rowid)`;
  return kind === "runs" ? `concat(${cell}, ' ', ${start})` : cell;
}

/** The columns that stay the same within an entity, forms of its key included. */
export function fixedIn(entity: Entity, columns: Cells[], sample: Sample): Cells[] {
  const pairs = fellows(membersOf(entity, sample), sample);
  return columns.filter((cells) => agreement(cells, pairs) >= TRAIT_AGREEMENT);
}

function describe(key: Cells, pairs: Pairs, others: Cells[]): Omit<Entity, "column" | "kind"> {
  const neverRepeats = (cells: Cells) => {
    const { pairs: count, equal } = equalIn(cells, pairs);
    return count * cells.chance >= 10 && equal <= 0.03 * count * cells.chance;
  };
  return {
    count: key.levels.length,
    traits: others.filter((cells) => agreement(cells, pairs) >= TRAIT_AGREEMENT).map(({ name }) => name),
    occasions: others.filter(neverRepeats).map(({ name }) => name),
    together: runsOf(key) <= 1.2 * key.levels.length,
  };
}

/** Every column whose values repeat, with what the rows that share one have in common. Most are no entity. */
export function groupingsAmong(columns: Cells[], sample: Sample, functions: Derivation[]): Entity[] {
  return columns.flatMap((key): Entity[] => {
    const pairs = fellows(key, sample);
    if (key.levels.length < LEAST_GROUPS || pairs.first.length < LEAST_PAIRS || isMoment(key.column)) return [];
    // A second spelling of a key is no trait, though a measurement may be another for each entity too.
    const isFormOfKey = ({ name, levels, column: { type } }: Cells) =>
      functions.some(
        ({ column, from, how }) =>
          column === name &&
          from[0] === key.name &&
          (how === "monotone" || (levels.length === key.levels.length && type !== "number")),
      );
    const others = columns.filter((cells) => cells !== key && !isFormOfKey(cells));
    return [{ column: key.name, kind: "column", ...describe(key, pairs, others) }];
  });
}

/** Whether the data alone marks a grouping as an entity, whatever its column is called. */
export function isEvident(grouping: Entity, groupings: Entity[], sample: Sample): boolean {
  const { count, traits, occasions, together } = grouping;
  const key = membersOf(grouping, sample);
  if (count < LEAST_UNNAMED_GROUPS || key.chance > 0.15 || holdsYears(key.column) || !recurs(key)) return false;
  // What a measurement's equal values would gain a contestant is for the gates to find.
  if (key.column.type === "number") return false;
  // Each year has a country once, as each country has a year once. The entity is the one with more to show for it.
  const standing = (one: Entity) => one.traits.length + Number(one.together) + Number(!membersOf(one, sample).numbers);
  const isOccasion = groupings.some(
    (other) =>
      other.occasions.includes(grouping.column) && (standing(other) - standing(grouping) || other.count - count) > 0,
  );
  if (isOccasion) return false;
  const signs = traits.length + Number(together) + Number(together && count ** 2 >= sample.rows);
  return occasions.length > 0 || (signs >= 2 && (together || !key.numbers || count >= LEAST_RUNS));
}

/** What a pattern cuts off an id. Where a file's name is too short for it, it only finds the extension. */
function endingOf(id: string, pattern: RegExp): string | undefined {
  const ending = pattern.exec(id)?.[0];
  return ending?.toLowerCase() === extensionOf(id) ? undefined : ending;
}

/** Whether what is cut off counts the rows of each prefix from the same start, and does not just run on. */
function restarts(ids: Cells, key: Cells, ending: string): boolean {
  const pattern = new RegExp(ending);
  const endings = cellsOf(
    ids.column,
    ids.levels.map((level) => endingOf(String(level), pattern) ?? null),
  );
  const characters = Number(/\d/.exec(ending)?.[0]);
  const isSparse = ids.levels.length <= 0.6 * 10 ** characters * key.levels.length;
  return isSparse && Math.max(...endings.counts) >= 0.9 * key.levels.length;
}

/**
 * Where names differ in length, an ending takes the whole of the short ones, and their folder, which may be a class,
 * would pass for a subject. Such an ending is kept within the name, so that those files stay uncut.
 */
function withinNames(ending: string, paths: Cells): string {
  const pattern = new RegExp(ending);
  const crossing = paths.levels.filter((path) => pattern.exec(String(path))?.[0].includes("/")).length;
  const isUneven = crossing > 0 && crossing < LEAST_IN_FOLDERS * paths.levels.length;
  return isUneven ? ending.replace(`[${SEPARATORS}]`, `[${SEPARATORS.replace("/", "")}]`) : ending;
}

/** The subjects and recordings that ids and file names start with. */
export function prefixesAmong(columns: Cells[], sample: Sample): Entity[] {
  const isId = ({ column, chance }: Cells) =>
    chance * sample.rows < 1 &&
    !(column.type === "integer" && ROW_NUMBER.test(column.name)) &&
    (isMedia(column) || column.type === "integer" || (column.type === "text" && (column.meanLength ?? 1) < 1.5));
  return columns.filter(isId).flatMap((ids) => {
    const counts = new Set([ids.levels.length]);
    const parts = isMedia(ids.column) ? PART_ENDINGS.map((ending) => withinNames(ending, ids)) : PART_ENDINGS;
    const endings = ids.numbers ? COUNTER_ENDINGS : [...parts, `[${SEPARATORS}].*$`, ...COUNTER_ENDINGS];
    return endings.flatMap((ending): Entity[] => {
      const pattern = new RegExp(ending);
      const uncut = isMedia(ids.column) ? ids.levels.filter((path) => !pattern.test(String(path))).length : 0;
      if (uncut > ids.levels.length / 2) return [];
      const prefix = { column: ids.name, kind: "prefix", ending } as const;
      const key = membersOf(prefix, sample);
      const count = key.levels.length;
      if (counts.has(count) || count < LEAST_UNNAMED_GROUPS || count > 0.7 * ids.levels.length) return [];
      if (key.chance > 0.15 || (COUNTER_ENDINGS.includes(ending) && !restarts(ids, key, ending))) return [];
      counts.add(count);
      const others = columns.filter((cells) => cells !== ids);
      return [{ ...prefix, ...describe(key, fellows(key, sample), others) }];
    });
  });
}

/** Whether a number mostly rises by one from row to row and then starts again, as an age does in a panel. */
function ticks({ numbers, levels }: Cells): boolean {
  if (!numbers || levels.length < LEAST_GROUPS || levels.length > numbers.length / 10) return false;
  const rises = numbers.filter((value, row) => Math.abs(value - (numbers[row - 1] ?? 0) - 1) < 1e-3);
  return rises.length >= 0.4 * numbers.length;
}

/**
 * A panel without an id shows as columns that keep their value from one row to the next. Each such column marks runs of
 * rows, and a run that joins two entities does no harm. The steadiest come first, since they cut none in two.
 */
export function runsAmong(columns: Cells[], sample: Sample, functions: Derivation[]): Entity[] {
  const next = neighbours(sample);
  const steady = columns
    .map((cells) => ({ cells, steadiness: agreement(cells, next) }))
    .filter(({ cells, steadiness }) => steadiness >= RUN_AGREEMENT && runsOf(cells) >= LEAST_RUNS);
  const steadiest = Math.max(...steady.map(({ steadiness }) => steadiness));
  const rank = ({ cells, steadiness }: (typeof steady)[number]) =>
    steadiness >= steadiest - 0.015 ? cells.chance : 2 - steadiness;
  const isRelated = (a: Cells, b: Cells) =>
    functions.some(
      ({ column, from, how }) => how === "monotone" && [a, b].every(({ name }) => [column, ...from].includes(name)),
    );
  const unrelated = steady.filter((a, at) => !steady.slice(0, at).some((b) => isRelated(a.cells, b.cells)));
  // A file that is only sorted has steady columns too, but they climb, and nothing in it counts the years.
  const isSorted = steady.some(({ cells }) => cells.levels.length > 4 && sortedness(cells) >= 0.65);
  // In a file that lists one class after another, what follows from the class is as alike in any two of its rows.
  const classes = columns.filter((cells) => runsOf(cells) < LEAST_RUNS).map((cells) => fellows(cells, sample));
  const telling = unrelated.filter(({ cells, steadiness }) =>
    classes.every((pairs) => 1 - steadiness <= (1 - RUN_AGREEMENT) * (1 - agreement(cells, pairs))),
  );
  if (!columns.some(ticks) && (isSorted || telling.length < LEAST_STEADY_COLUMNS)) return [];
  return steady
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, 3)
    .map(({ cells }) => {
      const runs = { column: cells.name, kind: "runs" } as const;
      const key = membersOf(runs, sample);
      return { ...runs, ...describe(key, fellows(key, sample), columns) };
    });
}
