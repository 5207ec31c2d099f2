import { basename, join } from "node:path";
import { inputError } from "../../runtime/errors.ts";
import { scratchFolder } from "../../runtime/files.ts";
import { openDatabase } from "../../runtime/sql.ts";
import { takeInventory } from "../files/inventory.ts";
import { LIMITS } from "../limits.ts";
import { openStaging, textRows } from "../staging.ts";
import { readTables } from "./index.ts";

/** The names and cells of a small file's one table, in any format, as text. */
export async function readTableRecords(path: string): Promise<{ header: string[]; rows: string[][] }> {
  await using scratch = await scratchFolder();
  const { files } = await takeInventory(path, { workFolder: join(scratch.path, "files"), limits: LIMITS });
  const database = await openDatabase(":memory:", { temp_directory: join(scratch.path, "spill") });
  try {
    const context = { staging: openStaging(database, scratch.path), options: {}, limits: LIMITS };
    const found = [];
    for (const file of files) found.push(...(await readTables(file, context)));
    const [table, ...others] = found.filter((each) => "table" in each);
    if (table === undefined || others.length > 0) {
      const reasons = found.flatMap((each) => ("reason" in each ? each.reason : []));
      const problem = table ? "holds several tables." : `holds no table. ${reasons[0] ?? ""}`;
      throw inputError("not-one-table", `${basename(path)} ${problem}`.trim(), "Give a file of one table.");
    }
    return { header: table.names ?? [], rows: await textRows(database, `FROM ${table.table}`) };
  } finally {
    database.close();
  }
}
