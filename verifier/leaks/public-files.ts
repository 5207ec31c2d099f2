import { constants, open } from "node:fs/promises";
import { join } from "node:path";
import { asFullDisk } from "../../runtime/errors.ts";
import { listFiles } from "../../runtime/files.ts";
import { literal } from "../../runtime/sql.ts";
import { TASK_FILES } from "../../task/schema.ts";
import type { GateContext } from "../gate.ts";

const TABLES: string[] = [TASK_FILES.train, TASK_FILES.test, TASK_FILES.sample];
/** In a folder of media, opening every file would cost more than the probes do. */
const MOST_SNIFFED = 500;
const MOST_PARQUET_ROWS = 500_000;

/** Lists the other public files. Python cannot read Parquet, so each such file, whatever its name, gets a CSV copy. */
export async function listPublicFiles({ task, database }: GateContext, folder: string) {
  const root = join(task.path, TASK_FILES.public);
  const files = (await listFiles(root)).filter((file) => !TABLES.includes(`${TASK_FILES.public}/${file}`));
  const depth = (file: string) => file.split("/").length;
  const converted: Record<string, string> = {};
  for (const [index, file] of files
    .toSorted((a, b) => depth(a) - depth(b))
    .slice(0, MOST_SNIFFED)
    .entries()) {
    const copy = `parquet-${index}.csv`;
    try {
      if (!(await isParquet(join(root, file)))) continue;
      const pattern = join(root, file).replace(/[*?[]/g, "[$&]");
      await database.run(`COPY (FROM read_parquet(${literal(pattern)}) LIMIT ${MOST_PARQUET_ROWS})
        TO ${literal(join(folder, copy))} (FORMAT csv)`);
      converted[file] = copy;
    } catch (error) {
      if (asFullDisk(error)) throw error;
      // The probes then fail to read the file themselves, and report it.
    }
  }
  return { files, converted };
}

async function isParquet(path: string): Promise<boolean> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0);
  return buffer.toString("latin1") === "PAR1";
}
