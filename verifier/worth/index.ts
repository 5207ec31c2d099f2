// Runs the ladder (label-blind, `builtin/linear`, `builtin/boosted`) on validation rows. Only a task that passes there
// is scored on its test set.
//
// The latest period of a time split may be a calm or a freak one, so a doubt is followed by folds that roll back
// through time. The fixed scripts cannot read everything, such as text without spaces, so where they find no signal
// `builtin/search` gets a few steps, and then a model if there is one.
import { allEnded } from "../../runtime/abort.ts";
import { addUsage, NO_USAGE } from "../../runtime/model/usage.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import type { Scoring } from "../../task/schema.ts";
import { combine, type Gate, type GateContext, type GateResult } from "../gate.ts";
import { leaningScripts } from "../metric/leaning.ts";
import { type BlindScorer, bestOf, openBlind } from "./blind.ts";
import * as findings from "./findings.ts";
import { LADDER, otherFolds, validateOnce, withoutNeedlessTimeSplit } from "./ladder.ts";
import { signalsOverPeriods } from "./periods.ts";
import { checkHeadroom, isReal, isUseful, measurementsOf, measureSignal, pooled, type Signal } from "./signal.ts";
import { testOnce } from "./test-run.ts";
import { type SolutionOnFold, type Validation, type ValidationOptions, validate } from "./validation.ts";

/** Enough for the search's first drafts, which read text without spaces and compare the texts of a pair. */
const SECOND_LOOK_STEPS = 3;
const FEW_GROUPS = 20;
const ENGINEER_STEPS = 4;
const ENGINEER_SCRIPT_SECONDS = 180;

/** The best solution of a validation, and by how much it beats a blind score. */
interface Proof extends SolutionOnFold {
  signal: Signal;
}

/** The built-in engineer can only guess at a custom metric or generated text. */
const isGuesswork = ({ prediction }: Scoring) => prediction === "custom" || prediction === "text";

/** Can the task be learned, is there room to do better, and do the answers belong to the test rows? */
export const worthGate: Gate = {
  name: "worth",
  async run(context) {
    const { task, engineer, searchSteps } = context;
    const scoreBlind = await openBlind(context);
    const validateWith = (settings: ValidationOptions) => validate(context, scoreBlind, settings);
    const ladder = await validateOnce(context, scoreBlind, LADDER);
    const validations = [ladder];
    const cheap = await proveOnFolds(context, scoreBlind, ladder);
    let proof = cheap;
    const proved = () => proof !== undefined && isUseful(proof.signal);
    const consider = async (validation: Validation) => {
      const found = await prove(context, validation);
      if (found && isUseful(found.signal) && !proved()) proof = found;
      return validation;
    };
    // What the fixed scripts cannot read, such as text without spaces, gets a short search before it is given up.
    const isUnread = !isGuesswork(task.scoring) && !(proof && isReal(proof.signal));
    const length = searchSteps || (isUnread ? SECOND_LOOK_STEPS : 0);
    if (length > 0)
      validations.push(
        await consider(await validateWith({ engineer: builtinEngineer("search"), steps: length, seed: 0 })),
      );
    const leaning = proved() ? undefined : await leaningScripts(context);
    if (leaning) {
      const leaned = await validateOnce(context, scoreBlind, leaning);
      const found = await proveOnFolds(context, scoreBlind, leaned);
      if (found && (!proof || isUseful(found.signal) || found.signal.gain > proof.signal.gain)) proof = found;
      validations.push(leaned);
    }
    // Each further step continues the same tree, so a model is paid only until it has shown a signal.
    let latest: Validation | undefined;
    for (let steps = 1; engineer && !proved() && steps <= ENGINEER_STEPS; steps++) {
      latest = await consider(await validateWith({ engineer, steps, seed: 0, scriptSeconds: ENGINEER_SCRIPT_SECONDS }));
    }
    if (latest) validations.push(latest);

    const usage = validations.reduce((total, { usage }) => addUsage(total, usage), NO_USAGE);
    const solutions = validations.flatMap((validation) => validation.solutions);
    const untested = [{ name: "label-blind", score: ladder.blind.score }, ...solutions].map(({ name, score }) => ({
      name,
      validation: score,
      test: null,
    }));
    const worth = { ladder: untested, noise: proof?.signal.noise };
    const measured = { measurements: proof && measurementsOf(proof.signal) };
    if (!proof || !isUseful(proof.signal))
      return { ...combine([measured, unproven(context, ladder, proof)]), worth, usage };
    const headroom =
      cheap && proof === cheap ? checkHeadroom(ladder, cheap.solution, cheap.signal.noise, task.scoring) : {};
    if (headroom.defects) return { ...combine([measured, headroom]), worth, usage };

    const tested = await testOnce(context, proof, solutions, scoreBlind);
    return {
      ...combine([measured, headroom, tested]),
      worth: { ...worth, ...tested.worth },
      usage,
    };
  },
};

