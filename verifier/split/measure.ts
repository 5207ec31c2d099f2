import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { z } from "zod";
import { readJson } from "../../runtime/files.ts";
import { literal } from "../../runtime/sql.ts";
import { TASK_FILES } from "../../task/schema.ts";
import type { GateContext } from "../gate.ts";

export type Measured<Value> = { ok: true; value: Value } | { ok: false; reason: string };

/** Runs one of the Python packages beside this file on the rows of a query, and reads what it measured. */
export async function measureRows<Value>(
  { database, executor, task, workFolder, signal }: GateContext,
  job: { name: "nearest" | "ignored"; query: string; plan: object; schema: z.ZodType<Value> },
): Promise<Measured<Value>> {
  const folder = join(workFolder, "split", job.name);
  const rows = join(folder, "rows");
  await mkdir(rows, { recursive: true });
  await database.run(`COPY (${job.query}) TO ${literal(join(rows, "rows.csv"))} (HEADER)`);
  const execution = await executor.run({
    code: await readFile(new URL("./launch.py", import.meta.url), "utf8"),
    trusted: true,
    mounts: {
      measure: fileURLToPath(new URL(`./${job.name}`, import.meta.url)),
      rows,
      public: join(task.path, TASK_FILES.public),
    },
    files: { "plan.json": JSON.stringify(job.plan) },
    outputs: ["measured.json"],
    outFolder: folder,
    signal,
  });
  if (execution.outcome !== "finished") {
    return { ok: false, reason: `${execution.outcome}: ${execution.output.trim().split("\n").at(-1)}` };
  }
  return { ok: true, value: await readJson(join(folder, "measured.json"), job.schema) };
}
