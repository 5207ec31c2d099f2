import { allEnded } from "../../runtime/abort.ts";
import { allRows } from "../../solver/scoring/rows.ts";
import { type Scorer, scoreScript } from "../../solver/scoring/score-script.ts";
import { graderFor } from "../../task/grade.ts";
import { isBetter } from "../../task/reward.ts";
import type { TaskSpec } from "../../task/schema.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { checkBelonging, type Tested } from "./belonging.ts";
import { BASELINE, otherFolds } from "./ladder.ts";
import type { BlindOf } from "./scored.ts";
import type { Rung, RungOnFold } from "./validation.ts";

export interface Worth {
  /** `test` is null where a rung was not run on the test set, or failed there. */
  ladder: { name: string; validation: number; test: number | null }[];
  /** The standard error of the prover's score on a test set of this size. */
  noise: number;
  /** The engineer whose script beat the blind score. */
  provedBy: string;
  reward: TaskSpec["reward"];
}

/** Only a task that has passed on validation is scored on its test set, so that repairs cannot select on it. */
export async function testOnce(
  context: GateContext,
  proof: RungOnFold,
  rungs: Rung[],
  blindOf: BlindOf,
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
  const run = async ({ script }: Rung): Promise<Tested | { failure: string }> => {
    const result = await scoreScript(script, rows, onTestLabels, { executor, folder: context.workFolder, signal });
    return result.ok ? result : { failure: `${result.outcome}: ${result.detail}` };
  };
  const [results, blind, perfect] = await allEnded([
    allEnded(rungs.map(run)),
    blindOf(grader),
    grader.score(grader.perfect()),
  ]);
  const scoreOf = (rung: Rung) => {
    const result = results[rungs.indexOf(rung)];
    return result && "score" in result ? result.score : null;
  };
  const { validation } = proof;
  const ladder = [
    { name: "label-blind", validation: validation.blind.score, test: blind.score },
    ...rungs.map((rung) => ({ name: rung.name, validation: rung.score, test: scoreOf(rung) })),
  ];
  const proved = results[rungs.indexOf(proof.rung)] as (typeof results)[number];
  if ("failure" in proved) {
    const message = `${proof.rung.name} worked on validation but not on the test rows (${proved.failure}).`;
    return {
      defects: [{ code: "solver-failed", message, fix: "Compare the test rows' cells with the training rows'." }],
      worth: { ladder },
    };
  }
  // A baseline that learned nothing marks no midpoint, so the script that proved the task stands in.
  const baseline =
    rungs.find(
      (rung) =>
        rung.name === BASELINE &&
        isBetter(rung.score, validation.blind.score, task.scoring.direction) &&
        scoreOf(rung) !== null,
    ) ?? proof.rung;
  const reward = {
    formula: 1 as const,
    validation: { blind: validation.blind.score, baseline: baseline.score, perfect: validation.perfect },
    test: { blind: blind.score, baseline: scoreOf(baseline) ?? proved.score, perfect },
  };
  return {
    ...(await checkBelonging(context, validation, proof.rung, proved, () => otherFolds(context, blindOf, proof))),
    worth: { ladder, provedBy: proof.rung.name, reward },
  };
}
