import { statSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import type { Dataset, Table } from "../../intake/types.ts";
import { type Database, identifier } from "../../runtime/sql.ts";
import { writeCsv } from "../split/csv.ts";
import { textRows } from "../split/sample.ts";
import { linkFile } from "../split/stage.ts";
import { openWorkspace } from "../split/workspace.ts";
import { attach, datasetTable } from "./context.ts";
import { isMedia } from "./fields.ts";

/** Lays a dataset out in `folder` as a model's script sees it, and gives the mounts: `tables/<name>.csv` and `raw/`. */
export async function stageDataset(dataset: Dataset, folder: string): Promise<{ tables: string; raw: string }> {
  await using workspace = await openWorkspace(join(folder, "staging"));
  const { database } = workspace;
  await attach(database, dataset.database, "dataset");
  const tables = join(folder, "tables");
  for (const table of dataset.tables) await stageTable(database, table, datasetTable(table.name), tables);
  const isOneFile = dataset.path.startsWith(join(dataset.root, sep)) && isFile(dataset.path);
  return { tables, raw: isOneFile ? await linkOwnFiles(database, dataset, join(folder, "raw")) : dataset.root };
}

/** Writes the rows of `from` as a table's file. A list is written as JSON, which a script can read back exactly. */
export async function stageTable(database: Database, table: Table, from: string, folder: string): Promise<void> {
  const cells = table.columns.map(({ name, type }) => ({
    name,
    sql: type === "list" ? `to_json(${identifier(name)})` : identifier(name),
  }));
  await writeCsv(database, join(folder, `${table.name}.csv`), cells, from);
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

/** The root of a one-file dataset is whatever folder the file is in, so a script gets only the file and its media. */
async function linkOwnFiles(database: Database, { root, files, tables }: Dataset, folder: string): Promise<string> {
  const paths = new Set(files.map(({ path }) => join(path)));
  for (const table of tables) {
    const media = table.columns.filter(isMedia).map(({ name }) => identifier(name));
    if (media.length === 0) continue;
    for (const path of (await textRows(database, media, datasetTable(table.name))).flat()) paths.add(join(path));
  }
  for (const path of paths) {
    const file = join(root, path);
    if (!path.startsWith(`..${sep}`) && isFile(file)) await linkFile(await realpath(file), join(folder, path));
  }
  return folder;
}
