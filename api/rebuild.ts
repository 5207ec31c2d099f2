import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { FINGERPRINT_FILE } from "../pipeline/fingerprint.ts";
import { WORK_FOLDER } from "../pipeline/task-index.ts";
import { inputError } from "../runtime/errors.ts";
import { rebuildTask } from "../task/build/rebuild.ts";
import type { Finding } from "../task/finding.ts";
import { findTasks } from "./folders.ts";
import { openResources } from "./resources.ts";
import { type VerifyOptions, verificationLedger, verifyWith } from "./verify.ts";

export type RebuildOptions = Omit<VerifyOptions, "write">;

export interface Rebuilt {
  path: string;
  verdict: "verified" | "rejected";
  defects: Finding[];
  warnings: Finding[];
  /** Where the task as it was has been moved. Null if the new one was rejected, which changes nothing. */
  previous: string | null;
}

/** Builds tasks again from their recipes and custom code, edits included, and replaces those that pass the gates. */
export async function rebuild(
  tasks: string | readonly string[],
  options: RebuildOptions = {},
): Promise<{ results: Rebuilt[] }> {
  const paths = await findTasks(tasks);
  await using resources = await openResources(options, verificationLedger(paths, options));
  const results: Rebuilt[] = [];
  for (const path of paths) {
    const history = join(dirname(path), WORK_FOLDER, "replaced");
    await mkdir(history, { recursive: true });
    const place = await mkdtemp(join(history, `${basename(path)}-`));
    const [draft, previous] = [join(place, "draft"), join(place, basename(path))];
    try {
      const built = await rebuildTask(path, { into: draft, executor: resources.executor, signal: options.signal });
      if ("sourceMissing" in built) {
        const remedy =
          "Only a generated task whose dataset is still in its place can be rebuilt; see `generate --recipe`.";
        throw inputError("source-missing", `${path} cannot be rebuilt. ${built.sourceMissing}`, remedy);
      }
      const { defects, warnings } = built.ok
        ? await verifyWith(resources, draft, { ...options, write: true, rebuild: false })
        : { defects: built.defects, warnings: [] };
      const passed = defects.length === 0;
      if (passed) {
        if (existsSync(join(path, FINGERPRINT_FILE)))
          await copyFile(join(path, FINGERPRINT_FILE), join(draft, FINGERPRINT_FILE));
        await rename(path, previous);
        await rename(draft, path);
      }
      results.push({
        path,
        verdict: passed ? "verified" : "rejected",
        defects,
        warnings,
        previous: passed ? previous : null,
      });
    } finally {
      if (!existsSync(previous)) await rm(place, { recursive: true, force: true });
    }
  }
  return { results };
}
