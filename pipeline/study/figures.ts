// What the rows show of a column, and of two, as figures for the classifier. It must be trained again after any change here.
import { wordsOf } from "../../intake/names.ts";
import type { Column, Table } from "../../intake/types.ts";
import { mean, ratio, standardDeviation } from "../../runtime/statistics.ts";
import { isNumeric, isRowKey } from "../builtin/columns.ts";
import { filledOnlyWith, staysWithin } from "./give-aways.ts";
import {
  agreement,
  association,
  type Cells,
  fellows,
  neighbours,
  recurs,
  resemblance,
  runsOf,
  sortedness,
} from "./sample.ts";
import type { Structure } from "./structure.ts";

/** A column is compared with at most this many others, evenly spaced. */
const MOST_COMPARED = 24;
const STRONGEST = 3;
const CLOSE_LINK = 0.7;
const MANY_LEVELS = 20;

/** A column's cells, and what the card says that it holds. */
export interface Described {
  cells: Cells;
  line?: string;
}

const stemsOf = (text = "") => wordsOf(text.replace(/\d+/g, " ")).filter((word) => word.length > 2);
const isAmount = ({ numbers, levels }: Cells) => numbers !== undefined && levels.length > MANY_LEVELS;

export function shareStem(one: Cells, other: Cells): boolean {
  const holds = (word: string, stem: string) => word === stem || (stem.length > 3 && word.includes(stem));
  return stemsOf(one.name).some((a) => stemsOf(other.name).some((b) => holds(a, b) || holds(b, a)));
}

/** Of the shorter text's words, the share that the other has too. */
function sharedWords(one?: string, other?: string): number {
  const [own, others] = [new Set(stemsOf(one)), new Set(stemsOf(other))];
  return own.intersection(others).size / (1 + Math.min(own.size, others.size));
}

/** The share of two names' pairs of letters that both have. It is high for `ncalls` and `nfcalls`. */
function sharedLetters(one: string, other: string): number {
  const pairsOf = (name: string) => new Set([...name].map((_, at) => `^${name.toLowerCase()}`.slice(at, at + 2)));
  const [own, others] = [pairsOf(one), pairsOf(other)];
  return ratio(own.intersection(others).size, own.union(others).size);
}

/** Whether two columns look like readings of one kind. */
function isPeer(one: Cells, other: Cells): boolean {
  const near = (a: number, b: number) => a <= 3 * b && b <= 3 * a;
  const size = ({ levels }: Cells) => Math.abs(Number(levels[0])) + Math.abs(Number(levels.at(-1))) || 1;
  return (
    one.column.type === other.column.type &&
    near(one.levels.length, other.levels.length) &&
    near(size(one), size(other))
  );
}

function skewOf({ numbers }: Cells): number {
  const values = [...(numbers ?? [])].filter(Number.isFinite);
  const [centre, spread] = [mean(values), standardDeviation(values)];
  return spread > 0 ? Math.asinh(mean(values.map((value) => ((value - centre) / spread) ** 3))) : 0;
}

const areTied = ({ derived }: Structure, ...names: string[]) =>
  derived.some(({ column, from }) => names.every((name) => name === column || from.includes(name)));

function profileFigures(column: Column, table: Table): (number | boolean)[] {
  const { type, distinct, missing, top, meanLength = 0 } = column;
  const present = Math.max(1, table.rows - missing);
  const [min, max] = isNumeric(column) ? [Number(column.min), Number(column.max)] : [Number.NaN, Number.NaN];
  const [commonest = 0, rarest = 0] = [top[0]?.count, top.at(-1)?.count];
  return [
    isNumeric(column),
    distinct <= 1,
    Math.log1p(distinct) / Math.log1p(present),
    isRowKey(column, table),
    ratio(missing, table.rows),
    missing > 0,
    commonest / present,
    // A design or a panel has as many rows for each value.
    commonest > 1 && rarest >= 0.98 * commonest,
    commonest > 1 && commonest * distinct <= 1.25 * present,
    min < 0,
    min === 0,
    type === "integer" && min === 1 && max === distinct && distinct > 10,
    min >= 1800 && max <= 2100,
    top[0]?.value === "0" && distinct > 2,
    Math.log1p(Math.max(0, meanLength - 1)),
  ];
}

