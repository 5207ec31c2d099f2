// A recorder that stops after a fixed time marks its clips. Where a class was recorded otherwise, length tells that class.

import { stat } from "node:fs/promises";
import { join } from "node:path";
import { readTables } from "../../../intake/read-tables.ts";
import { textRows } from "../../../intake/staging.ts";
import type { Dataset } from "../../../intake/types.ts";
import { identifier } from "../../../runtime/sql.ts";
import type { Body } from "./body.ts";

const CLIPS_PER_CLASS = { least: 10, most: 50 };
/** The shares of a class's clips that have one size, where that size is usual in it and where it is rare. */
const SHARE = { usual: 0.5, rare: 0.1 };

/** Whether most clips of one class have the very same size, which hardly any of another class have. */
export async function isCutByClass(dataset: Dataset, { table, label, inputs }: Body): Promise<boolean> {
  const clips = inputs.find(({ type }) => type === "audio");
  if (!clips) return false;
  const [name, path] = [identifier(label.name), identifier(clips.name)];
  const query = `SELECT ${name}::VARCHAR, ${path} FROM source.${identifier(table.name)}
    WHERE ${name} IS NOT NULL AND ${path} IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY ${name} ORDER BY md5(${path})) <= ${CLIPS_PER_CLASS.most}`;
  const rows = await readTables(dataset, (database) => textRows(database, query));
  const classes: number[][] = [];
  for (const held of Map.groupBy(rows, ([value]) => value).values()) {
    // The builder reports a file that is missing.
    const found = await Promise.all(held.map(([, each = ""]) => stat(join(dataset.root, each)).catch(() => undefined)));
    const sizes = found.flatMap((status) => status?.size ?? []);
    if (sizes.length >= CLIPS_PER_CLASS.least) classes.push(sizes);
  }
  const shareOf = (size: number, sizes: number[]) => sizes.filter((each) => each === size).length / sizes.length;
  const usual = new Set(classes.flatMap((sizes) => sizes.filter((size) => shareOf(size, sizes) >= SHARE.usual)));
  return [...usual].some((size) => classes.some((sizes) => shareOf(size, sizes) <= SHARE.rare));
}
