import { type Database, literal, openDatabase } from "../runtime/sql.ts";
import type { Dataset } from "./types.ts";

/** Runs heldout's own SQL on a dataset, whose tables are read-only in the schema `source`. */
export async function readTables<Result>(
  dataset: Pick<Dataset, "database">,
  read: (database: Database) => Promise<Result>,
  settings?: Record<string, string>,
): Promise<Result> {
  const database = await openDatabase(":memory:", settings);
  try {
    await database.run(`ATTACH ${literal(dataset.database)} AS source (READ_ONLY)`);
    return await read(database);
  } finally {
    database.close();
  }
}