/** How a column stands among the rest. A response goes with several others, and a design's factors go with none. */
export function columnFigures(cells: Cells, table: Table, structure: Structure): number[] {
  const { sample, keys, entities, derived, smooth, times } = structure;
  const { name } = cells;
  const others = sample.columns.filter((each) => each !== cells && each.levels.length > 1 && !keys.includes(each.name));
  const compared = others
    .filter((_, at) => at % Math.ceil(others.length / MOST_COMPARED) === 0)
    .filter((other) => !areTied(structure, name, other.name));
  const links = compared.map((other) => association(other, cells, sample)).sort((a, b) => b - a);
  const chain = compared.slice(1).map((other, at) => association(other, compared[at] as Cells, sample));
  const share = (holds: (other: Cells) => boolean) => ratio(others.filter(holds).length, others.length);
  return [
    ...profileFigures(cells.column, table),
    entities.some(({ kind, column }) => kind === "column" && column === name),
    entities.some(({ traits }) => traits.includes(name)),
    entities.some(({ occasions }) => occasions.includes(name)),
    entities.length > 0,
    times.includes(name),
    smooth.includes(name),
    share((other) => smooth.includes(other.name)),
    derived.some(({ column, from }) => column === name && from.length === 1),
    derived.some(({ from }) => from.length === 1 && from[0] === name),
    derived.some(({ column, from }) => from.length > 1 && [column, ...from].includes(name)),
    sortedness(cells),
    ratio(runsOf(cells), sample.rows * (1 - cells.chance)),
    resemblance(cells, neighbours(sample)),
    skewOf(cells),
    links[0] ?? 0,
    mean(links.slice(0, STRONGEST)) || 0,
    mean(links) - mean(chain) || 0,
    mean(chain) || 0,
    share((other) => isPeer(cells, other)),
    Math.log1p(others.filter((other) => isPeer(cells, other)).length),
    share(isAmount),
    isAmount(cells) && !others.some(isAmount),
    !cells.numbers && others.every(({ numbers }) => numbers),
    Math.log(sample.rows) / 4,
  ].map(Number);
}

/** How a column stands to a target. */
export function pairFigures(input: Described, target: Described, structure: Structure): number[] {
  const { sample, entities } = structure;
  const [own, wanted] = [input.cells, target.cells];
  const apart = sample.columns.indexOf(own) - sample.columns.indexOf(wanted);
  const missingAlike = own.column.missing > 0 && own.column.missing === wanted.column.missing;
  const link = association(own, wanted, sample);
  // Where the order of a column's values hides what they tell, as with scores written `2-1`, their equality shows it.
  const told = recurs(own)
    ? Math.max(0, (isAmount(wanted) ? resemblance : agreement)(wanted, fellows(own, sample)))
    : 0;
  return [
    1,
    link,
    Math.max(0, link - CLOSE_LINK),
    told,
    shareStem(own, wanted),
    sharedLetters(own.name, wanted.name),
    sharedWords(input.line, target.line),
    sharedWords(input.line, wanted.name),
    sharedWords(target.line, own.name),
    input.line !== undefined && input.line === target.line,
    1 / apart,
    1 / Math.abs(apart),
    isPeer(own, wanted),
    missingAlike,
    filledOnlyWith(own, wanted, (code) => code < 0 || (own.levels[0] === 0 && code === 0)),
    staysWithin(own, wanted, sample) || staysWithin(wanted, own, sample),
    areTied(structure, own.name, wanted.name),
    entities.some(({ traits }) => traits.includes(own.name) && !traits.includes(wanted.name)),
    wanted.levels.length === 2,
    isAmount(wanted),
  ].map(Number);
}
