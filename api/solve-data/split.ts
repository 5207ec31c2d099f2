import type { Column, Dataset } from "../../intake/types.ts";
import { quoted } from "../../intake/wording.ts";
import { chooseSplit } from "../../pipeline/builtin/splits.ts";
import type { Database } from "../../runtime/sql.ts";
import { identifier } from "../../runtime/sql.ts";
import { datasetTable } from "../../task/build/context.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import type { TrainAndTest } from "./read.ts";
import type { Chosen } from "./request.ts";

/** Validation rows should be new in the way that the user's test rows are: later, of other groups, or neither. */
export async function splitLikeTest(
  database: Database,
  { dataset, rows, classes }: { dataset: Dataset; rows: TrainAndTest; classes: boolean },
  columns: Column[],
): Promise<Chosen<Split>> {
  const { split } = await chooseSplit(columns, rows.table, dataset, classes);
  const keys = splitColumns(split);
  if (keys.length === 0) return { value: split, why: "by default; --group or --time asks for another" };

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

export function describeSplit({ value, why }: Chosen<Split>): string {
  const columns = splitColumns(value).map(quoted).join(" and ");
  const kinds = {
    random: "random",
    stratified: "stratified",
    group: `by groups of ${columns}`,
    time: `by time in ${columns}`,
  };
  return `Split: ${kinds[value.kind]}, ${why}.`;
}
