import { readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { identifier } from "../../runtime/sql.ts";
import { measure } from "./measure.ts";

const MAX_LIST_BYTES = 4000;

/** "0 cat, 1 dog": the names of a target's codes, from a list beside the data that has one line for each. */
export async function legendOf(target: Column, table: Table, dataset: Dataset): Promise<string | undefined> {
  const lists = dataset.skipped.filter(
    ({ file }) =>
      file.endsWith(".txt") && (/class|label|categor|name/i.test(file) || dataset.card?.text.includes(basename(file))),
  );
  if (lists.length === 0 || (target.type !== "integer" && target.type !== "list")) return undefined;
  const column = identifier(target.name);
  const codes = target.type === "list" ? `TRY_CAST(${column} AS BIGINT[])` : `[${column}]`;
  const [first = Number.NaN, last = Number.NaN] = await measure(dataset, table, [
    `min(list_min(${codes}))`,
    `max(list_max(${codes}))`,
  ]);
  if (first !== 0 && first !== 1) return undefined;
  for (const { file } of lists) {
    const path = join(dataset.root, file);
    const entry = await stat(path).catch(() => undefined);
    if (!entry?.isFile() || entry.size > MAX_LIST_BYTES) continue;
    const names = (await readFile(path, "utf8")).trim().split(/\s*\n\s*/);
    if (names.length === last - first + 1) return names.map((name, index) => `${first + index} ${name}`).join(", ");
  }
  return undefined;
}
