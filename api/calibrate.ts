import { refreshIndexes } from "../pipeline/factory/folder.ts";
import type { ModelOptions } from "../runtime/model/choice.ts";
import type { Usage } from "../runtime/model/types.ts";
import { openResources } from "../runtime/resources.ts";
import { loadTasks } from "../task/collection.ts";
import type { LeftOutTask } from "../task/selection.ts";
import {
  type CalibratedTask,
  type CalibrateRequest,
  calibratable,
  calibrateAsRequested,
  calibrationLedger,
} from "../verifier/calibration/request.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions } from "./options.ts";

export type { CalibratedTask };

export interface CalibrateOptions extends CalibrateRequest, ExecutionOptions, ModelOptions {}

export interface CalibrateResult {
  results: CalibratedTask[];
  leftOut: LeftOutTask[];
  usage: Usage;
}

/** Measures verified tasks' anchors, headroom and difficulty again. Repeating a call continues its searches. */
export async function calibrate(
  given: string | readonly string[],
  options: CalibrateOptions = {},
): Promise<CalibrateResult> {
  // Unlike any other search, this one may have no steps.
  checkNumbers({ ...options, steps: options.steps === 0 ? undefined : options.steps });
  const { tasks, leftOut } = await calibratable(await loadTasks(given));
  await using resources = await openResources(options, calibrationLedger(tasks, options));
  const results: CalibratedTask[] = [];
  try {
    for (const task of tasks) results.push(await calibrateAsRequested(task, resources, options));
  } finally {
    await refreshIndexes(results.map(({ path }) => path));
  }
  return { results, leftOut, usage: resources.spent() };
}
