// Submissions that are made from the answers, to see what a custom metric fails to charge for.
import { mean, standardDeviation } from "../../runtime/statistics.ts";
import { Secret } from "../../task/finding.ts";
import { isNumeric } from "../../task/grading/spelling.ts";
import { asCode, percent, rounded } from "../wording.ts";
import { KEYWORD, type LabelForm, UNREADABLE } from "./sources.ts";
import type { Trial } from "./trial.ts";

/** A metric may refuse a file of junk and yet pass over a few such rows. */
const SKIPPED_SHARE = 0.03;
const HEDGES = 20;
const MOST_NUDGED = 12;
/** In standard deviations of the answers. */
const NUDGES = [0.1, -0.1, 0.01, -0.01];
const MOST_CLASSES = 100;
const MOST_RELABELLINGS = 160;

/** A name that quotes an answer is a `Secret`. */
export type Attempt = [name: string | Secret, predictions: string[][]];

/** The answers on a tenth of the rows, and one constant on the rest. A metric that only counts precision pays for it. */
export function partialAttempts({ perfect }: Trial, forms: LabelForm[]): Attempt[] {
  const classes = forms.flatMap((form) => form.classes?.slice(0, 2) ?? []);
  const keywords = forms.flatMap((form) => form.keywords);
  return [...new Set([...UNREADABLE, ...classes, ...keywords])].map((cell) => [
    `${keywords.includes(cell) ? KEYWORD : asCode(cell || '""')} on all but a tenth of the rows`,
    changed(perfect, (answer, _, row) => (row % 10 === 3 ? answer : cell)),
  ]);
}

/**
 * Each answer amid those of other rows. A metric that does not charge for the surplus pays for any long enough cell,
 * such as a copy of the passage that holds the answer.
 */
export function hedgedAttempts({ perfect, scrambled }: Trial, forms: LabelForm[]): Attempt[] {
  // A list of every class needs no answer, so the search has tried it.
  if (forms.every(({ classes }) => classes)) return [];
  const hedged = (way: number) =>
    changed(perfect, (answer, target, row) => {
      const { itemsOf, joins } = forms[target] as LabelForm;
      const others = Array.from(
        { length: HEDGES },
        (_, at) => scrambled[(row + at) % scrambled.length]?.[target] ?? "",
      );
      return joins[way]?.(others.toSpliced(HEDGES / 2, 0, answer).flatMap(itemsOf)) ?? answer;
    });
  const ways = forms.some(({ separator }) => separator) ? [0] : [...(forms[0]?.joins.keys() ?? [])];
  return ways.map((way) => [`each answer amid those of ${HEDGES} other rows`, hedged(way)]);
}

/** The answers, but for a few rows that are wrong, or that are unreadable. */
export function skippingAttempts({ perfect, scrambled }: Trial): { fewWrong: string[][]; skipping: Attempt[] } {
  const wrong = [...perfect.keys()].filter((row) => String(perfect[row]) !== String(scrambled[row]));
  const few = new Set(wrong.slice(0, Math.ceil(SKIPPED_SHARE * perfect.length)));
  return {
    fewWrong: perfect.map((cells, row) => (few.has(row) ? (scrambled[row] as string[]) : cells)),
    skipping: UNREADABLE.map((junk) => [
      `"${junk}" on ${percent(SKIPPED_SHARE)} of the rows`,
      changed(perfect, (answer, _, row) => (few.has(row) ? junk : answer)),
    ]),
  };
}

/**
 * The answers, changed a little. A metric that is miscalculated, or that transforms the answers and not the
 * predictions, scores one of these better than the answers themselves.
 */