async function prove({ task, database }: GateContext, validation: Validation): Promise<Proof | undefined> {
  if (validation.solutions.length === 0) return undefined;
  const solution = bestOf(validation.solutions, task.scoring.direction);
  const testRows = await database.number("SELECT count(*) FROM test");
  return { validation, solution, signal: await measureSignal(validation, solution, task.scoring, testRows) };
}

async function proveOnFolds(
  context: GateContext,
  scoreBlind: BlindScorer,
  first: Validation,
): Promise<Proof | undefined> {
  const proof = await prove(context, first);
  if (!proof || isUseful(proof.signal)) return proof;
  if (context.task.spec.split?.kind === "time") {
    const signals = await signalsOverPeriods(context, scoreBlind, first.solutions);
    const overPeriods = first.solutions.flatMap((solution, at) => {
      const signal = signals[at];
      return signal && isUseful(signal) ? [{ validation: first, solution, signal }] : [];
    });
    if (overPeriods.length > 0) return overPeriods.reduce((a, b) => (b.signal.gain > a.signal.gain ? b : a));
  }
  // A fold of a few groups shows no gain whenever those happen to be odd ones.
  const isFewGroups = context.task.spec.split?.kind === "group" && first.resampling.units < FEW_GROUPS;
  if (proof.signal.gain <= 0 && !isFewGroups) return proof;
  // Shuffled folds may confirm a gain that the fold in time order shows, but cannot stand in for one.
  const recut = proof.signal.gain > proof.signal.error / 2 ? withoutNeedlessTimeSplit(context, first) : context;
  const others = await otherFolds(recut, scoreBlind, proof);
  const proofs = await allEnded(others.map(({ validation }) => prove(context, validation)));
  return { ...proof, signal: pooled([proof, ...proofs].flatMap((one) => one?.signal ?? [])) };
}

function unproven({ task, engineer }: GateContext, ladder: Validation, proof: Proof | undefined): Partial<GateResult> {
  // On a few rows even a flawless score is within the noise. That is a lack of headroom, and not of signal.
  const headroom = proof ? checkHeadroom(ladder, proof.solution, 0, task.scoring) : {};
  if (proof && proof.signal.gain > 0 && headroom.defects) return headroom;

  const best = proof && {
    script: proof.solution.name,
    score: proof.signal.score,
    blind: proof.signal.blind,
    folds: proof.signal.folds,
    gain: proof.signal.gain,
    gainError: proof.signal.error,
    testError: proof.signal.testError,
  };
  const facts = { ...(best ?? { failure: ladder.failures[0] }), engineer: engineer?.id };
  if (proof && isReal(proof.signal)) return { defects: [findings.gainWithinTestNoise(facts)] };
  if (!engineer && isGuesswork(task.scoring)) return { defects: [findings.signalUnproven(facts)] };
  return { defects: [proof ? findings.noSignal(facts) : findings.noScriptScored(facts)] };
}
