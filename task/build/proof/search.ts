// Searches a label column for a witness: a cell whose change moves both a test label and something published. A set of
// cells that moves only one of the two is settled, and any other is halved, the later half first.

import { identifier } from "../../../runtime/sql.ts";
import { splitColumns } from "../../schema.ts";
import type { BuildContext } from "../context.ts";
import { type Cells, lineUp, type Manner, type Runs } from "./change.ts";
import type { Experiment, Movement, Shown } from "./compare.ts";
import { isTime, mentions } from "./label-columns.ts";

/** Finding where the test labels begin takes two trials for each halving, and the rest is to spare. */
const TRIALS_PER_HALVING = 3;
const MOST_ORDERS = 3;

export interface Searched {
  /** The test rows whose label was moved by a change that moved nothing published. */
  proved: Set<number>;
  leaks: Set<Shown>;
  /** What moves with a cell that may be a given rather than a label, as `b` is where the target is `a > b`. */
  maybeGivens: Set<Shown>;
  /** Whether every cell was settled. */
  complete: boolean;
}

type Context = BuildContext & { experiment: Experiment };

export async function searchCells(context: Context, cells: Cells): Promise<Searched> {
  const found: Searched = { proved: new Set(), leaks: new Set(), maybeGivens: new Set(), complete: false };
  for (const order of ordersOf(context, cells).slice(0, MOST_ORDERS)) {
    let runs: Runs = [[0, await lineUp(context.database, cells, order)]];
    // A rare class or a high threshold is out of the reach of most random values, and not of the extremes.
    const manners: Manner[] = cells.columns.length > 0 ? ["random", "other", "highest", "lowest"] : ["random", "other"];
    for (const [turn, manner] of manners.entries()) {
      const { quiet, complete } = await searchRuns(context, { cells, manner, runs }, found);
      if (turn === 0) found.complete = complete;
      if (found.leaks.size > 0 || found.proved.size === context.experiment.testRows) break;
      if (quiet.length > 0) runs = quiet;
      else if (hasWitness(found) || !found.complete) break;
    }
    if (hasWitness(found) || found.complete) break;
  }
  return found;
}

function hasWitness({ leaks, maybeGivens }: Searched): boolean {
  return leaks.size + maybeGivens.size > 0;
}

/** Orders of a table's rows in which the test labels' cells may come last. A poor one costs trials, and misleads none. */
function ordersOf(context: Context, { table, columns }: Cells): string[][] {
  const { recipe } = context;
  const others = table.columns.filter(({ name }) => !columns.includes(name));
  if (recipe.source.kind === "table") return [['" row" IN (SELECT row FROM sided WHERE is_test)']];
  const keys = recipe.split.kind === "time" ? splitColumns(recipe.split) : [];
  const named = others.filter(({ name }) => mentions(context, name));
  const orders = [
    keys.filter((key) => others.some(({ name, type }) => name === key && type !== "text")),
    named.filter(isTime).map(({ name }) => name),
  ].filter((order) => order.length > 0);
  const fewValues = named.filter(({ distinct }) => distinct > 1).sort((a, b) => a.distinct - b.distinct);
  const all = [...orders, [], ...fewValues.map(({ name }) => [name])];
  return [...new Map(all.map((order) => [order.join("\n"), order.map((name) => identifier(name))])).values()];
}

async function searchRuns(
  { experiment }: Context,
  change: { cells: Cells; manner: Manner; runs: Runs },
  found: Searched,
) {
  const allowance = TRIALS_PER_HALVING * Math.ceil(Math.log2(sizeOf(change.runs) + 2));
  // The cells that moved nothing published, and those of them that moved a test label.
  const [quiet, harmless]: [Runs, Runs] = [[], []];
  let [trialsLeft, complete] = [allowance, true];
  const unexplained = ({ shown }: Movement) => shown.filter((it) => !found.leaks.has(it) && !found.maybeGivens.has(it));

  function witness(moved: Movement): void {
    // A cell that training labels are made from too is shared, or belongs to an earlier row.
    const isShared = moved.shown.includes("overlap") ? moved.earlyLabels : moved.trainingLabels;
    for (const shown of unexplained(moved)) (moved.ownRows || isShared ? found.maybeGivens : found.leaks).add(shown);
    trialsLeft = allowance;
  }

  async function settle(runs: Runs, later?: number): Promise<void> {
    const moved = trialsLeft-- > 0 ? await experiment.movement({ ...change, runs }) : undefined;
    complete &&= moved !== undefined;
    if (moved?.shown.length === 0) quiet.push(...runs);
    if (!moved?.testRows.length) return;
    const size = sizeOf(runs);
    if (moved.shown.length === 0) {
      for (const row of moved.testRows) found.proved.add(row);
      harmless.push(...runs);
    }
    if (unexplained(moved).length === 0) return;
    if (size === 1) return witness(moved);
    const [head, tail] = cut(runs, later && later < size ? size - later : size >> 1);
    await settle(tail);
    if (unexplained(moved).length > 0) await settle(head);
  }

  // Where each test row has one cell and those come last, the first cut parts them from the rest.
  await settle(change.runs, experiment.testRows);
  if (harmless.length > 1 && !hasWitness(found)) {
    // A rounded mean may move with many labels and with no few of them.
    const together = await experiment.movement({ ...change, runs: harmless });
    for (const shown of together?.shown ?? []) if (shown !== "overlap") found.leaks.add(shown);
  }
  return { quiet: quiet.sort(([a], [b]) => a - b), complete };
}

function sizeOf(runs: Runs): number {
  return runs.reduce((size, [from, to]) => size + to - from, 0);
}

/** Parts runs after their first `count` positions. */
function cut(runs: Runs, count: number): [Runs, Runs] {
  const [head, tail]: [Runs, Runs] = [[], []];
  let left = count;
  for (const [from, to] of runs) {
    const middle = Math.min(to, from + left);
    if (middle > from) head.push([from, middle]);
    if (middle < to) tail.push([middle, to]);
    left -= middle - from;
  }
  return [head, tail];
}
