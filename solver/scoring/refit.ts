import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Execution } from "../../runtime/sandbox/types.ts";
import { stageInput } from "../../task/fold.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { writeSubmission } from "../../task/submission-file.ts";
import type { RunFailure } from "../search/node.ts";
import { attempt, type Script, type Setting } from "./attempt.ts";
import { formCheck } from "./self-report/form.ts";
import { openTestRows, type TestRows } from "./test-rows.ts";

/** A task with a free layout has no rows, and so no `predictions`. */
export type Refit = Pick<Execution, "seconds" | "gpuSeconds"> &
  (
    | { ok: true; submission: string; predictions: string[][]; timedOut: boolean }
    | { ok: false; outcome: RunFailure; detail: string }
  );

interface RefitOptions extends Pick<Setting, "executor" | "folder" | "probabilities" | "seconds" | "signal"> {
  /** Spares reading test.csv again, and sets the order of the predictions. */
  testRows?: TestRows;
}

/** Runs a script on the whole task, and leaves its submission in `folder` if it is valid. No answer is read. */
export async function runOnAllRows(task: Task, script: Script, options: RefitOptions): Promise<Refit> {
  await mkdir(options.folder, { recursive: true });
  const staging = await mkdtemp(join(options.folder, "staging-"));
  try {
    const submission = join(options.folder, "submission.csv");
    const setting = { ...options, folder: staging };
    const result = await (task.spec.layout === "free" ? runAsGiven : runOnTables)(task, script, setting, submission);
    const { seconds, gpuSeconds, outcome } = result.execution;
    if (!result.ok) return { ok: false, outcome: result.outcome, detail: result.detail, seconds, gpuSeconds };
    return {
      ok: true,
      submission,
      predictions: result.predictions,
      seconds,
      gpuSeconds,
      timedOut: outcome === "timeout",
    };
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

async function runOnTables(task: Task, script: Script, options: RefitOptions, submission: string) {
  const input = await stageInput(task, join(options.folder, "input"));
  const testRows = options.testRows ?? (await openTestRows(join(task.path, TASK_FILES.test), task.scoring));
  const result = await attempt(script, { ...options, input, testRows });
  if (result.ok) await writeSubmission(submission, task.scoring, testRows.ids, result.predictions);
  return result;
}

async function runAsGiven(task: Task, script: Script, options: RefitOptions, submission: string) {
  const input = join(task.path, TASK_FILES.public);
  return attempt(script, { ...options, input, testRows: formCheck(task), keep: submission });
}
