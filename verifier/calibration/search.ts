// The search that looks for a task's best honest score. It never opens the answers.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { TaskBrief, UntimedBrief } from "../../solver/engineers/brief.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import { chooseWinner } from "../../solver/finish/winner.ts";
import { fixedSettings, type SearchOptions } from "../../solver/options.ts";
import { foldFiles, openSearchFolder, stagingFolder } from "../../solver/run-folder.ts";
import type { OpenFold } from "../../solver/scoring/rows.ts";
import { growTree } from "../../solver/search/grow-tree.ts";
import { openFoldHarness } from "../../solver/search/harness.ts";
import { rankNodes } from "../../solver/search/node.ts";
import { taskVersion } from "../../task/hashes.ts";
import type { Task } from "../../task/schema.ts";
import type { Scored } from "../worth/blind.ts";
import { FOLD_ROWS } from "../worth/validation.ts";

/** Fixed, since a search's choices depend on how many of its steps are in progress at once. */
const WORKERS = 2;
/** Fixed, since by default it would follow the steps, and a longer search could not continue a shorter one. */
const DRAFTS = 3;

export type CalibrationSearch = Pick<
  SearchOptions,
  "engineer" | "executor" | "folder" | "steps" | "signal" | "onEvent"
>;

export interface Searched extends AsyncDisposable {
  /** The fold of seed 0, on which the gates and the training environment score too. */
  fold: OpenFold;
  brief: UntimedBrief;
  /** Refits the best node or blend. Undefined where no script gave a submission. */
  finish(): Promise<{ validation: Scored; submission: string } | undefined>;
}

/** Repeating the call on a folder continues its search. */
export async function searchForBest(task: Task, given: CalibrationSearch): Promise<Searched> {
  const { folder } = given;
  const settings = { seed: 0, workers: WORKERS, maxRows: FOLD_ROWS, strategySettings: { drafts: DRAFTS } };
  const options = { ...given, ...settings, ensemble: true };
  const lock = await openSearchFolder(folder, "search", { task: await taskVersion(task), ...fixedSettings(options) });
  const close = () => rm(stagingFolder(folder), { recursive: true, force: true }).finally(lock[Symbol.asyncDispose]);
  const search = await growTree(task, options, (tree) => openFoldHarness(task, options, tree, { count: 1 })).catch(
    (error) => close().then(() => Promise.reject(error)),
  );
  const [fold] = search.harness.validation.folds;

  async function finish() {
    const { winner } = await chooseWinner(task, rankNodes(search.nodes, task.scoring.direction), search, options);
    if (!winner) return undefined;
    const submission = join(stagingFolder(folder), "submission.csv");
    await winner.writeSubmission(submission);
    const own = await fold.grader.read(foldFiles(folder, winner.node.index, 0).validation);
    const predictions = winner.blend?.validationPredictions ?? (own.valid ? own.predictions : undefined);
    return predictions && { validation: { predictions, score: await fold.grader.score(predictions) }, submission };
  }
  return { fold, brief: search.harness.brief, finish, [Symbol.asyncDispose]: close };
}

/**
 * Has the built-in search keep each script within an estimate, by sampling the rows. The estimate comes from the table's
 * shape alone and no script is stopped at it, so the clock decides nothing.
 */
export function withinEstimate(engineer: Engineer, scriptSeconds: number): Engineer {
  const limited = <Asked extends { brief: TaskBrief }>(asked: Asked) => ({
    ...asked,
    brief: { ...asked.brief, scriptSeconds },
  });
  const { strategy } = engineer;
  return {
    ...engineer,
    strategy: strategy && ((turn, settings) => strategy(limited(turn), settings)),
    write: (request) => engineer.write(limited(request)),
  };
}
