import { openResources } from "../runtime/resources.ts";
import { findTasks } from "../task/collection.ts";
import { type BatchReport, type CompetitionReport, gradeRuns, readBatch } from "../task/grade-batch.ts";
import { checkNumbers } from "./check.ts";
import type { ExecutionOptions } from "./options.ts";

export type { BatchReport, CompetitionReport };

export interface GradeBatchOptions extends ExecutionOptions {
  /** A folder to write `grading_report.json` in. */
  out?: string;
}

/** Grades every line of a JSONL file in MLE-bench's form. `tasks` are task folders, or folders of tasks. */
export async function gradeBatch(
  tasks: string | readonly string[],
  batch: string,
  options: GradeBatchOptions = {},
): Promise<BatchReport> {
  const runs = await readBatch(batch, await findTasks(tasks));
  checkNumbers(options);
  await using resources = await openResources(options);
  return await gradeRuns(runs, batch, resources, options);
}
