import { amongSmallest, identifier } from "../runtime/sql.ts";
import { targetReader } from "../task/grading/cells.ts";
import { textRows } from "../task/split/sample.ts";
import type { GateContext } from "./gate.ts";

/** A seeded sample of a table's cells, as text. */
export async function sampleCells(
  { database }: GateContext,
  table: string,
  columns: string[],
  rows: number,
): Promise<string[][]> {
  const drawn = amongSmallest('hash("#row")', rows, await database.number(`SELECT count(*) FROM ${table}`));
  // With a limit of 50 or less, DuckDB tries an optimisation that fails on a view's row numbers.
  const from = `${table} WHERE ${drawn} ORDER BY hash("#row") LIMIT ${Math.max(rows, 100)}`;
  return (await textRows(database, columns.map(identifier), from)).slice(0, rows);
}

/** A seeded sample of the training labels, in the grader's spelling. */
export async function sampleLabels(context: GateContext, rows: number): Promise<string[][]> {
  const { scoring } = context.task;
  const read = targetReader(scoring, ".");
  const labels = await sampleCells(context, "train", scoring.targets, rows);
  return labels.map((row) => row.map(read)).filter((row) => row.every((cell) => typeof cell === "string"));
}
