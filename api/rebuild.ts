import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { sourceFor } from "../intake/sources/index.ts";
import { readRecord } from "../intake/sources/record.ts";
import { copyFingerprint } from "../pipeline/factory/folder.ts";
import { inputError } from "../runtime/errors.ts";
import { readJson } from "../runtime/files.ts";
import { openResources } from "../runtime/resources.ts";
import { rebuildTask } from "../task/build/rebuild.ts";
import { buildRecordSchema } from "../task/build/record.ts";
import { findTasks, WORK_FOLDER } from "../task/collection.ts";
import type { Finding } from "../task/finding.ts";
import { TASK_FILES, taskSpecSchema } from "../task/schema.ts";
import { checkNumbers } from "./check.ts";
import { pathOf, type SourceOptions } from "./sources.ts";
import { type VerifyOptions, verificationLedger, verifyWith } from "./verify.ts";

export type RebuildOptions = Omit<VerifyOptions, "write"> & Pick<SourceOptions, "cache" | "maxDownloadBytes">;

export interface Rebuilt {
  path: string;
  verdict: "verified" | "rejected";
  defects: Finding[];
  warnings: Finding[];
  /** Where the task as it was has been moved. Null if the new one was rejected, which changes nothing. */
  previous: string | null;
}

/** Downloads a task's dataset again if it has left the cache, or if the task has come from another machine. */
async function restoreDataset(task: string, options: RebuildOptions): Promise<string | undefined> {
  const record = join(task, TASK_FILES.build);
  if (!existsSync(record) || existsSync((await readJson(record, buildRecordSchema)).dataset)) return undefined;
  const origin = (await readJson(join(task, TASK_FILES.spec), taskSpecSchema)).source?.origin;
  // A task may come from anyone, so its word is taken only for an address, never for a path.
  if (origin === undefined || !sourceFor(origin.address)) return undefined;
  const path = await pathOf(origin.address, options);
  if ((await readRecord(path))?.origin.revision === origin.revision) return path;
  const message = `${task} cannot be rebuilt. ${origin.address} no longer holds the data that it was made from.`;
  throw inputError("source-changed", message, "Make a task from the new data with `generate --recipe`.");
}

/** Builds tasks again from their recipes and custom code, edits included, and replaces those that pass the gates. */
export async function rebuild(
  tasks: string | readonly string[],
  options: RebuildOptions = {},
): Promise<{ results: Rebuilt[] }> {
  const paths = await findTasks(tasks);
  checkNumbers(options);
  await using resources = await openResources(options, verificationLedger(paths, options));
  const results: Rebuilt[] = [];
  for (const path of paths) {
    const history = join(dirname(path), WORK_FOLDER, "replaced");
    await mkdir(history, { recursive: true });
    const place = await mkdtemp(join(history, `${basename(path)}-`));
    const [draft, previous] = [join(place, "draft"), join(place, basename(path))];
    try {
      const datasetPath = await restoreDataset(path, options);
      const built = await rebuildTask(path, {
        into: draft,
        datasetPath,
        executor: resources.executor,
        signal: options.signal,
      });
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
        await copyFingerprint(path, draft);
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
