import { mean, standardDeviation } from "../../runtime/statistics.ts";
import { Secret } from "../../task/finding.ts";
import { isNumeric } from "../../task/grading/spelling.ts";
import { byFrequency } from "../../task/metrics/columns.ts";
import { asCode, rounded } from "../wording.ts";
import type { Trial } from "./trial.ts";

const MOST_LISTED_WORDS = 2000;
const FIXED_CONSTANTS = ["", "0", "1", "-1", "1e12", "-1e12", "nan", "inf"];
const MOST_CONSTANTS = 6;
const MOST_NUDGED = 12;
/** In standard deviations of the answers. */
const NUDGES = [0.1, -0.1, 0.01, -0.01];
const MOST_CLASSES = 100;
const MOST_RELABELLINGS = 160;

/** A name that quotes an answer is a `Secret`. */
export type Attempt = [name: string | Secret, predictions: string[][]];

/** Submissions that know nothing. */
export function blindAttempts({ perfect }: Trial): Attempt[] {
  const cells = perfect.flat();
  const everywhere = (cell: string) => perfect.map((row) => row.map(() => cell));
  const vocabulary = [...new Set(cells.flatMap((cell) => cell.match(/\S+/g) ?? []))].slice(0, MOST_LISTED_WORDS);
  const commonest = byFrequency(cells)
    .slice(0, MOST_CONSTANTS)
    .map(([cell]) => cell);
  const sorted = cells.filter(isNumeric).sort((a, b) => Number(a) - Number(b));
  const constants = new Set([...FIXED_CONSTANTS, ...commonest, ...sorted.slice(0, 1), ...sorted.slice(-1)]);
  const nameOf = (cell: string) => {
    const name = `${asCode(cell || '""')} on every row`;
    return FIXED_CONSTANTS.includes(cell) ? name : new Secret(name, "… on every row");
  };
  return [
    ...[...constants].map((cell): Attempt => [nameOf(cell), everywhere(cell)]),
    ["every known value listed on every row", everywhere(vocabulary.join(" "))],
    ...["", "nan"].map(
      (cell): Attempt => [
        `"${cell}" on all but a tenth of the rows`,
        perfect.map((row, at) => (at % 10 === 0 ? row : row.map(() => cell))),
      ],
    ),
  ];
}

/**
 * The answers, changed a little, in batches that a metric can either read or not. One that is miscalculated, or that
 * transforms the answers and not the predictions, scores one of these better than the answers themselves.
 */
export function alteredAttempts({ perfect }: Trial): Attempt[][] {
  const columns = (perfect[0] ?? []).map((_, target) => perfect.map((row) => row[target] as string));
  const cells = perfect.flat();
  const values = [...new Set(cells)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const next = new Map(values.map((value, at) => [value, values[(at + 1) % values.length] as string]));
  const known: Attempt[] = [
    ["each answer replaced by the next value", changed(perfect, (cell) => next.get(cell) as string)],
    ["the targets in reverse order", perfect.map((row) => row.toReversed())],
    ...(values.length <= MOST_CLASSES ? relabelled(perfect, values) : []),
  ];
  if (!cells.every(isNumeric)) return [known, ...reworded(perfect).map((attempt) => [attempt])];
  const numbers = columns.map((column) => column.map(Number));
  return [known, rescaled(perfect, numbers), nudged(perfect, numbers)];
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
