import type { Column, Dataset } from "../../intake/types.ts";
import { chooseSplit } from "../../pipeline/builtin/splits.ts";
import { type Steering, steeredSplit } from "../../pipeline/steering.ts";
import { type Database, identifier } from "../../runtime/sql.ts";
import { datasetTable } from "../../task/build/context.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import type { TrainAndTest } from "./read.ts";
import type { Chosen } from "./request.ts";

export const USUAL_SPLIT = "by default; --group or --time asks for another";

export function flaggedSplit(steering: Steering): Chosen<Split> | undefined {
  const split = steeredSplit(steering);
  return split && { value: split, why: `from --${split.kind}` };
}

/** Validation rows should be new in the way that the user's test rows are: later, of other groups, or neither. */
export async function splitLikeTest(
  database: Database,
  { dataset, rows, classes }: { dataset: Dataset; rows: TrainAndTest; classes: boolean },
  columns: Column[],
): Promise<Chosen<Split>> {
  const { split } = await chooseSplit(columns, rows.table, dataset, classes);
  const keys = splitColumns(split);
  if (keys.length === 0) return { value: split, why: USUAL_SPLIT };

  const side = (test: boolean) => `(
    SELECT {${keys.map((key, at) => `key${at}: ${identifier(key)}`)}} AS key FROM ${datasetTable(rows.table.name)}
    WHERE (${identifier(rows.placeColumn)} IS NOT NULL) = ${test} AND ${keys.map((key) => `${identifier(key)} IS NOT NULL`).join(" AND ")})`;
  const [holds, why] =
    split.kind === "time"
      ? [`(SELECT min(key) FROM ${side(true)}) >= (SELECT max(key) FROM ${side(false)})`, "the test rows come later"]
      : [`NOT EXISTS (${side(true)} INTERSECT ${side(false)})`, "the test rows are of other groups"];
  if ((await database.number(`SELECT (${holds})::INTEGER`)) === 1) return { value: split, why: `since ${why}` };
  const rest = columns.filter(({ name }) => !keys.includes(name));
  return splitLikeTest(database, { dataset, rows, classes }, rest);
}
