import { mkdir } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { removeTree } from "../../runtime/runs/leftovers.ts";
import { type Database, memorySettings, openDatabase, openDatabaseFor } from "../../runtime/sql.ts";

const MEMORY_MB = 800;
/** Each thread needs a share of the memory that it cannot spill. */
const MOST_THREADS = 4;

/** A scratch folder and a database that spills into it. Both are gone once it is disposed of. */
export interface Workspace extends AsyncDisposable {
  folder: string;
  database: Database;
}

/** Naming the `files` that will be loaded makes small work cheaper, but nothing may then be attached. */
export async function openWorkspace(folder: string, columns = 0, files?: readonly string[]): Promise<Workspace> {
  const remove = () => removeTree(folder);
  await remove();
  await mkdir(folder, { recursive: true });
  const settings = {
    temp_directory: join(folder, "spill"),
    ...memorySettings(MEMORY_MB, columns),
    threads: String(Math.min(availableParallelism(), MOST_THREADS)),
  };
  const database = await (files ? openDatabaseFor({ files, columns }, settings) : openDatabase(":memory:", settings));
  // Times with an offset must not be spelled by the machine's zone.
  await database.run("SET SESSION TimeZone = 'UTC'");
  return {
    folder,
    database,
    async [Symbol.asyncDispose]() {
      database.close();
      await remove();
    },
  };
}
