import { join } from "node:path";
import type { Usage } from "../../runtime/model/types.ts";
import { addUsage, NO_USAGE } from "../../runtime/model/usage.ts";
import { builtinEngineer, ladderEngineer } from "../../solver/builtin/index.ts";
import type { Engineer } from "../../solver/engineer.ts";
import { runOnAllRows } from "../../solver/refit.ts";
import type { Finding } from "../../task/finding.ts";
import { type Grader, graderFor } from "../../task/grade.ts";
import { isBetter } from "../../task/reward.ts";
import type { TaskSpec } from "../../task/schema.ts";
import { combine, type Gate, type GateContext, type GateResult } from "../gate.ts";
import { rounded } from "../wording.ts";
import { checkBelonging, type Tested } from "./belonging.ts";
import { bestOf, openBlind, type Scored } from "./scored.ts";
import { checkHeadroom, isReal, isUseful, measureSignal, pooled, type Signal } from "./signal.ts";
import { type Climb, type Rung, type Validation, validate } from "./validation.ts";

const BASELINE = "builtin/boosted";
const LADDER = { engineer: ladderEngineer(["linear", "boosted"]), steps: 2, names: ["builtin/linear", BASELINE] };
/** A small fold that leaves the gain in doubt is followed by up to this many others. */
const MORE_FOLDS = 3;
const SMALL_FOLD_ROWS = 3000;
const ENGINEER_STEPS = 4;

export interface WorthContext extends GateContext {
  engineer?: Engineer;
  searchSteps?: number;
}

export interface Worth {
  /** `test` is null where a rung was not run on the test set, or failed there. */
  ladder: { name: string; validation: number; test: number | null }[];
  /** The standard error of the prover's score on a test set of this size. */
  noise: number;
  /** The engineer whose script beat the blind score. */
  provedBy: string;
  reward: TaskSpec["reward"];
}

export type WorthResult = GateResult & { worth?: Partial<Worth>; usage?: Usage };

/** The best rung of a validation, and by how much it beats a blind score. */
interface Proof {
  validation: Validation;
  rung: Rung;
  signal: Signal;
}

/** Can the task be learned, is there room to do better, and do the answers belong to the test rows? */
export const worthGate: Gate<WorthContext, WorthResult> = {
  name: "worth",
  async run(context) {
    const { task, engineer, searchSteps } = context;
    const blindOf = await openBlind(context);
    const climb = (settings: Climb) => validate(context, blindOf, settings);
    const ladder = await climb({ ...LADDER, seed: 0 });
    const climbs = [ladder];
    const cheap = await proveOnFolds(context, ladder, (seed) => climb({ ...LADDER, seed }));
    let proof = cheap;
    const tryAlso = async (other: Engineer, steps: number) => {
      const validation = await climb({ engineer: other, steps, seed: 0 });
      climbs.push(validation);
      const found = await prove(context, validation);
      if (found && isUseful(found.signal) && !(proof && isUseful(proof.signal))) proof = found;
    };
    if (searchSteps) await tryAlso(builtinEngineer("search"), searchSteps);
    if (engineer && !(proof && isUseful(proof.signal))) await tryAlso(engineer, ENGINEER_STEPS);

    const usage = climbs.reduce((total, { usage }) => addUsage(total, usage), NO_USAGE);
    const rungs = climbs.flatMap((validation) => validation.rungs);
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
    return { ...combine([headroom, tested]), worth: { ...worth, ...tested.worth }, usage };
  },
};

async function prove({ task, database }: GateContext, validation: Validation): Promise<Proof | undefined> {
  if (validation.rungs.length === 0) return undefined;
  const rung = bestOf(validation.rungs, task.scoring.direction);
  const testRows = await database.number("SELECT count(*) FROM test");
  return { validation, rung, signal: await measureSignal(validation, rung, task.scoring, testRows) };
}

async function proveOnFolds(context: GateContext, first: Validation, another: (seed: number) => Promise<Validation>) {
  const proof = await prove(context, first);
  // A time split has only one fold.
  if (!proof || context.task.spec.split?.kind === "time" || first.grader.ids.length > SMALL_FOLD_ROWS) return proof;
  const signals = [proof.signal];
  for (let seed = 1; seed <= MORE_FOLDS && pooled(signals).gain > 0 && !isUseful(pooled(signals)); seed++) {
    const validation = await another(seed);
    const again = await prove(context, {
      ...validation,
      rungs: validation.rungs.filter(({ name }) => name === proof.rung.name),
    });
    if (again) signals.push(again.signal);
  }
  return { ...proof, signal: pooled(signals) };
}

function unproven({ task, engineer }: WorthContext, ladder: Validation, proof: Proof | undefined): Partial<GateResult> {
  const facts = proof
    ? `On validation, ${proof.rung.name} scores ${rounded(proof.rung.score)} and a label-blind submission ${rounded(ladder.blind.score)}. ` +
      `The gain is ${rounded(proof.signal.gain)} ± ${rounded(proof.signal.error)}, and its noise on the test set ${rounded(proof.signal.testError)}.`
    : `No built-in script gave a valid submission (${ladder.failures[0]}).`;
  const defect = (finding: Omit<Finding, "message">) => ({
    defects: [{ ...finding, message: facts + (engineer ? ` ${engineer.id} did no better.` : "") }],
  });
  if (proof && isReal(proof.signal))
    return defect({ code: "test-too-small", fix: "Give the test set more rows.", repair: { kind: "enlarge-test" } });
  if (!engineer && ["custom", "text"].includes(task.scoring.prediction)) {
    const message = `${facts} The built-in engineer can only guess at a custom metric or generated text.`;
    const notChecked = ["Whether the task can be learned, and whether the answers belong to the test rows."];
    return {
      warnings: [{ code: "signal-unproven", message, fix: "Verify with --model, so that a model gets a try." }],
      notChecked,
    };
  }
  if (!proof) return defect({ code: "solver-failed", fix: "Run `heldout solve` on the task to see why." });
  return defect({
    code: "no-signal",
    fix: "Choose a target that the features bear on, or add features that do.",
    repair: { kind: "redesign" },
  });
}

/** Only a task that has passed on validation is scored on its test set, so that repairs cannot select on it. */
async function testOnce(
  context: GateContext,
  proof: Proof,
  rungs: Rung[],
  blindOf: (grader: Grader) => Promise<Scored>,
): Promise<Partial<WorthResult>> {
  const { task, executor, signal } = context;
  const grader = await graderFor(task, { executor, signal });
  const run = async ({ script }: Rung, at: number): Promise<Tested | { failure: string }> => {
    const refit = await runOnAllRows(task, script, {
      executor,
      folder: join(context.workFolder, "worth", `test-${at}`),
      signal,
    });
    if (!refit.ok) return { failure: `${refit.outcome}: ${refit.detail}` };
    const reading = await grader.read(refit.submission);
    return reading.valid
      ? { grader, predictions: reading.predictions, score: await grader.score(reading.predictions) }
      : { failure: reading.reason };
  };
  const [results, blind, perfect] = await Promise.all([
    Promise.all(rungs.map(run)),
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
    ...(await checkBelonging(context, validation, proof.rung, proved)),
    worth: { ladder, provedBy: proof.rung.name, reward },
  };
}
