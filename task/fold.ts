import { existsSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { inputError } from "../runtime/errors.ts";
import { readJson, sha256, writeJson } from "../runtime/files.ts";
import { TASK_FILES, type Task } from "./schema.ts";
import { writeFold } from "./split/fold-writer.ts";
import { openWorkspace } from "./split/workspace.ts";

export { stageInput } from "./split/stage.ts";

/** A small task cut from a task's training rows, on which scripts are scored without touching the answers. */
export interface Fold {
  /** Laid out like `public/`, plus `task.json`. */
  input: string;
  answers: string;
  trainRows: number;
  validationRows: number;
  /** Whether the task's real test rows are among those of the fold's `test.csv`. */
  carriesTest: boolean;
  /** For a group split, the group of each row of `answers`. */
  groups?: string[];
}

/** `fold.json`, written last: a folder that has it is complete. */
const recordSchema = z.object({
  format: z.literal(1),
  fingerprint: z.string(),
  trainRows: z.number(),
  validationRows: z.number(),
  carriesTest: z.boolean(),
  groups: z.array(z.string()).optional(),
});

/** Cuts a fold with the task's own kind of split, from `public/` and the split keys only. `maxRows` makes it a sample. */
export async function cutFold(task: Task, options: { folder: string; seed: number; maxRows?: number }): Promise<Fold> {
  const { seed, maxRows } = options;
  if (maxRows !== undefined && !(Number.isInteger(maxRows) && maxRows >= 2)) {
    throw inputError("bad-max-rows", `A fold cannot have ${maxRows} rows.`, "Give a whole number of 2 or more.");
  }
  const folder = resolve(options.folder);
  const paths = { input: join(folder, "input"), answers: join(folder, "answers.csv") };
  const recordPath = join(folder, "fold.json");
  const fingerprint = await fingerprintOf(task, seed, maxRows);

  if ([recordPath, paths.input, paths.answers].every((path) => existsSync(path))) {
    const { format: _, fingerprint: stored, ...counts } = await readJson(recordPath, recordSchema);
    if (stored === fingerprint) return { ...paths, ...counts };
  }
  await rm(recordPath, { force: true });
  await rm(paths.input, { recursive: true, force: true });
  await using workspace = await openWorkspace(join(folder, "cutting"));
  const counts = await writeFold(workspace, task, paths, { seed, maxRows });
  await writeJson(recordPath, { format: 1, fingerprint, ...counts });
  return { ...paths, ...counts };
}

/** Changes when the settings or the files do, without reading files that may be large. */
async function fingerprintOf({ path, spec, scoring }: Task, seed: number, maxRows?: number): Promise<string> {
  const sideTables = (spec.sideTables ?? []).map(({ file }) => join(TASK_FILES.public, file));
  const files = [TASK_FILES.train, TASK_FILES.test, TASK_FILES.splitKeys, TASK_FILES.description, ...sideTables];
  const present = files.map((file) => join(path, file)).filter((file) => existsSync(file));
  const stamps = (await Promise.all(present.map((file) => stat(file)))).map(({ size, mtimeMs }) => [size, mtimeMs]);
  return sha256(JSON.stringify([seed, maxRows, scoring, spec.split, spec.media, spec.sideTables, stamps]));
}
