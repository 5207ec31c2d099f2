import { basename } from "node:path";
import { sideTexts } from "../../intake/files/side-texts.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { measure } from "./measure.ts";

/** "0 cat, 1 dog": the names of a target's codes, from a list beside the data that has one line for each. */
export async function legendOf(target: Column, table: Table, dataset: Dataset): Promise<string | undefined> {
  const lists = (await sideTexts(dataset)).filter(
    ({ file }) => /class|label|categor|name/i.test(file) || dataset.card?.text.includes(basename(file)),
  );
  if (lists.length === 0 || (target.type !== "integer" && target.type !== "list")) return undefined;
  const column = identifier(target.name);
  const codes = target.type === "list" ? `TRY_CAST(${column} AS BIGINT[])` : `[${column}]`;
  const [first = Number.NaN, last = Number.NaN] = await measure(dataset, table, [
    `min(list_min(${codes}))`,
    `max(list_max(${codes}))`,
  ]);
  if (first !== 0 && first !== 1) return undefined;
  const names = lists.find(({ lines }) => lines.length === last - first + 1)?.lines;
  return names?.map((name, index) => `${first + index} ${name}`).join(", ");
}
