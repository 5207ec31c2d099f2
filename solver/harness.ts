import { existsSync } from "node:fs";
import { readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Executor } from "../runtime/sandbox/types.ts";
import { cutFold, type Fold } from "../task/fold.ts";
import { openGrader } from "../task/grade.ts";
import { TASK_FILES, type Task } from "../task/schema.ts";
import { writeSubmission } from "../task/submission-file.ts";
import { attempt } from "./attempt.ts";
import type { TaskBrief } from "./engineer.ts";
import type { SearchNode } from "./node.ts";
import type { SearchOptions } from "./options.ts";
import { previewInput } from "./preview.ts";
import { openTestRows } from "./test-rows.ts";
import { nodeFiles, type Tree } from "./tree.ts";

export type Evaluation = Pick<SearchNode, "outcome" | "detail" | "output" | "validationScore" | "seconds" | "confined">;

/** Scores scripts on a fold: a small task cut from the training rows, whose labels no script can see. */
export interface Harness {
  fold: Fold;
  brief: Omit<TaskBrief, "scriptSeconds">;
  /** The size of the task's training file over that of the fold's. */
  sizeRatio: number;
  /** Runs a node's script and stores its predictions in the node's folder. */
  evaluate(index: number, code: string, seconds: number, signal?: AbortSignal): Promise<Evaluation>;
}

/** Bulky, and made again whenever a search resumes. */
export function stagingFolder(runFolder: string): string {
  return join(runFolder, ".heldout-staging");
}

export async function openHarness(task: Task, options: SearchOptions, _tree: Tree): Promise<Harness> {
  const { engineer, executor, folder, seed, maxRows, signal } = options;
  const { scoring } = task;
  const staging = stagingFolder(folder);
  await rm(staging, { recursive: true, force: true });
  const fold = await cutFold(task, { folder: join(staging, "fold"), seed, maxRows });
  const grader = await openGrader(scoring, fold.answers, {
    executor,
    signal,
    metricScript: join(task.path, TASK_FILES.metric),
  });
  const testRows = await openTestRows(join(fold.input, "sample_submission.csv"), scoring);
  const hidden = new Set(grader.ids);

  async function evaluate(index: number, code: string, seconds: number, signal?: AbortSignal): Promise<Evaluation> {
    const setting = { executor, input: fold.input, testRows, folder: staging, seconds, signal };
    const result = await attempt({ code, trusted: engineer.trusted }, setting);
    const { output, confined, outcome } = result.execution;
    const ran = { output, confined, seconds: result.execution.seconds, validationScore: null };
    if (!result.ok) return { ...ran, outcome: result.outcome, detail: result.detail };

    const files = nodeFiles(folder, index);
    const store = (path: string, keep: (id: string) => boolean) => {
      const predictions = result.predictions.filter((_, row) => keep(testRows.ids[row] as string));
      return writeSubmission(path, scoring, testRows.ids.filter(keep), predictions);
    };
    await store(files.validation, (id) => hidden.has(id));
    if (fold.carriesTest) await store(files.test, (id) => !hidden.has(id));

    const graded = await grader.grade(files.validation);
    if (!graded.valid) return { ...ran, outcome: "invalid-submission", detail: graded.reason };
    const detail = outcome === "timeout" ? "The script ran out of time; what it had written was scored." : "";
    return { ...ran, outcome: "scored", detail, validationScore: graded.score };
  }

  const [whole, part] = await Promise.all([
    stat(join(task.path, TASK_FILES.train)),
    stat(join(fold.input, "train.csv")),
  ]);
  const brief = await briefOn(task, fold, testRows.ids.length, executor);
  return { fold, brief, sizeRatio: whole.size / part.size, evaluate };
}

async function briefOn(task: Task, fold: Fold, testRows: number, executor: Executor): Promise<Harness["brief"]> {
  const { scoring } = task;
  const { modality, split, media = [], sideTables = [] } = task.spec;
  const { trainRows } = fold;
  const descriptionFile = join(task.path, TASK_FILES.description);
  const description = existsSync(descriptionFile) ? await readFile(descriptionFile, "utf8") : "";
  const dataPreview = await previewInput(fold.input, scoring, { train: trainRows, test: testRows });
  const { packages, cores, gpu, weights } = await executor.describe();
  const header = (await readFile(join(fold.input, "test.csv"), "utf8")).split("\n", 1)[0] ?? "";
  const named = ["class", "label-set", "ranked-labels"].includes(scoring.prediction) && scoring.targets.length === 1;
  const extra = {
    testRows,
    featureColumns: header.split(",").length - 1,
    folds: 1,
    gpu,
    weights,
    probabilityColumns: named ? scoring.classes : undefined,
  };
  return {
    scoring,
    modality,
    split,
    media,
    sideTables,
    description,
    dataPreview,
    trainRows,
    packages,
    cores,
    ...extra,
  };
}
