import pLimit from "p-limit";
import { refreshIndexes } from "../pipeline/factory/folder.ts";
import type { ModelOptions } from "../runtime/model/choice.ts";
import { openResources } from "../runtime/resources.ts";
import { findTasks } from "../task/collection.ts";
import type { Verification } from "../task/verification.ts";
import { type VerifyRequest, verificationLedger, verifyAsRequested } from "../verifier/request.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions } from "./options.ts";

export interface VerifyOptions extends VerifyRequest, ExecutionOptions, ModelOptions {}

/** Runs the gates on task folders, or folders of tasks. A rejection is a result, not an error. */
export async function verify(
  tasks: string | readonly string[],
  options: VerifyOptions = {},
): Promise<{ results: Verification[] }> {
  const paths = await findTasks(tasks);
  checkNumbers(options);
  await using resources = await openResources(options, verificationLedger(paths, options));
  const limit = pLimit(resources.executor.workers);
  const results = await limit.map(paths, (path) => verifyAsRequested(path, resources, options));
  if (options.write) await refreshIndexes(paths);
  return { results };
}
