import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { literal, openDatabase } from "../runtime/sql.ts";
import { TASK_FILES, type Task } from "../task/schema.ts";
import type { GateContext } from "./gate.ts";

const TABLES = {
  train: TASK_FILES.train,
  test: TASK_FILES.test,
  answers: TASK_FILES.answers,
  sample: TASK_FILES.sample,
  split_keys: TASK_FILES.splitKeys,
};

/** Loads a task's tables as text, once, for all gates. */
export async function openGateContext(
  task: Task,
  options: Pick<GateContext, "executor" | "workFolder" | "signal">,
): Promise<GateContext & Disposable> {
  await mkdir(options.workFolder, { recursive: true });
  const database = await openDatabase(":memory:", { temp_directory: join(options.workFolder, "spill") });
  try {
    for (const [table, file] of Object.entries(TABLES)) {
      const path = join(task.path, file);
      if (table === "split_keys" && !existsSync(path)) continue;
      await database.run(`CREATE TABLE ${table} AS SELECT *, row_number() OVER () - 1 AS "#row"
        FROM read_csv(${literal(path)}, header = true, all_varchar = true, delim = ',', quote = '"', escape = '"', comment = '', skip = 0)`);
    }
  } catch (error) {
    database.close();
    throw error;
  }
  return { ...options, task, database, [Symbol.dispose]: () => database.close() };
}