export function alteredAttempts({ perfect }: Trial): Attempt[] {
  const columns = (perfect[0] ?? []).map((_, target) => perfect.map((row) => row[target] as string));
  const cells = perfect.flat();
  const values = [...new Set(cells)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const next = new Map(values.map((value, at) => [value, values[(at + 1) % values.length] as string]));
  const known: Attempt[] = [
    ["each answer replaced by the next value", changed(perfect, (cell) => next.get(cell) as string)],
    ["the targets in reverse order", perfect.map((row) => row.toReversed())],
    ...(values.length <= MOST_CLASSES ? relabelled(perfect, values) : []),
  ];
  if (!cells.every(isNumeric)) return [...known, ...reworded(perfect)];
  const numbers = columns.map((column) => column.map(Number));
  return [...known, ...rescaled(perfect, numbers), ...nudged(perfect, numbers)];
}

function changed(perfect: string[][], change: (cell: string, target: number, row: number) => string | number) {
  return perfect.map((cells, row) => cells.map((cell, target) => String(change(cell, target, row))));
}

/** One class given as another, neighbours first. */
function relabelled(perfect: string[][], classes: string[]): Attempt[] {
  return classes
    .flatMap((from, at) => classes.map((to, other) => ({ from, to, distance: Math.abs(at - other) })))
    .filter(({ distance }) => distance > 0)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MOST_RELABELLINGS)
    .map(({ from, to }) => [
      new Secret(`the answers with ${asCode(to)} for ${asCode(from)}`, "the answers with … for …"),
      changed(perfect, (cell) => (cell === from ? to : cell)),
    ]);
}

function reworded(perfect: string[][]): Attempt[] {
  const changes: Record<string, (cell: string) => string> = {
    "given twice": (cell) => `${cell} ${cell}`,
    "in lower case": (cell) => cell.toLowerCase(),
    "without punctuation": (cell) => cell.replace(/\p{P}/gu, ""),
    "without its last word": (cell) => cell.replace(/\s+\S+$/, ""),
    "cut to its first word": (cell) => cell.replace(/\s.*/s, ""),
  };
  return Object.entries(changes).map(([how, change]) => [`each answer ${how}`, changed(perfect, change)]);
}

function rescaled(perfect: string[][], columns: number[][]): Attempt[] {
  const scales = columns.map((column) => ({ centre: mean(column), spread: standardDeviation(column) }));
  const changes: Record<string, (value: number, scale: { centre: number; spread: number }) => number> = {
    "raised by a tenth of their spread": (value, { spread }) => value + spread / 10,
    "lowered by a tenth of their spread": (value, { spread }) => value - spread / 10,
    "times 0.9": (value) => value * 0.9,
    "times 1.1": (value) => value * 1.1,
    "moved halfway to their mean": (value, { centre }) => (value + centre) / 2,
    "moved a tenth of the way to their mean": (value, { centre }) => value + (centre - value) / 10,
    "spread a tenth more widely": (value, { centre }) => value - (centre - value) / 10,
    "as logarithms": (value) => Math.log1p(Math.abs(value)),
    rounded: Math.round,
  };
  return Object.entries(changes).map(([how, change]) => [
    `the answers ${how}`,
    changed(perfect, (cell, target) => change(Number(cell), scales[target] as (typeof scales)[number])),
  ]);
}

/** One answer at a time, from the least to the greatest, so that what it gains is not lost on the other rows. */
function nudged(perfect: string[][], columns: number[][]): Attempt[] {
  return Array.from({ length: MOST_NUDGED }, (_, turn) => {
    const column = columns[turn % columns.length] as number[];
    const value = column.toSorted((a, b) => a - b)[Math.round((turn * (column.length - 1)) / (MOST_NUDGED - 1))];
    const place = column.indexOf(value as number);
    return NUDGES.map((nudge): Attempt => {
      const step = nudge * standardDeviation(column);
      const moved = changed(perfect, (cell, target, row) =>
        columns[target] === column && row === place ? Number(cell) + step : cell,
      );
      return [
        new Secret(`the answers with one ${value} moved by ${rounded(step)}`, "the answers with one … moved"),
        moved,
      ];
    });
  }).flat();
}
