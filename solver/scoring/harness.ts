import { existsSync } from "node:fs";
import { readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Execution, Executor } from "../../runtime/sandbox/types.ts";
import type { Fold } from "../../task/fold.ts";
import { TASK_FILES, type Task } from "../../task/schema.ts";
import { writeSubmission } from "../../task/submission-file.ts";
import type { TaskBrief } from "../engineers/engineer.ts";
import { previewInput } from "../engineers/preview.ts";
import { type Ensembler, openEnsembler } from "../finish/ensemble/index.ts";
import { spaceOf } from "../finish/ensemble/space.ts";
import { type Finalists, trackFinalists } from "../finish/finalists.ts";
import type { SearchOptions } from "../options.ts";
import { foldFiles, stagingFolder } from "../run-folder.ts";
import type { SearchNode } from "../search/node.ts";
import type { Tree } from "../search/tree.ts";
import { attempt } from "./attempt.ts";
import { meanOverFolds, type OpenFold, openValidation } from "./validation.ts";

type Ran = Pick<
  SearchNode,
  "outcome" | "detail" | "output" | "validationScore" | "seconds" | "gpuSeconds" | "confined"
>;
export type Evaluation = Ran & Pick<SearchNode, "foldScores" | "selfReported">;

/** What a search needs of whatever gives its scripts their scores. */
export interface Evaluator {
  /** A folder that scripts see as `input/`. */
  input: string;
  brief: Omit<TaskBrief, "scriptSeconds">;
  finalists: Finalists;
  /** Runs a node's script, for `seconds` at most each time, and stores its predictions in the node's folder. */
  evaluate(index: number, code: string, seconds: number, signal?: AbortSignal): Promise<Evaluation>;
}

/** Scores scripts on folds: small tasks cut from the training rows, whose labels no script can see. */
export interface Harness extends Evaluator {
  /** The first of the folds. */
  fold: Fold;
  folds: readonly OpenFold[];
  validationRows: number;
  /** Absent where nodes are not to be blended, or cannot be. */
  ensembler?: Ensembler;
}

export async function openHarness(task: Task, options: SearchOptions, tree: Tree): Promise<Harness> {
  const { engineer, executor, folder } = options;
  const { scoring } = task;
  const staging = stagingFolder(folder);
  await rm(staging, { recursive: true, force: true });
  const validation = await openValidation(task, options, join(staging, "folds"));
  const { folds } = validation;
  const validationRows = folds.reduce((sum, fold) => sum + fold.validationRows, 0);
  const space = options.ensemble ? spaceOf(scoring, folds.length * folds[0].testRows.ids.length) : undefined;
  const ensembler = space && openEnsembler(folder, scoring, space, validation);
  const finalists = await trackFinalists(options, {
    task,
    tree,
    ensembler,
    folds,
    sizes: await trainSizes(task, folds),
  });

  async function runOnFold(index: number, code: string, fold: OpenFold, seconds: number, signal?: AbortSignal) {
    const { input, testRows, grader } = fold;
    const files = foldFiles(folder, index, folds.indexOf(fold));
    const probabilities = space?.takesProbabilities ? files.probabilities : undefined;
    const setting = { executor, input, testRows, probabilities, folder: staging, seconds, signal };
    const result = await attempt({ code, trusted: engineer.trusted }, setting);
    if (!result.ok) return unscored(result.execution, result);

    const hidden = new Set(grader.ids);
    const store = (path: string, keep: (id: string) => boolean) => {
      const predictions = result.predictions.filter((_, row) => keep(testRows.ids[row] as string));
      return writeSubmission(path, scoring, testRows.ids.filter(keep), predictions);
    };
    await store(files.validation, (id) => hidden.has(id));
    if (fold.carriesTest) await store(files.test, (id) => !hidden.has(id));

    const graded = await grader.grade(files.validation);
    if (!graded.valid) return unscored(result.execution, { outcome: "invalid-submission", detail: graded.reason });
    const timedOut = result.execution.outcome === "timeout";
    const detail = timedOut ? "The script ran out of time; what it had written was scored." : "";
    return { ...unscored(result.execution, { outcome: "scored", detail }), validationScore: graded.score };
  }

  async function evaluate(index: number, code: string, seconds: number, signal?: AbortSignal): Promise<Evaluation> {
    const runs: Ran[] = [];
    for (const fold of folds) {
      const run = await runOnFold(index, code, fold, seconds, signal);
      runs.push(run);
      if (run.validationScore === null) return { ...run, ...effortOf(runs) };
    }
    const foldScores = runs.map((run) => run.validationScore as number);
    const scores = folds.map((fold, number) => ({ score: foldScores[number] as number, rows: fold.validationRows }));
    const evaluation = {
      ...(runs[0] as Ran),
      ...effortOf(runs),
      detail: runs.find(({ detail }) => detail !== "")?.detail ?? "",
      validationScore: meanOverFolds(scores),
      ...(folds.length > 1 && { foldScores }),
    };
    await finalists.admit({ index, ...evaluation });
    return evaluation;
  }

  const probabilityColumns = space?.takesProbabilities ? space.names : undefined;
  const brief = { ...(await briefOn(task, folds[0], options)), folds: folds.length, probabilityColumns };
  return { input: folds[0].input, fold: folds[0], folds, validationRows, brief, ensembler, finalists, evaluate };
}

export function unscored(execution: Execution, { outcome, detail }: Pick<Ran, "outcome" | "detail">): Ran {
  const { output, confined, seconds, gpuSeconds } = execution;
  return { outcome, detail, output, confined, seconds, gpuSeconds, validationScore: null };
}

function effortOf(runs: Ran[]): Pick<Ran, "seconds" | "gpuSeconds"> {
  const gpuSeconds = runs.reduce((sum, run) => sum + (run.gpuSeconds ?? 0), 0);
  return { seconds: runs.reduce((sum, run) => sum + run.seconds, 0), gpuSeconds: gpuSeconds || undefined };
}

async function trainSizes(task: Task, folds: Fold[]): Promise<{ whole: number; folds: number[] }> {
  const sizeOf = async (path: string) => (await stat(path)).size;
  return {
    whole: await sizeOf(join(task.path, TASK_FILES.train)),
    folds: await Promise.all(folds.map(({ input }) => sizeOf(join(input, "train.csv")))),
  };
}

/** The part of a brief that does not depend on the files in `input/`. */
export async function taskAndMachine({ path, spec, scoring }: Task, executor: Executor) {
  const { modality, split, media = [], sideTables = [] } = spec;
  const descriptionFile = join(path, TASK_FILES.description);
  const description = existsSync(descriptionFile) ? await readFile(descriptionFile, "utf8") : "";
  const { packages, cores, gpu, weights } = await executor.describe();
  return { scoring, modality, split, media, sideTables, description, packages, cores, gpu, weights };
}

async function briefOn(task: Task, fold: OpenFold, { executor }: SearchOptions) {
  const about = await taskAndMachine(task, executor);
  const [trainRows, testRows] = [fold.trainRows, fold.testRows.ids.length];
  const preview = await previewInput(
    fold.input,
    task.scoring,
    { train: trainRows, test: testRows },
    about.media.map(({ column }) => column),
  );
  return { ...about, ...preview, trainRows, testRows };
}
