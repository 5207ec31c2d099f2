// Measures how other columns hold a given target, in ways that no formula over single rows shows.
import { mean, sum } from "../../runtime/statistics.ts";
import { type Cells, cellsOf, correlation, type Sample } from "./sample.ts";

const LEAST_ITEMS = 3;
const MOST_ITEM_LEVELS = 11;
const SCORE_CORRELATION = 0.93;
const MOST_ROWS = 2000;
const LEAST_ROWS = 30;
const SHIFTS = [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5];
const SUMMARY_CORRELATION = 0.97;

function ranksOf(like: Cells, values: number[]): Int32Array {
  return cellsOf(
    like.column,
    values.map((value) => (Number.isFinite(value) ? value : null)),
  ).codes;
}

/**
 * The answers that a score is added up from, some perhaps reversed, where blanks, bands or a hidden item keep the sum
 * from being exact. They share a short scale, and their plain mean, with no fitted weight, follows the score.
 */
export function itemsOf(score: Cells, others: Cells[], { order }: Sample): Cells[] {
  if (!score.numbers || score.levels.length <= 2) return [];
  const rows = order.filter((row) => score.codes[row] !== -1).slice(0, MOST_ROWS);
  const wanted = rows.map((row) => score.codes[row] ?? -1);
  const short = others.filter(
    ({ numbers, levels, column }) => numbers && column.type !== "number" && levels.length <= MOST_ITEM_LEVELS,
  );
  const scales = Map.groupBy(short, ({ levels }) => (levels.length === 2 ? "" : `${levels[0]} ${levels.at(-1)}`));
  return [...scales.values()].flatMap((scale) => {
    const items = scale
      .map((cells) => {
        const codes = rows.map((row) => cells.codes[row] ?? -1);
        const link = correlation(codes, wanted);
        const upright = codes.map((code) => (code < 0 || link > 0 ? code : cells.levels.length - 1 - code));
        return { cells, strength: Math.abs(link), upright };
      })
      .filter(({ strength }) => strength >= 0.15)
      .sort((a, b) => b.strength - a.strength);
    const [totals, counts] = [rows.map(() => 0), rows.map(() => 0)];
    const fits = items.map(({ upright }) => {
      for (const [at, code] of upright.entries()) {
        totals[at] = (totals[at] ?? 0) + Math.max(code, 0);
        counts[at] = (counts[at] ?? 0) + Number(code >= 0);
      }
      return correlation(
        totals.map((total, at) => (counts[at] ? total / (counts[at] ?? 1) : -1)),
        wanted,
      );
    });
    const best = Math.max(...fits);
    const count = fits.indexOf(best) + 1;
    return best >= SCORE_CORRELATION && count >= LEAST_ITEMS ? items.slice(0, count).map(({ cells }) => cells) : [];
  });
}

/** Whether one count is never greater than another, though it often is than that of another row. */
export function staysWithin(part: Cells, whole: Cells, { order }: Sample): boolean {
  const isCount = ({ column, levels }: Cells) => column.type === "integer" && levels[0] === 0 && levels.length > 2;
  if (!isCount(part) || !isCount(whole)) return false;
  const exceeds = (row: number, other: number) => Number(part.numbers?.[row]) > Number(whole.numbers?.[other]);
  const byChance = order.filter((other, row) => exceeds(row, other)).length;
  return byChance >= LEAST_ROWS && order.filter((row) => exceeds(row, row)).length <= 0.01 * byChance;
}

/** The traits of an entity that are the mean, the total or the largest of a column over all of its rows. */
export function summariesOf(summed: Cells, key: Cells, traits: Cells[]): Cells[] {
  const { numbers } = summed;
  if (!numbers) return [];
  const present = [...key.codes.keys()].filter((row) => key.codes[row] !== -1 && summed.codes[row] !== -1);
  const groups = [...Map.groupBy(present, (row) => key.codes[row]).values()].filter((rows) => rows.length > 1);
  const values = groups.map((rows) => rows.map((row) => numbers[row] as number));
  const summaries = [mean, sum, (all: number[]) => Math.max(...all)].map((summary) =>
    ranksOf(
      summed,
      values.map((all) => summary(all)),
    ),
  );
  return traits.filter((trait) => {
    const own = ranksOf(
      trait,
      groups.map(([row = 0]) => trait.numbers?.[row] ?? Number.NaN),
    );
    return summaries.some((summary) => Math.abs(correlation(own, summary)) >= SUMMARY_CORRELATION);
  });
}

/**
 * How a column's being filled hangs on the target: the share of rows on which it is neither blank nor zero, where the
 * target has the one value for which it never is, and elsewhere. Spending is zero for all who were refused a card.
 */
export function filledOnlyWith(cells: Cells, target: Cells, isEmpty: (code: number) => boolean): number {
  // An amount's only telling value is its zero.
  const values = target.levels.length <= 2 ? [0, 1] : target.levels[0] === 0 ? [0] : [];
  return Math.max(
    0,
    ...values.map((value) => {
      const [rows, filled] = [
        [0, 0],
        [0, 0],
      ] as [[number, number], [number, number]];
      for (const [row, code] of target.codes.entries()) {
        if (code < 0) continue;
        const side = code === value ? 0 : 1;
        rows[side]++;
        if (!isEmpty(cells.codes[row] ?? -1)) filled[side]++;
      }
      const elsewhere = filled[1] / rows[1];
      const expected = elsewhere * rows[0];
      return expected >= LEAST_ROWS && filled[1] >= LEAST_ROWS && filled[0] <= 0.01 * expected ? elsewhere : 0;
    }),
  );
}

/** Whether a column holds the target of a row nearby, or the target's change since the row before. */
export function spansRows({ numbers }: Cells, { numbers: wanted, chance, column }: Cells): boolean {
  if (!numbers || !wanted) return false;
  const rows = Math.min(numbers.length, MOST_ROWS);
  const equalShare = (shift: number) => {
    let equal = 0;
    for (let row = 0; row < rows; row++) if (numbers[row] === wanted[row + shift]) equal++;
    return equal / rows;
  };
  const least = Math.max(equalShare(0), chance) + 0.4;
  if (SHIFTS.some((shift) => equalShare(shift) >= least)) return true;
  if (column.type !== "number" || chance > 0.1) return false;
  let [steps, alike] = [0, 0];
  for (let row = 1; row < rows; row++) {
    const both = Math.sign(numbers[row] as number) * Math.sign((wanted[row] as number) - (wanted[row - 1] as number));
    if (both) [steps, alike] = [steps + 1, alike + Number(both > 0)];
  }
  const rises = numbers.subarray(0, rows).filter((value) => value > 0).length;
  return steps >= rows / 2 && rises < 0.9 * steps && alike >= 0.97 * steps;
}
