import { allEnded } from "../../runtime/abort.ts";
import { addUsage, NO_USAGE } from "../../runtime/model/usage.ts";
import { builtinEngineer } from "../../solver/engineers/builtin/index.ts";
import type { Finding } from "../../task/finding.ts";
import { isBetter } from "../../task/reward.ts";
import type { Scoring } from "../../task/schema.ts";
import { combine, type Gate, type GateContext, type GateResult } from "../gate.ts";
import { rounded } from "../wording.ts";
import { LADDER, otherFolds, withoutNeedlessTimeSplit } from "./ladder.ts";
import { type BlindOf, bestOf, openBlind } from "./scored.ts";
import { checkHeadroom, isReal, isUseful, measureSignal, pooled, type Signal } from "./signal.ts";
import { testOnce, type Worth } from "./test-run.ts";
import { type RungOnFold, type Validation, type ValidationOptions, validate } from "./validation.ts";

const ENGINEER_STEPS = 4;
const ENGINEER_SCRIPT_SECONDS = 180;

/** The best rung of a validation, and by how much it beats a blind score. */
interface Proof extends RungOnFold {
  signal: Signal;
}

/** Can the task be learned, is there room to do better, and do the answers belong to the test rows? */
export const worthGate: Gate = {
  name: "worth",
  async run(context) {
    const { task, engineer, searchSteps } = context;
    const blindOf = await openBlind(context);
    const validateWith = (settings: ValidationOptions) => validate(context, blindOf, settings);
    const ladder = await validateWith({ ...LADDER, seed: 0 });
    const validations = [ladder];
    const cheap = await proveOnFolds(context, blindOf, ladder);
    let proof = cheap;
    const proved = () => proof !== undefined && isUseful(proof.signal);
    const consider = async (validation: Validation) => {
      const found = await prove(context, validation);
      if (found && isUseful(found.signal) && !proved()) proof = found;
      return validation;
    };
    if (searchSteps)
      validations.push(
        await consider(await validateWith({ engineer: builtinEngineer("search"), steps: searchSteps, seed: 0 })),
      );
    // Each further step continues the same tree, so a model is paid only until it has shown a signal.
    let latest: Validation | undefined;
    for (let steps = 1; engineer && !proved() && steps <= ENGINEER_STEPS; steps++) {
      latest = await consider(await validateWith({ engineer, steps, seed: 0, scriptSeconds: ENGINEER_SCRIPT_SECONDS }));
    }
    if (latest) validations.push(latest);

    const usage = validations.reduce((total, { usage }) => addUsage(total, usage), NO_USAGE);
    const rungs = validations.flatMap((validation) => validation.rungs);
    const untested = [{ name: "label-blind", score: ladder.blind.score }, ...rungs].map(({ name, score }) => ({
      name,
      validation: score,
      test: null,
    }));
    const worth = { ladder: untested, noise: proof?.signal.noise };
    if (!proof || !isUseful(proof.signal)) return { ...combine([unproven(context, ladder, proof)]), worth, usage };
    const headroom =
      cheap && proof === cheap ? checkHeadroom(ladder, cheap.rung, cheap.signal.noise, task.scoring) : {};
    if (headroom.defects) return { ...combine([headroom]), worth, usage };

    const tested = await testOnce(context, proof, rungs, blindOf);
    return {
      ...combine([headroom, tested, tested.defects ? {} : checkTestGain(tested.worth, task.scoring)]),
      worth: { ...worth, ...tested.worth },
      usage,
    };
  },
};

async function prove({ task, database }: GateContext, validation: Validation): Promise<Proof | undefined> {
  if (validation.rungs.length === 0) return undefined;
  const rung = bestOf(validation.rungs, task.scoring.direction);
  const testRows = await database.number("SELECT count(*) FROM test");
  return { validation, rung, signal: await measureSignal(validation, rung, task.scoring, testRows) };
}

async function proveOnFolds(context: GateContext, blindOf: BlindOf, first: Validation): Promise<Proof | undefined> {
  const proof = await prove(context, first);
  if (!proof || proof.signal.gain <= 0 || isUseful(proof.signal)) return proof;
  // Shuffled folds may confirm a gain that the fold in time order shows, but cannot stand in for one.
  const recut = proof.signal.gain > proof.signal.error / 2 ? withoutNeedlessTimeSplit(context, first) : context;
  const others = await otherFolds(recut, blindOf, proof);
  const proofs = await allEnded(others.map(({ validation }) => prove(context, validation)));
  return { ...proof, signal: pooled([proof, ...proofs].flatMap((one) => one?.signal ?? [])) };
}

/** A model's best of several tries may be luck on validation, so it must hold on the test set. A yardstick's is drift. */
function checkTestGain({ ladder = [], provedBy }: Partial<Worth>, { direction }: Scoring): Partial<GateResult> {
  const [blind, ...rungs] = ladder.flatMap(({ name, test }) => (test === null ? [] : [{ name, score: test }]));
  if (!blind || rungs.some(({ score }) => isBetter(score, blind.score, direction))) return {};
  const best = bestOf(rungs, direction);
  const message = `On the test set, ${best.name} scores ${rounded(best.score)} and a label-blind submission ${rounded(blind.score)}: what was learned on validation does not carry over.`;
  const finding = { code: "no-test-gain", message, fix: "Choose a target whose causes last, or add more data." };
  return LADDER.names.includes(provedBy ?? "") ? { warnings: [finding] } : { defects: [finding] };
}

function unproven({ task, engineer }: GateContext, ladder: Validation, proof: Proof | undefined): Partial<GateResult> {
  const facts = proof
    ? `On validation, ${proof.rung.name} scores ${rounded(proof.rung.score)} and a label-blind submission ${rounded(ladder.blind.score)}. ` +
      `The gain is ${rounded(proof.signal.gain)} ± ${rounded(proof.signal.error)}, and its noise on the test set ${rounded(proof.signal.testError)}.`
    : `No built-in script gave a valid submission (${ladder.failures[0]}).`;
  const defect = (finding: Omit<Finding, "message">) => ({
    defects: [{ ...finding, message: facts + (engineer ? ` ${engineer.id} did no better.` : "") }],
  });
  // On a few rows even a flawless score is within the noise, but what it shows is not a lack of signal.
  const headroom = proof ? checkHeadroom(ladder, proof.rung, 0, task.scoring) : {};
  if (proof && proof.signal.gain > 0 && headroom.defects) return headroom;
  if (proof && isReal(proof.signal))
    return defect({ code: "test-too-small", fix: "Give the test set more rows.", repair: { kind: "enlarge-test" } });
  if (!engineer && ["custom", "text"].includes(task.scoring.prediction)) {
    const fix = "The built-in engineer can only guess at a custom metric or generated text: verify with --model.";
    return defect({ code: "signal-unproven", fix });
  }
  if (!proof) return defect({ code: "solver-failed", fix: "Run `heldout solve` on the task to see why." });
  return defect({
    code: "no-signal",
    fix: "Choose a target that the features bear on, or add features that do.",
    repair: { kind: "redesign" },
  });
}
