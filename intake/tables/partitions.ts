// Reads what Spark, Hive, pandas and their like write for one table: folders named `key=value`, and files of bookkeeping.

import { readFile } from "node:fs/promises";
import { unescape as percentDecoded } from "node:querystring";
import { inputError } from "../../runtime/errors.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import type { DataFile, Skipped } from "../readers/reader.ts";
import { quotedList } from "../wording.ts";
import { indexIn, type Part } from "./draft.ts";
import { addColumn } from "./shelf.ts";

const PARTITION = /^([^=]+)=(.*)$/;
const NO_VALUE = /^(__HIVE_DEFAULT_PARTITION__|NULL|)$/;
const BOOKKEEPING = /(^|\/)(_SUCCESS|_(common_)?metadata|_(committed|started)_\d+|_(delta_log|temporary)\/.+)$/;
const DELTA_COMMIT = /(^|\/)_delta_log\/[^/]+\.json$/;

/** Parts files that a table's writer keeps for itself from the rest. */
export async function withoutBookkeeping(files: DataFile[]): Promise<{ files: DataFile[]; skipped: Skipped[] }> {
  for (const { name, path } of files.filter((file) => DELTA_COMMIT.test(file.name))) {
    if (!/^\s*\{\s*"remove"/m.test(await readFile(path, "utf8"))) continue;
    const message = `${name} removes files from a Delta table, so its Parquet files hold old rows beside the present ones.`;
    throw inputError("delta-history", message, "Export the table as plain Parquet.");
  }
  const reason = "It is kept by the program that wrote the table.";
  return {
    files: files.filter(({ name }) => !BOOKKEEPING.test(name)),
    skipped: files.filter(({ name }) => BOOKKEEPING.test(name)).map(({ name }) => ({ file: name, reason })),
  };
}

/** A `key=value` folder's key and value, with "" for a missing one. */
export function partitionOf(folder: string): [string, string] | undefined {
  const [, key, value = ""] = PARTITION.exec(folder) ?? [];
  return key === undefined ? undefined : [percentDecoded(key), NO_VALUE.test(value) ? "" : percentDecoded(value)];
}

/** Gives a part a column for each `key=value` folder that it lies in. It then goes by the name of the folder above those. */
export async function addPartitionColumns(database: Database, part: Part, datasetName: string): Promise<void> {
  const folders = part.file.split("/").slice(0, -1);
  const pairs = folders.map(partitionOf).filter((pair) => pair !== undefined);
  if (pairs.length === 0) return;
  const added = [];
  for (const [key, value] of pairs) {
    if (indexIn(part, key) !== undefined) continue;
    await addColumn(database, part, key, value === "" ? "NULL" : literal(value));
    added.push(key);
  }
  if (added.length > 0) part.notes.push(`Took ${quotedList(added)} from the names of its folders.`);
  const above = folders.filter((folder) => !partitionOf(folder)).join("/");
  const own = part.file.slice(part.file.lastIndexOf("/") + 1);
  // A partition may hold several tables under their own names, as in day=1/orders.csv and day=1/refunds.csv.
  const isNumbered = /^(part|data|chunk)(?![a-z])|^[\da-f-]*\d[\da-f_-]*\./i.test(own);
  part.alias = isNumbered ? `${(above || datasetName).replace(/\.parquet$/, "")}.parquet` : `${above}/${own}`;
}
