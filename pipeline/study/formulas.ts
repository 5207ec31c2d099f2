// Finds the columns that are sums, differences, products or ratios of others, by least squares.
import { mean } from "../../runtime/statistics.ts";
import type { Cells, Sample } from "./sample.ts";

const MOST_ROWS = 1000;
const ROWS_PER_COLUMN = 5;
const LEAST_ROWS = 60;
/** The share of a column's variance that may be left before its outliers are set aside, and after. */
const LEFT_AT_FIRST = 0.1;
const LEFT_AT_LAST = 0.001;
/** A formula may fail on this share of the rows, where values were clipped, mistyped or filled in. */
const EXCEPTIONS = 0.05;
/** A term belongs to a formula if the squared error is this many times larger without it. */
const LEAST_WORTH = 1.5;
const FEW_VALUES = 10;
const NEGLIGIBLE = 1e-9;
/** A number with fractions whose size is under this may be a logarithm. */
const LARGEST_LOGARITHM = 25;

export interface Formula {
  column: string;
  from: string[];
  how: "sum" | "product";
}

interface Term {
  name: string;
  values: number[];
  /** The squared error that rounding this column's values would cause. */
  rounding: number;
}

/** The correlations of some columns. Sweeping one regresses all the others on it, and sweeping it again undoes that. */
class Regression {
  private readonly cells: Float64Array;
  private readonly size: number;

  constructor(cells: Float64Array) {
    this.cells = cells.slice();
    this.size = Math.sqrt(cells.length);
  }

  at(row: number, column: number): number {
    return this.cells[row * this.size + column] as number;
  }

  sweep(pivot: number): void {
    const { cells, size } = this;
    const divisor = this.at(pivot, pivot);
    const line = cells.slice(pivot * size, (pivot + 1) * size).map((cell) => cell / divisor);
    line[pivot] = 1 / divisor;
    for (let row = 0; row < size; row++) {
      const factor = this.at(row, pivot);
      cells[row * size + pivot] = 0;
      for (let column = 0; column < size; column++)
        cells[row * size + column] = this.at(row, column) - factor * (line[column] as number);
    }
    cells.set(line, pivot * size);
  }

  /** Regresses `target` on `candidates`, then drops those that it does as well without. */
  fit(target: number, candidates: number[]): { terms: number[]; left: number } {
    const terms = candidates.filter((term) => {
      const isNew = this.at(term, term) > NEGLIGIBLE;
      if (isNew) this.sweep(term);
      return isNew;
    });
    const left = () => Math.max(this.at(target, target), 0);
    const worth = (term: number) => this.at(term, target) ** 2 / this.at(term, term);
    while (terms.length > 0 && left() <= LEFT_AT_FIRST) {
      const weakest = terms.reduce((a, b) => (worth(b) < worth(a) ? b : a));
      if (worth(weakest) > (LEAST_WORTH - 1) * left() + NEGLIGIBLE) break;
      this.sweep(weakest);
      terms.splice(terms.indexOf(weakest), 1);
    }
    return { terms, left: left() };
  }
}

function standardised(values: number[]): { scores: Float64Array; variance: number } {
  const centre = mean(values);
  const variance = mean(values.map((value) => (value - centre) ** 2));
  return { scores: Float64Array.from(values).map((value) => (value - centre) / (Math.sqrt(variance) || 1)), variance };
}

function correlations(columns: Float64Array[]): Float64Array {
  const cells = new Float64Array(columns.length ** 2);
  for (const [row, one] of columns.entries()) {
    for (const [column, other] of columns.slice(0, row + 1).entries()) {
      let total = 0;
      for (let at = 0; at < one.length; at++) total += (one[at] as number) * (other[at] as number);
      cells[row * columns.length + column] = cells[column * columns.length + row] = total / one.length;
    }
  }
  return cells;
}

