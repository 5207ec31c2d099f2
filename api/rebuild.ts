import type { SourceOptions } from "../intake/sources/locate.ts";
import { refreshIndexes } from "../pipeline/factory/folder.ts";
import { type Rebuilt, rebuildInPlace } from "../pipeline/factory/rebuild.ts";
import { openResources } from "../runtime/resources.ts";
import { findTasks } from "../task/collection.ts";
import { verificationLedger } from "../verifier/request.ts";
import { checkNumbers } from "./check.ts";
import type { VerifyOptions } from "./verify.ts";

export type { Rebuilt };

export type RebuildOptions = Omit<VerifyOptions, "write"> & Pick<SourceOptions, "cache" | "maxDownloadBytes">;

/** Builds tasks again from their recipes and custom code, edits included, and replaces those that pass the gates. */
export async function rebuild(
  tasks: string | readonly string[],
  options: RebuildOptions = {},
): Promise<{ results: Rebuilt[] }> {
  const paths = await findTasks(tasks);
  checkNumbers(options);
  await using resources = await openResources(options, verificationLedger(paths, options));
  const results: Rebuilt[] = [];
  for (const path of paths) results.push(await rebuildInPlace(path, resources, options));
  await refreshIndexes(paths);
  return { results };
}
