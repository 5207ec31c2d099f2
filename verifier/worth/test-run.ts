import { allEnded } from "../../runtime/abort.ts";
import { allRows } from "../../solver/scoring/rows.ts";
import { type Scorer, scoreScript } from "../../solver/scoring/score-script.ts";
import { graderFor } from "../../task/grade.ts";
import type { Worth } from "../../task/verification.ts";
import { LABEL_BLIND, measureCalibration, resampleTestRows } from "../calibration/measure.ts";
import { combine, type GateContext, type GateResult } from "../gate.ts";
import { checkAnswersMatch, type Tested } from "./answers-match.ts";
import type { BlindScorer } from "./blind.ts";
import { failedOnTestRows } from "./findings.ts";
import { LADDER, otherFolds } from "./ladder.ts";
import { checkTestGain } from "./test-gain.ts";
import type { Solution, SolutionOnFold } from "./validation.ts";

/** Only a task that has passed on validation is scored on its test set, so that repairs cannot select on it. */
export async function testOnce(
  context: GateContext,
  proof: SolutionOnFold,
  solutions: Solution[],
  scoreBlind: BlindScorer,
): Promise<Partial<GateResult> & { worth: Partial<Worth> }> {
  const { task, executor, signal } = context;
  const grader = await graderFor(task, { executor, signal });
  // The structure gate has shown that the answers have the test rows' ids, so the grader's order can be used.
  const rows = await allRows(task, grader);
  const onTestLabels: Scorer<Tested> = async ({ predictions }) => ({
    ok: true,
    grader,
    predictions,
    score: await grader.score(predictions),
  });
  const run = async ({ script }: Solution): Promise<Tested | { failure: string }> => {
    const result = await scoreScript(script, rows, onTestLabels, { executor, folder: context.workFolder, signal });
    return result.ok ? result : { failure: `${result.outcome}: ${result.detail}` };
  };
  const [results, blind] = await allEnded([allEnded(solutions.map(run)), scoreBlind(grader)]);
  const scoreOf = (solution: Solution) => {
    const result = results[solutions.indexOf(solution)];
    return result && "score" in result ? result.score : null;
  };
  const { validation } = proof;
  const ladder = [
    { name: LABEL_BLIND, validation: validation.blind.score, test: blind.score },
    ...solutions.map((solution) => ({ name: solution.name, validation: solution.score, test: scoreOf(solution) })),
  ];
  const proved = results[solutions.indexOf(proof.solution)] as (typeof results)[number];
  if ("failure" in proved) {
    return { defects: [failedOnTestRows({ script: proof.solution.name, failure: proved.failure })], worth: { ladder } };
  }
  const entrants = solutions.flatMap((solution, at) => {
    const test = results[at];
    return test && "score" in test ? [{ name: solution.name, validation: solution, test }] : [];
  });
  const testRows = await resampleTestRows(context, grader);
  const calibrated = await measureCalibration(
    {
      blind: { name: LABEL_BLIND, validation: validation.blind, test: blind },
      yardsticks: entrants.filter(({ name }) => LADDER.names.includes(name)),
      others: entrants.filter(({ name }) => !LADDER.names.includes(name)),
    },
    { validation, test: testRows },
    task.scoring.direction,
  );
  const worth = { ladder, provedBy: proof.solution.name, ...calibrated };
  const matched = await checkAnswersMatch(context, validation, proof.solution, proved, () =>
    otherFolds(context, scoreBlind, proof),
  );
  if (matched.defects) return { ...matched, worth };
  const scripts = entrants.map(({ name, test }) => ({ name, score: test.score }));
  const gain = checkTestGain(task, { blind: blind.score, scripts, proved, resampling: testRows.resampling });
  return { ...combine([matched, gain]), worth };
}
