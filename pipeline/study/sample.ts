// A bounded sample of a table in memory, and the comparisons of two columns that the study is made of.
import { readTables } from "../../intake/read-tables.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { type Database, identifier, memorySettings } from "../../runtime/sql.ts";
import { sum } from "../../runtime/statistics.ts";

const MOST_CELLS = 400_000;
const MOST_ROWS = 20_000;
const LEAST_ROWS = 400;
/** A long table is sampled in stretches of this many rows, so that rows keep their neighbours. */
const STRETCH_ROWS = 200;
const COLUMNS_PER_QUERY = 100;
const LONGEST_TEXT = 200;
const MOST_PAIRS = 2000;

/** One column of the sample, in the file's order. */
export interface Cells {
  name: string;
  column: Column;
  /** Each row's place among `levels`; -1 where it is missing. */
  codes: Int32Array;
  /** The distinct values, in order. Dates and times are seconds. */
  levels: (number | string)[];
  /** How many rows have each level. */
  counts: number[];
  /** For numbers and dates, and as 0 and 1 for a column of two values. NaN where missing. */
  numbers?: Float64Array;
  /** How often two rows drawn at random have the same value. */
  chance: number;
}

export interface Sample {
  rows: number;
  columns: Cells[];
  /** Every row, in a seeded random order. */
  order: number[];
}

/** Row `first[i]` is paired with row `second[i]`. */
export interface Pairs {
  first: number[];
  second: number[];
}

export function cellsOf(column: Column, values: (number | string | null)[]): Cells {
  const levels = [...new Set(values)].filter((value) => value !== null).sort((a, b) => (a < b ? -1 : 1));
  const places = new Map<unknown, number>(levels.map((level, place) => [level, place]));
  const codes = Int32Array.from(values.map((value) => places.get(value) ?? -1));
  const counts = levels.map(() => 0);
  let [present, equalPairs] = [0, 0];
  for (const code of codes) {
    if (code < 0) continue;
    equalPairs += counts[code] ?? 0;
    counts[code] = (counts[code] ?? 0) + 1;
    present++;
  }
  const numbers =
    typeof levels[0] === "number"
      ? Float64Array.from(values.map((value) => Number(value ?? Number.NaN)))
      : levels.length === 2
        ? Float64Array.from(codes).map((code) => (code < 0 ? Number.NaN : code))
        : undefined;
  const chance = present > 1 ? (2 * equalPairs) / (present * (present - 1)) : 1;
  return { name: column.name, column, codes, levels, counts, numbers, chance };
}

function cellSql({ name, type }: Column): string {
  const cell = identifier(name);
  if (type === "integer") return `${cell}::DOUBLE`;
  if (type === "number") return `if(isfinite(${cell}), ${cell}, NULL)`;
  if (type === "date" || type === "datetime" || type === "time") return `epoch(${cell})`;
  return `if(strlen(${cell}::VARCHAR) > ${LONGEST_TEXT}, md5(${cell}::VARCHAR), ${cell}::VARCHAR)`;
}

export async function sampleOf(dataset: Dataset, table: Table): Promise<Sample> {
  const wanted = Math.max(LEAST_ROWS, Math.min(MOST_ROWS, MOST_CELLS / table.columns.length));
  const random = seededRandom("sample");
  const stretches = Array.from({ length: Math.ceil(table.rows / STRETCH_ROWS) }, (_, at) => at);
  const drawn = shuffled(stretches, random).slice(0, Math.ceil(wanted / STRETCH_ROWS));
  // A column called rowid hides DuckDB's own.
  const hasRowid = table.columns.some(({ name }) => name.toLowerCase() === "rowid");
  const place = hasRowid ? "QUALIFY (row_number() OVER () - 1)" : "WHERE rowid";
  const where = drawn.length < stretches.length ? `${place} // ${STRETCH_ROWS} IN (${drawn})` : "";
  async function read(database: Database): Promise<Cells[]> {
    const columns: Cells[] = [];
    for (let start = 0; start < table.columns.length; start += COLUMNS_PER_QUERY) {
      const batch = table.columns.slice(start, start + COLUMNS_PER_QUERY);
      const lists = batch.map((column, at) => `to_json(list(${cellSql(column)})) AS "${at}"`);
      const [row] = await database.rows(`SELECT ${lists} FROM (FROM source.${identifier(table.name)} ${where})`);
      columns.push(...batch.map((column, at) => cellsOf(column, JSON.parse(String(row?.[at] ?? "[]")))));
    }
    return columns;
  }
  // With one thread, a list keeps the order of the rows.
  const columns = await readTables(dataset, read, { ...memorySettings(1000, table.columns.length), threads: "1" });
  const order = shuffled([...(columns[0]?.codes.keys() ?? [])], random);
  return { rows: order.length, columns, order };
}

