import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { faultError } from "../runtime/errors.ts";
import { scratchFolder } from "../runtime/files.ts";
import type { UntimedBrief } from "../solver/engineers/brief.ts";
import { isUnsuited, type YardstickName, yardstickScript } from "../solver/engineers/builtin/yardsticks.ts";
import type { OpenFold } from "../solver/scoring/rows.ts";
import type { ScriptOptions } from "../solver/scoring/score-script.ts";
import type { Evaluation } from "../solver/scoring/scorers.ts";
import { meanOverFolds, scoreOnFolds, type Validation } from "../solver/scoring/validation.ts";
import type { Grader } from "../task/grade.ts";
import { isBetter } from "../task/reward.ts";
import { type Anchors, TASK_FILES, type Task } from "../task/schema.ts";
import { moveAnchors } from "../verifier/calibration/anchors.ts";
import { openGateContext } from "../verifier/context.ts";
import { type BlindScorer, openBlind } from "../verifier/worth/blind.ts";

/** Under formula 1, the second stands in where the first learns nothing. */
const BASELINES = ["boosted", "linear"] as const;
const BASELINE_SECONDS = 600;

type Options = Pick<ScriptOptions, "executor" | "folder" | "signal">;

/**
 * Measures the anchors on these validation rows, as verification does on those of seed 0. Other rows are easier
 * or harder, so the frozen anchors would pay a policy for its luck. A search would be too dear for every seed, so a
 * calibrated task's best score keeps its distance from the baseline.
 */
export async function measureAnchors(
  task: Task,
  validation: Validation,
  brief: UntimedBrief,
  options: Options,
): Promise<Anchors> {
  const { folds } = validation;
  async function overFolds(scoreOf: (grader: Grader) => Promise<number>): Promise<number> {
    const scores = [];
    for (const { grader, validationRows: rows } of folds) scores.push({ score: await scoreOf(grader), rows });
    return meanOverFolds(scores);
  }
  const blindOf = await openBlindWithoutAnswers(task, folds[0], options);
  const blind = await overFolds(async (grader) => (await blindOf(grader)).score);
  const perfect = await overFolds((grader) => grader.score(grader.perfect()));

  const { reward, calibration } = task.spec;
  const names = BASELINES.filter((name) => !calibration || calibration.baseline === `builtin/${name}`);
  const baseline = await baselineScore(names, task, validation, brief, blind, options);
  const measured = { blind, baseline: baseline ?? blind, perfect };
  return reward?.formula === 2 ? moveAnchors(reward.validation, measured) : measured;
}

/** Undefined where no yardstick beats the blind score. A failure that may be this machine's throws, as it would move the scale. */
async function baselineScore(
  names: YardstickName[],
  { spec, scoring }: Task,
  validation: Validation,
  brief: UntimedBrief,
  blind: number,
  options: Options,
) {
  const failures: Evaluation[] = [];
  const fault = ({ outcome, detail }: Evaluation) => {
    const message = `The baseline that anchors the rewards of ${spec.id} ended in ${outcome}. ${detail}`;
    return faultError(
      "baseline-failed",
      message,
      "Run `heldout solve --model builtin/boosted` on the task to see why.",
    );
  };
  for (const name of names) {
    const code = await yardstickScript(name, { ...brief, scriptSeconds: BASELINE_SECONDS });
    const run = await scoreOnFolds({ code, trusted: true }, validation, { ...options, seconds: BASELINE_SECONDS });
    if (run.validationScore !== null) {
      if (isBetter(run.validationScore, blind, scoring.direction)) return run.validationScore;
    } else if (isUnsuited(run.outcome)) failures.push(run);
    else throw fault(run);
  }
  // The yardsticks can only guess at a custom metric or generated text.
  const excused = failures.length < names.length || ["custom", "text"].includes(scoring.prediction);
  if (failures[0] && !excused) throw fault(failures[0]);
  return undefined;
}

/** The verifier loads a whole task, so it gets one in which a fold's labels take the place of the answers. */
async function openBlindWithoutAnswers(
  task: Task,
  fold: OpenFold,
  { executor, signal }: Options,
): Promise<BlindScorer> {
  await using scratch = await scratchFolder();
  const { path } = scratch;
  await mkdir(join(path, TASK_FILES.private));
  await symlink(join(task.path, TASK_FILES.public), join(path, TASK_FILES.public));
  await symlink(fold.answers, join(path, TASK_FILES.answers));
  using context = await openGateContext({ ...task, path }, { executor, signal, workFolder: path });
  return await openBlind(context);
}
