import { join } from "node:path";
import { allEnded } from "../../runtime/abort.ts";
import { foldRows, type OpenFold } from "../../solver/scoring/rows.ts";
import { type Scorer, scoreScript } from "../../solver/scoring/score-script.ts";
import { openValidation, unlessUnscorable } from "../../solver/scoring/validation.ts";
import type { GateContext } from "../gate.ts";
import type { BlindScorer, Scored } from "./blind.ts";
import { measureSignal, pooled, type Signal } from "./signal.ts";
import { FOLD_ROWS, resampleFold, type Solution } from "./validation.ts";

const PERIODS = 5;

/**
 * Each solution's signal over folds that roll back through a time split, since the latest period alone may be a calm
 * or a freak one. A solution has none if it failed on a fold, or if the task is too long to need more than one.
 */
export async function signalsOverPeriods(
  context: GateContext,
  scoreBlind: BlindScorer,
  solutions: Solution[],
): Promise<(Signal | undefined)[]> {
  const { task, database, executor, signal } = context;
  if ((await database.number("SELECT count(*) FROM train")) > FOLD_ROWS) return [];
  const testRows = await database.number("SELECT count(*) FROM test");
  const folder = join(context.workFolder, "worth", "periods");
  const cutting = { folder: join(folder, "folds"), seed: 0, count: PERIODS, executor, signal };
  const folds = (await unlessUnscorable(() => openValidation(task, cutting)))?.folds ?? [];
  if (folds.length < 2) return [];

  const measure = async (fold: OpenFold, { script }: Solution) => {
    const { grader } = fold;
    const scorer: Scorer<Scored> = async ({ predictions }) => ({
      ok: true,
      predictions,
      score: await grader.score(predictions),
    });
    const result = await scoreScript(script, foldRows({ ...fold, testRows: grader }), scorer, {
      executor,
      folder,
      signal,
    });
    if (!result.ok) return undefined;
    const onFold = { grader, resampling: resampleFold(task, fold), blind: await scoreBlind(grader) };
    return measureSignal(onFold, result, task.scoring, testRows);
  };
  return allEnded(
    solutions.map(async (solution) => {
      const signals = await allEnded(folds.map((fold) => unlessUnscorable(() => measure(fold, solution))));
      return signals.every((one) => one !== undefined) ? pooled(signals, true) : undefined;
    }),
  );
}