/** The terms that give `target` exactly, rounding and a few exceptions aside, if any do. */
function exactTerms(target: Term, candidates: Term[]): Term[] {
  let terms = candidates;
  let rows = [...target.values.keys()];
  for (let round = 0; round < 3; round++) {
    const columns = [...terms, target].map(({ values }) => standardised(rows.map((row) => values[row] as number)));
    const { scores, variance } = columns.at(-1) as (typeof columns)[number];
    const regression = new Regression(correlations(columns.map((column) => column.scores)));
    const fit = regression.fit(terms.length, [...terms.keys()]);
    if (variance === 0 || fit.left > LEFT_AT_FIRST) return [];
    const misses = scores.map((score, row) =>
      Math.abs(
        fit.terms.reduce((rest, at) => rest - regression.at(at, terms.length) * (columns[at]?.scores[row] ?? 0), score),
      ),
    );
    terms = terms.filter((_, at) => fit.terms.includes(at));
    // A few huge values can make up the whole variance, so the usual row must be fitted closely too.
    const median = (values: Float64Array) => values.toSorted()[values.length >> 1] ?? 0;
    const centre = median(scores);
    const spread = median(scores.map((score) => Math.abs(score - centre)).filter((gap) => gap > 0));
    const allowed = Math.max(LEFT_AT_LAST * Math.min(1, 4 * spread ** 2), (1.2 * target.rounding) / variance);
    if (fit.left <= allowed) return terms;
    // Setting aside the rare values of a column that has few would leave a formula that is none.
    if (new Set(scores).size <= FEW_VALUES) break;
    const worst = misses.toSorted()[Math.floor((1 - EXCEPTIONS / 2) * rows.length)] ?? 0;
    rows = rows.filter((_, at) => (misses[at] ?? 0) < worst);
  }
  return [];
}

/** The fullest columns, on the rows that have them all. */
function completeTerms(terms: Term[], order: number[]): Term[] {
  const present = (term: Term, rows: number[]) => rows.filter((row) => Number.isFinite(term.values[row]));
  const fullness = new Map(terms.map((term) => [term, present(term, order).length]));
  const kept = new Set<Term>();
  let rows = order;
  for (const term of terms.toSorted((a, b) => (fullness.get(b) ?? 0) - (fullness.get(a) ?? 0))) {
    const rest = present(term, rows);
    if (rest.length < Math.max(LEAST_ROWS, ROWS_PER_COLUMN * kept.size, Math.min(MOST_ROWS, order.length) / 4))
      continue;
    kept.add(term);
    rows = rest;
  }
  const used = rows.slice(0, MOST_ROWS);
  return terms
    .filter((term) => kept.has(term))
    .map((term) => ({ ...term, values: used.map((row) => term.values[row] as number) }));
}

function sumsAmong(given: Term[], order: number[]): Omit<Formula, "how">[] {
  const terms = completeTerms(given, order);
  const cells = correlations(terms.map(({ values }) => standardised(values).scores));
  const free = new Set(terms.keys());
  const found: Omit<Formula, "how">[] = [];
  // A computed column tends to follow its parts. Once explained it is no part of another, so no formula is found twice.
  for (const [at, target] of [...terms.entries()].reverse()) {
    const others = [...free].filter((other) => other !== at);
    const fit = new Regression(cells).fit(at, others);
    if (fit.left > LEFT_AT_FIRST) continue;
    const parts = exactTerms(
      target,
      terms.filter((_, other) => fit.terms.includes(other)),
    );
    if (parts.length === 0) continue;
    free.delete(at);
    found.push({ column: target.name, from: parts.map(({ name }) => name) });
  }
  return found;
}

export function formulasAmong(columns: Cells[], { order }: Sample): Formula[] {
  const numeric = columns.filter(({ numbers }) => numbers);
  const rows = order.slice(0, 4 * MOST_ROWS);
  const term = ({ name, numbers = new Float64Array() }: Cells, change: (value: number) => number, rounding = 0) => ({
    name,
    values: rows.map((row) => change(numbers[row] as number)),
    rounding,
  });
  const mayBeLogarithm = ({ column, levels }: Cells) =>
    column.type === "number" && levels.every((level) => Math.abs(Number(level)) < LARGEST_LOGARITHM);
  // Whole numbers that take few values would be within their rounding of anything that predicts them well.
  const plain = (cells: Cells) =>
    term(cells, Number, cells.column.type === "integer" && cells.levels.length > FEW_VALUES ? 1 / 12 : 0);
  const varied = numeric.filter(({ levels }) => levels.length > 2);
  const logarithms = (cells: Cells) => (Number(cells.levels[0]) >= 0 ? [term(cells, Math.log)] : []);
  const spaces: [Formula["how"], Term[]][] = [
    ["sum", numeric.map(plain)],
    ["product", varied.flatMap(logarithms)],
  ];
  if (varied.some(mayBeLogarithm)) {
    spaces.push(
      ["product", varied.flatMap((cells) => (mayBeLogarithm(cells) ? [plain(cells)] : logarithms(cells)))],
      ["sum", varied.map((cells) => (mayBeLogarithm(cells) ? term(cells, Math.exp) : plain(cells)))],
    );
  }
  const found = new Map<string, Formula>();
  for (const [how, terms] of spaces) {
    for (const formula of sumsAmong(terms, [...rows.keys()])) {
      const members = JSON.stringify([formula.column, ...formula.from].sort());
      if (!found.has(members)) found.set(members, { ...formula, how });
    }
  }
  return [...found.values()];
}
