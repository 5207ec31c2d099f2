import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { explorationTools } from "../../intake/exploration.ts";
import type { Tool } from "../../runtime/agent/loop.ts";
import { listFiles } from "../../runtime/files.ts";
import { identifier, openDatabase } from "../../runtime/sql.ts";
import { stageInput } from "../../task/fold.ts";
import { TASK_FILES } from "../../task/schema.ts";
import { openCsv } from "../../task/split/csv.ts";
import type { GateContext } from "../gate.ts";

/** The agents' tools over `public/`. They get a database of their own, since the gates' holds the answers. */
export async function publicTools({ task, executor, workFolder }: GateContext, hasSandbox: boolean): Promise<Tool[]> {
  const root = join(task.path, TASK_FILES.public);
  const folder = join(workFolder, "review");
  await mkdir(folder, { recursive: true });

  async function writeDatabase(): Promise<string> {
    const path = join(folder, "public.duckdb");
    const sides = (task.spec.sideTables ?? []).map(({ file }) => file).filter((file) => files.includes(file));
    const database = await openDatabase(path);
    try {
      for (const file of [basename(TASK_FILES.train), basename(TASK_FILES.test), ...sides]) {
        const { cells, scan } = await openCsv(join(root, file), "cell");
        const tests = cells.map(({ sql }) => `count(${sql}) = count(try_cast(${sql} AS DOUBLE)) AS ${sql}`);
        const [isNumeric] = await database.rows(`SELECT ${tests} FROM ${scan}`);
        const columns = cells.map(
          ({ name, sql }) => `${sql}${isNumeric?.[sql] ? "::DOUBLE" : ""} AS ${identifier(name || sql)}`,
        );
        await database.run(
          `CREATE TABLE IF NOT EXISTS ${identifier(basename(file, ".csv"))} AS SELECT ${columns} FROM ${scan}`,
        );
      }
    } finally {
      database.close();
    }
    return path;
  }

  const files = await listFiles(root);
  let written: Promise<string> | undefined;
  const stage = async (scratch: string) => ({ input: await stageInput(task, join(scratch, "input")) });
  return explorationTools({
    database: () => (written ??= writeDatabase()),
    root,
    files,
    sandbox: hasSandbox ? { executor, workFolder: folder, stage, contents: "the public files in input/" } : undefined,
  });
}
