// The rows of a task, where the table's own would mislead: its label has a name that intake made up, or is spread over a
// column of 0s and 1s for each class.

import { freeName } from "../../../intake/names.ts";
import type { Column, Dataset } from "../../../intake/types.ts";
import { identifier, literal } from "../../../runtime/sql.ts";
import { queryNumbers } from "../measure.ts";
import type { Body } from "./body.ts";

const LEAST_CLASSES = 3;
const LEAST_ONE_HOT_SHARE = 0.98;

export interface Relabelled {
  /** SQL for every column of the table, and the label under its new name. */
  cells: string;
  label: Column;
  /** What the table's own `label`, if it has one, is called in the query. */
  displaced: string;
}

const isFlag = ({ type, distinct, min, max }: Column) => type !== "text" && distinct === 2 && min === 0 && max === 1;

/** SQL for each row's class, and the classes' sizes, if nearly each row has a 1 in just one of the table's flags. */
async function oneHotClass(dataset: Dataset, { table, label }: Body) {
  const flags = table.columns.filter(isFlag).map(({ name }) => name);
  if (!isFlag(label) || flags.length < LEAST_CLASSES) return undefined;
  const isOne = `${flags.map(identifier).join(" + ")} = 1`;
  const [share = 0, ...counts] = await queryNumbers(
    dataset,
    [`avg((${isOne})::INT)`, ...flags.map((name) => `sum(${identifier(name)})`)],
    `FROM source.${identifier(table.name)}`,
  );
  if (share < LEAST_ONE_HOT_SHARE) return undefined;
  const cases = flags.map((name) => `WHEN ${isOne} AND ${identifier(name)} = 1 THEN ${literal(name)}`);
  const top = flags.map((value, at) => ({ value, count: counts[at] ?? 0 })).sort((a, b) => b.count - a.count);
  return { sql: `CASE ${cases.join(" ")} END`, top };
}

/** Undefined if the table's rows will do as they are. */
export async function relabel(dataset: Dataset, body: Body): Promise<Relabelled | undefined> {
  const { table, label } = body;
  const oneHot = await oneHotClass(dataset, body);
  if (!oneHot && !(label.origin && /^(folder\d*|name_part\d+|partition)$/.test(label.name))) return undefined;
  const names = table.columns.map(({ name }) => name);
  const displaced = freeName("folder", names);
  const kept = names.map((name) => `${identifier(name)} AS ${identifier(name === "label" ? displaced : name)}`);
  const classes =
    oneHot && ({ type: "text", top: oneHot.top, distinct: oneHot.top.length, origin: "file-name" } as const);
  return {
    cells: `${kept.join(", ")}, ${oneHot?.sql ?? identifier(label.name)} AS label`,
    label: { ...label, ...classes, name: "label" },
    displaced,
  };
}
