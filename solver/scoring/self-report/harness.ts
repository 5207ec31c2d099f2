import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { TASK_FILES, type Task } from "../../../task/schema.ts";
import type { Engineer } from "../../engineers/engineer.ts";
import type { Finalists } from "../../finish/finalists.ts";
import type { SearchOptions } from "../../options.ts";
import { refitFiles, stagingFolder } from "../../run-folder.ts";
import { attempt } from "../attempt.ts";
import { type Evaluation, type Evaluator, taskAndMachine, unscored } from "../harness.ts";
import { formCheck } from "./form.ts";
import { previewFolder } from "./preview.ts";
import { reportedScore } from "./score-line.ts";

const NO_COST = { wallSeconds: 0, executionSeconds: 0 };

/** Each script has run on all the data already, so no time is kept back. */
const NO_REFITS: Finalists = {
  refitFactor: 1,
  costOf: () => NO_COST,
  cost: () => NO_COST,
  blendingSeconds: () => 0,
  admit: async () => {},
};

const UNMEASURED = { trainRows: 0, testRows: 0, featureColumns: 0, textCharacters: 0, mediaBytes: 0 };

type Options = Pick<SearchOptions, "executor" | "folder"> & { engineer: Pick<Engineer, "trusted"> };

/** Runs each script once on the whole public folder, checks its submission's form, and takes its word for its score. */
export async function openSelfReporting(task: Task, { engineer, executor, folder }: Options): Promise<Evaluator> {
  const input = join(task.path, TASK_FILES.public);
  const setting = { executor, input, testRows: formCheck(task), folder: stagingFolder(folder) };
  await mkdir(setting.folder, { recursive: true });

  async function evaluate(index: number, code: string, seconds: number, signal?: AbortSignal): Promise<Evaluation> {
    const keep = refitFiles(folder, index).submission;
    const result = await attempt({ code, trusted: engineer.trusted }, { ...setting, keep, seconds, signal });
    const { execution } = result;
    if (!result.ok) return unscored(execution, result);
    const late = execution.outcome === "timeout" ? "The script ran out of time. " : "";
    const reported = reportedScore(execution.output);
    if ("problem" in reported) return unscored(execution, { outcome: "no-score", detail: late + reported.problem });
    return { ...unscored(execution, { outcome: "scored", detail: late.trim() }), validationScore: reported.score };
  }

  const brief = {
    ...(await taskAndMachine(task, executor)),
    ...UNMEASURED,
    dataPreview: await previewFolder(input),
    folds: 1,
    selfReport: {
      sampleFile: existsSync(join(task.path, TASK_FILES.sample)) ? basename(TASK_FILES.sample) : undefined,
    },
  };
  return {
    input,
    brief,
    finalists: NO_REFITS,
    evaluate: async (...run) => ({ ...(await evaluate(...run)), selfReported: true }),
  };
}