/** Random pairs of rows that have the same value. Neighbours would agree in whatever else the file is sorted by. */
export function fellows({ codes, levels }: Cells, { order }: Sample): Pairs {
  const last = new Int32Array(levels.length).fill(-1);
  const pairs: Pairs = { first: [], second: [] };
  for (const row of order) {
    const code = codes[row] ?? -1;
    if (code < 0) continue;
    const other = last[code] ?? -1;
    last[code] = row;
    if (other < 0) continue;
    pairs.first.push(other);
    if (pairs.second.push(row) === MOST_PAIRS) break;
  }
  return pairs;
}

/** Each row with the next in the file. */
export function neighbours({ rows }: Sample): Pairs {
  const first = Array.from({ length: Math.max(0, rows - 1) }, (_, row) => row);
  return { first, second: first.map((row) => row + 1) };
}

/** Of the pairs that both have a value: how many there are, and in how many the two are equal. */
export function equalIn({ codes }: Cells, { first, second }: Pairs): { pairs: number; equal: number } {
  let [pairs, equal] = [0, 0];
  for (let at = 0; at < first.length; at++) {
    const one = codes[first[at] as number] as number;
    const other = codes[second[at] as number] as number;
    if (one < 0 || other < 0) continue;
    pairs++;
    if (one === other) equal++;
  }
  return { pairs, equal };
}

/** With fewer pairs that chance would have differ, their agreeing shows nothing. */
const LEAST_EXPECTED = 20;

/** How much of the way from chance to always the pairs agree in a column: 0 to 1. */
export function agreement(cells: Cells, among: Pairs): number {
  const { pairs, equal } = equalIn(cells, among);
  // The paired rows may be more alike than the table's, so chance is also measured among them, with their partners moved.
  const half = among.second.length >> 1;
  const strangers = equalIn(cells, { ...among, second: [...among.second.slice(half), ...among.second.slice(0, half)] });
  const expected = pairs * (1 - Math.max(cells.chance, strangers.equal / Math.max(1, strangers.pairs)));
  return expected < LEAST_EXPECTED ? 0 : 1 - (pairs - equal) / expected;
}

/** The correlation of the pairs' ranks in a column. */
export function resemblance({ codes }: Cells, { first, second }: Pairs): number {
  return correlation(
    first.map((row) => codes[row] ?? -1),
    second.map((row) => codes[row] ?? -1),
  );
}

/** How closely two columns of any type go together, from 0 to 1, on the scale of a correlation. */
export function association(one: Cells, other: Cells, sample: Sample): number {
  if (one.numbers && other.numbers) {
    const link = Math.abs(correlation(one.codes, other.codes));
    // A rare class correlates weakly even with what marks it out, so its rarity is allowed for.
    const balance = other.levels.length === 2 && one.levels.length > 2 ? Math.sqrt(2 * (1 - other.chance)) : 1;
    return Math.min(1, link / Math.max(balance, 0.4));
  }
  const [classes, told] = one.numbers ? [other, one] : [one, other];
  const pairs = fellows(classes, sample);
  return Math.sqrt(Math.max(0, told.numbers ? resemblance(told, pairs) : agreement(told, pairs)));
}

/** Whether most rows share their value with another. */
export function recurs({ levels, counts }: Cells): boolean {
  return levels.length <= 0.7 * sum(counts);
}

/** The share of a column's changes from one row to the next that go the commoner way. In a sorted file it is near 1. */
export function sortedness({ codes }: Cells): number {
  const present = codes.filter((code) => code >= 0);
  const steps = present.subarray(1).map((code, row) => Math.sign(code - (present[row] as number)));
  return 0.5 + Math.abs(sum(steps)) / (2 * Math.max(1, sum(steps.map(Math.abs))));
}

/** Of two columns' codes, over the rows that have both. */
export function correlation(one: ArrayLike<number>, other: ArrayLike<number>): number {
  let [rows, x, y, xx, yy, xy] = [0, 0, 0, 0, 0, 0];
  for (let row = 0; row < one.length; row++) {
    const a = one[row] as number;
    const b = other[row] as number;
    if (a < 0 || b < 0) continue;
    rows++;
    x += a;
    y += b;
    xx += a * a;
    yy += b * b;
    xy += a * b;
  }
  const spread = Math.sqrt((rows * xx - x * x) * (rows * yy - y * y));
  return rows >= LEAST_EXPECTED && spread > 0 ? (rows * xy - x * y) / spread : 0;
}

/** How many stretches of consecutive rows with one value there are. */
export function runsOf({ codes }: Cells): number {
  let [runs, last] = [0, -1];
  for (const code of codes) {
    if (code >= 0 && code !== last) runs++;
    if (code >= 0) last = code;
  }
  return runs;
}
