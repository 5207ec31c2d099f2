import { join } from "node:path";
import { identifier, literal } from "../../runtime/sql.ts";
import { splitColumns } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";

/** Rows that the probes get from each of the train and test files. Joins and neighbours need more than a fit does. */
const MOST_ROWS = 50_000;
/** Cells from each file, which bounds the work on wide tables. */
const MOST_CELLS = 800_000;
const FEWEST_ROWS = 500;
/** A larger file is sampled in this many runs of adjacent rows, so that a row keeps its neighbours. */
const RUNS = 25;

/**
 * Writes `train.csv` and `test.csv`, each row with its position, id, targets, split keys and features, and
 * `sample.csv`. The files have no header: the probes name columns by the lists returned, so no name can clash.
 */
export async function exportRows({ task, database }: GateContext, folder: string) {
  const { idColumn, targets } = task.scoring;
  const id = identifier(idColumn);
  const columns = new Map<string, string[]>();
  for (const table of ["train", "test", "answers", "sample", "split_keys"])
    columns.set(table, await columnsOf(database, table));
  const besidesId = (table: string) => (columns.get(table) ?? []).filter((name) => name !== idColumn);
  const has = (table: string, name: string) => columns.get(table)?.includes(name) ?? false;
  const features = besidesId("test");
  const sampleColumns = besidesId("sample");
  const keys = splitColumns(task.spec.split).filter((name) => has("split_keys", name) || has("test", name));
  const hiddenKeys = keys.some((name) => has("split_keys", name));
  const limit = Math.max(FEWEST_ROWS, Math.min(MOST_ROWS, Math.floor(MOST_CELLS / (features.length + targets.length))));

  const cell = (table: string, name: string) => (has(table, name) ? `${table}.${identifier(name)}` : "NULL");
  const joined = (table: string, to: string) =>
    `LEFT JOIN ${table} ON ${cell(table, idColumn)} = ${cell(to, idColumn)}`;
  const write = (name: string, cells: string[], from: string) =>
    database.run(`COPY (SELECT ${cells.join(", ")} FROM ${from} ORDER BY 1)
      TO ${literal(join(folder, `${name}.csv`))} (FORMAT csv, HEADER false)`);

  const rowCounts = { train: 0, test: 0 };
  for (const part of ["train", "test"] as const) {
    rowCounts[part] = await database.number(`SELECT count(*) FROM ${part}`);
    const cells = [
      `${part}."#row"`,
      cell(part, idColumn),
      ...targets.map((name) => cell(part === "test" ? "answers" : "train", name)),
      ...keys.map((name) => cell(has("split_keys", name) ? "split_keys" : part, name)),
      ...features.map((name) => cell(part, name)),
    ];
    const joins = [part === "test" ? joined("answers", part) : "", hiddenKeys ? joined("split_keys", part) : ""];
    await write(part, cells, `${part} ${joins.join(" ")} WHERE ${sampled(part, rowCounts[part], limit)}`);
  }
  await write(
    "sample",
    ['"#row"', id, ...sampleColumns.map(identifier)],
    `sample WHERE ${id} IN (SELECT ${id} FROM test WHERE ${sampled("test", rowCounts.test, limit)})`,
  );
  return { features, keys, sampleColumns, rowCounts };
}

function sampled(table: string, rows: number, limit: number): string {
  if (rows <= limit) return "true";
  return `${table}."#row" % ${Math.ceil(rows / RUNS)} < ${Math.floor(limit / RUNS)}`;
}
