// Finds the columns that are computed from others.
import { sum } from "../../runtime/statistics.ts";
import { formulasAmong } from "./formulas.ts";
import { agreement, type Cells, fellows, type Pairs, recurs, type Sample } from "./sample.ts";

/** A rule may fail on a few rows that were mistyped. */
const EXACT = 0.985;
const MOST_PAIRS = 1000;
const LEAST_RARE_ROWS = 10;
const MOST_OPTIONS = 12;
const MOST_CODES = 30;
const MOST_PICKED_ROWS = 400;

export interface Derivation {
  column: string;
  from: string[];
  /**
   * `monotone`: a logarithm, a rescaling or bins. `lookup`: a recoding or a dummy. `sum`: a weighted sum or a
   * difference. `product`: a product or a ratio. `pick`: on each row, a copy of one of several columns. The data cannot
   * say which column of a sum or a product came last.
   */
  how: "monotone" | "lookup" | "sum" | "product" | "pick";
}

/** Random pairs of rows, in each of which the first has the lower value. */
function rising({ codes }: Cells, { order }: Sample): Pairs {
  const pairs: Pairs = { first: [], second: [] };
  let last = -1;
  for (const row of order) {
    const [code = -1, lastCode = -1] = [codes[row], codes[last]];
    if (code < 0) continue;
    if (lastCode >= 0 && code !== lastCode) {
      pairs.first.push(code < lastCode ? row : last);
      if (pairs.second.push(code < lastCode ? last : row) === MOST_PAIRS) break;
    }
    last = row;
  }
  return pairs;
}

/** Whether a column rises in all of the pairs, or falls in all. */
function movesOneWay({ codes }: Cells, { first, second }: Pairs): boolean {
  let [pairs, up, down] = [0, 0, 0];
  for (let at = 0; at < first.length; at++) {
    const from = codes[first[at] as number] as number;
    const to = codes[second[at] as number] as number;
    if (from < 0 || to < 0) continue;
    pairs++;
    if (to > from) up++;
    else if (to < from) down++;
    if (pairs - Math.max(up, down) > 5) return false;
  }
  return pairs >= 4 * LEAST_RARE_ROWS && Math.max(up, down) >= 0.995 * pairs;
}

/** Every column that one other determines. Two that determine each other are listed both ways. */
export function functionsAmong(columns: Cells[], sample: Sample): Derivation[] {
  const varied = columns.filter(({ counts }) => sum(counts) - Math.max(...counts) >= LEAST_RARE_ROWS);
  // A measurement that recurs to the last digit marks an entity, and what goes with it is no recoding.
  const isCode = (cells: Cells) =>
    recurs(cells) && (cells.column.type !== "number" || cells.levels.length <= MOST_CODES);
  const alike = varied.map((cells) => (isCode(cells) ? fellows(cells, sample) : undefined));
  return varied.flatMap((cells) => {
    const steps = rising(cells, sample);
    return varied.flatMap((source, at): Derivation[] => {
      if (source === cells) return [];
      const found = { column: cells.name, from: [source.name] };
      if (source.numbers && cells.numbers && movesOneWay(source, steps)) return [{ ...found, how: "monotone" }];
      const isCoarser = cells.levels.length <= 1.05 * source.levels.length;
      const pairs = alike[at];
      return isCoarser && pairs && agreement(cells, pairs) >= EXACT ? [{ ...found, how: "lookup" }] : [];
    });
  });
}

/** The price of the option that was chosen, or the largest of several readings. */
function picksAmong(columns: Cells[], { order }: Sample): Derivation[] {
  const rows = order.slice(0, MOST_PICKED_ROWS);
  const varied = columns.filter(({ numbers, chance }) => numbers && chance < 0.3);
  return varied.flatMap((cells): Derivation[] => {
    const present = rows.filter((row) => cells.codes[row] !== -1);
    const copies = varied
      .filter((other) => other !== cells)
      .map((other) => ({
        other,
        rows: new Set(present.filter((row) => other.numbers?.[row] === cells.numbers?.[row])),
      }))
      .filter(({ other, rows }) => {
        const byChance = present.filter((row, at) => other.numbers?.[row] === cells.numbers?.[present[at + 1] ?? 0]);
        return rows.size > 0.02 * present.length + 1.2 * byChance.length;
      });
    if (copies.length > MOST_OPTIONS) return [];
    const explains = (count: number) => count >= EXACT * present.length;
    const covered = present.filter((row) => copies.some((copy) => copy.rows.has(row)));
    if (present.length < 100 || !explains(covered.length) || copies.some((copy) => explains(copy.rows.size))) return [];
    const chooser = columns.find(({ codes, levels }) => {
      if (levels.length > 2 * copies.length) return false;
      const groups = [...Map.groupBy(present, (row) => codes[row]).values()];
      const best = (group: number[]) => Math.max(...copies.map((copy) => group.filter((r) => copy.rows.has(r)).length));
      return explains(sum(groups.map(best)));
    });
    // An answer on a short scale equals one of a dozen others by chance.
    if (!chooser && cells.chance > 0.03) return [];
    const from = [...(chooser ? [chooser] : []), ...copies.map(({ other }) => other)].map(({ name }) => name);
    return [{ column: cells.name, from, how: "pick" }];
  });
}

/** The columns that several others give together. */
export function combinationsAmong(columns: Cells[], sample: Sample): Derivation[] {
  return [...formulasAmong(columns, sample), ...picksAmong(columns, sample)];
}
