import { mkdir, rm } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type Database, memorySettings, openDatabase } from "../../runtime/sql.ts";

const MEMORY_MB = 800;
/** Each thread needs a share of the memory that it cannot spill. */
const MOST_THREADS = 4;

/** A scratch folder and a database that spills into it. Both are gone once it is disposed of. */
export interface Workspace extends AsyncDisposable {
  folder: string;
  database: Database;
}

export async function openWorkspace(folder: string, columns = 0): Promise<Workspace> {
  const remove = () => rm(folder, { recursive: true, force: true });
  await remove();
  await mkdir(folder, { recursive: true });
  const database = await openDatabase(":memory:", {
    temp_directory: join(folder, "spill"),
    ...memorySettings(MEMORY_MB, columns),
    threads: String(Math.min(availableParallelism(), MOST_THREADS)),
  });
  // Times with an offset must not be spelled by the machine's zone.
  await database.run("SET TimeZone = 'UTC'");
  return {
    folder,
    database,
    async [Symbol.asyncDispose]() {
      database.close();
      await remove();
    },
  };
}
