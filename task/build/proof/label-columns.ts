// Finds, by experiment, the columns of the dataset that the targets are made from.

import type { Column, Table } from "../../../intake/types.ts";
import { identifier, literal } from "../../../runtime/sql.ts";
import { type BuildContext, datasetTable } from "../context.ts";
import { isMedia } from "../fields.ts";
import { type Cells, type Change, lineUp, type Manner } from "./change.ts";
import type { Experiment } from "./compare.ts";

/** Past this many columns that hold a target's values, one is no likelier than another to be its source. */
const MOST_LOOKALIKES = 3;

export interface LabelColumns {
  groups: Cells[];
  /** Whether each label is a copy of one cell. */
  copied: boolean;
}

type Context = BuildContext & { experiment: Experiment };

/** Whether the recipe's query or script has a name in it as a whole word. */
export function mentions({ recipe: { source } }: BuildContext, name: string): boolean {
  const code = source.kind === "table" ? source.table : source.kind === "query" ? source.sql : source.code;
  const word = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\p{N}_])${word}(?![\\p{L}\\p{N}_])`, "iu").test(code);
}

export function isTime({ type }: Column): boolean {
  return type === "date" || type === "datetime" || type === "time";
}

export async function findLabelColumns(context: Context): Promise<LabelColumns> {
  const { dataset, recipe } = context;
  const named = dataset.tables.filter(({ name }) => mentions(context, name));
  const tables = named.length > 0 ? named : dataset.tables;

  const copies: Cells[] = [];
  for (const target of recipe.targets) {
    const copy = await findCopy(context, tables, target);
    if (!copy) return { groups: await findInputs(context, tables), copied: false };
    copies.push(copy);
  }
  const groups = [...Map.groupBy(copies, ({ table }) => table)].map(([table, alike]) => ({
    table,
    columns: [...new Set(alike.flatMap(({ columns }) => columns))],
    among: alike.map(({ among }) => among).join(" AND "),
  }));
  return { groups, copied: true };
}

async function whole({ database }: Context, cells: Cells, manner: Manner): Promise<Change> {
  return { cells, manner, runs: [[0, await lineUp(database, cells)]] };
}

/**
 * The column that a target is a copy of, through whatever joins, filters and windows: it holds all the target's values,
 * and when each cell takes another of them, every test label moves. Keeping to those values keeps any filter on them.
 */
async function findCopy(context: Context, tables: Table[], target: string): Promise<Cells | undefined> {
  const { database, experiment, recipe } = context;
  const spelled = (sql: string) => `coalesce(try_cast(${sql}::VARCHAR AS DOUBLE)::VARCHAR, ${sql}::VARCHAR)`;
  const value = experiment.sqlFor(target);
  const values = `(SELECT ${spelled(value)} AS label FROM before WHERE ${value} IS NOT NULL AND row IN (SELECT row FROM sided))`;
  const columns = tables.flatMap((table) => table.columns.map((column) => ({ table, ...column })));
  const candidates = [
    ...columns.filter(({ name }) => name === target),
    ...columns.filter(({ name }) => name !== target && mentions(context, name)).sort((a, b) => a.distinct - b.distinct),
  ];
  let tried = 0;
  for (const { table, name } of candidates) {
    const own = spelled(identifier(name));
    const lacking = await database.rows(`${values} EXCEPT SELECT ${own} FROM ${datasetTable(table.name)} LIMIT 1`);
    if (lacking.length > 0) continue;
    const cells = { table, columns: [name], among: `${own} IN ${values}` };
    if (recipe.source.kind === "table") return cells;
    const moved = await experiment.movement(await whole(context, cells, "other"));
    if (moved?.testRows.length === experiment.testRows) return cells;
    if (++tried === MOST_LOOKALIKES) break;
  }
  return undefined;
}

/** The columns that a derived target is computed from, without those that only join, filter, group or order the rows. */
async function findInputs(context: Context, tables: Table[]): Promise<Cells[]> {
  const { experiment } = context;
  const inputs: Cells[] = [];
  const groupings: Cells[] = [];
  for (const table of tables) {
    const columns = table.columns.filter((column) => column.distinct > 1 && !isKey(context, table, column));
    const byMention = Map.groupBy(columns, ({ name }) => mentions(context, name));
    for (const group of byMention.values()) {
      for (const column of await thoseThatAlterTargets(context, table, group)) {
        const cells = await keepingRows(context, table, column);
        if (!cells) continue;
        // Rows that are only grouped by a column fall into the same groups when its values trade names.
        const isInput = await experiment.altersTargets(await whole(context, cells, "mirrored"));
        (isInput ? inputs : groupings).push(cells);
      }
    }
  }
  if (inputs.length > 0) return inputs;

  // A count has no column: its labels are the rows themselves.
  for (const table of tables) {
    const cells = { table, columns: [] };
    const moved = await experiment.movement(await whole(context, cells, "random"));
    if (moved?.testRows.length) inputs.push(cells);
  }
  return inputs.length > 0 || groupings.length > 1 ? inputs : groupings;
}

function isKey({ dataset }: Context, table: Table, column: Column): boolean {
  const { name, type, distinct, min, max } = column;
  const counts = type === "integer" && distinct === table.rows && Number(max) - Number(min) < 2 * table.rows;
  const joins = dataset.relations.some(
    (relation) =>
      (relation.table === table.name && relation.column === name) ||
      (relation.parentTable === table.name && relation.parentColumn === name),
  );
  return counts || joins || isTime(column) || isMedia(column);
}

async function thoseThatAlterTargets(context: Context, table: Table, columns: Column[]): Promise<Column[]> {
  const cells = { table, columns: columns.map(({ name }) => name) };
  if (!(await context.experiment.altersTargets(await whole(context, cells, "random")))) return [];
  if (columns.length === 1) return columns;
  const half = columns.length >> 1;
  return [
    ...(await thoseThatAlterTargets(context, table, columns.slice(0, half))),
    ...(await thoseThatAlterTargets(context, table, columns.slice(half))),
  ];
}

/** As many of a column's cells as can change without changing which rows there are. */
async function keepingRows(context: Context, table: Table, column: Column): Promise<Cells | undefined> {
  for (const among of [undefined, ...likelyFilters(table, column)]) {
    const cells = { table, columns: [column.name], among };
    const moved = await context.experiment.movement(await whole(context, cells, "random"));
    if (moved) return moved.testRows.length > 0 ? cells : undefined;
  }
  return undefined;
}

/** SQL for values that a filter may treat alike: all but one class, the two commonest, or all but the extremes. */
function likelyFilters(table: Table, { name, type, distinct, top }: Column): string[] {
  const column = identifier(name);
  const common = top.map(({ value }) => literal(value));
  const decile = (share: number) =>
    `(SELECT quantile_disc(DISTINCT ${column}, ${share}) FROM ${datasetTable(table.name)})`;
  const isNumeric = type === "integer" || type === "number";
  if (distinct <= 2 || type === "list") return [];
  if (isNumeric && distinct > top.length) return [`${column} > ${decile(0.1)} AND ${column} < ${decile(0.9)}`];
  const allButOne = distinct <= top.length ? common.toReversed().map((value) => `${column} <> ${value}`) : [];
  return [...allButOne, `${column} IN (${common.slice(0, 2)})`];
}
