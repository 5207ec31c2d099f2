import { loadTask } from "../../task/load.ts";
import type { TaskSpec } from "../../task/schema.ts";
import { tempFolder } from "../support/folders.ts";
import { writeTask } from "../support/tasks.ts";

/** The target is x, and the metric is the mean error. */
export async function lineTask(id: string, rows = 120, spec: Partial<TaskSpec> = {}, description?: string) {
  const all = Array.from({ length: rows }, (_, row) => ({ id: row, x: row, y: row }));
  const task = { spec: { id, targets: ["y"], metric: "mae", ...spec }, train: all.slice(20), test: all.slice(0, 20) };
  return loadTask(await writeTask(await tempFolder(), { ...task, description }));
}

/** A script whose error on a line task is `error`, a Python expression. */
export function scriptOffBy(error: number | string): string {
  return `import csv
rows = [f"{r['id']},{float(r['x']) + ${error}}" for r in csv.DictReader(open("input/test.csv"))]
open("submission.csv", "w").write("\\n".join(["id,y", *rows]))`;
}

export const replyWith = (code: string) => `Shift x.\n\`\`\`python\n${code}\n\`\`\``;
