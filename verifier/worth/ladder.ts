import { allEnded } from "../../runtime/abort.ts";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import type { Database } from "../../runtime/sql.ts";
import { ladderEngineer } from "../../solver/engineers/builtin/index.ts";
import { LEANING } from "../../solver/engineers/builtin/leaning.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import type { GateContext } from "../gate.ts";
import { agreementOf } from "./agreement.ts";
import type { BlindScorer } from "./blind.ts";
import { type SolutionOnFold, type Validation, type ValidationOptions, validate } from "./validation.ts";

const FIXED_SCRIPTS = ["linear", "boosted"] as const;
export const LADDER = {
  engineer: ladderEngineer(FIXED_SCRIPTS),
  steps: 2,
  names: ["builtin/linear", "builtin/boosted"],
};
/** Where a small fold leaves a doubt about the gain or the answers, more folds are cut with these seeds. */
const OTHER_SEEDS = [1, 2, 3];
const SMALL_FOLD_ROWS = 3000;
/** Past this agreement of each label with the next in time, a shuffled fold would flatter a script. */
const SERIAL_AGREEMENT = 0.12;

/** By verification, and then by engineer. A verification is known by its database, which its gates share. */
const validated = new WeakMap<Database, Map<string, Promise<Validation>>>();

/** Validates fixed scripts on the fold of seed 0, once for all the gates that ask. */
export function validateOnce(
  context: GateContext,
  scoreBlind: BlindScorer,
  scripts: Omit<ValidationOptions, "seed">,
): Promise<Validation> {
  const byEngineer = validated.get(context.database) ?? new Map<string, Promise<Validation>>();
  const validation = byEngineer.get(scripts.engineer.id) ?? validate(context, scoreBlind, { ...scripts, seed: 0 });
  validated.set(context.database, byEngineer.set(scripts.engineer.id, validation));
  return validation;
}

/** Gives the task a random split if labels that are neighbours in time are unrelated, so that more folds can be cut. */
export function withoutNeedlessTimeSplit(context: GateContext, { grader }: Validation): GateContext {
  const { task } = context;
  if (task.spec.split?.kind !== "time" || task.spec.sideTables?.some(({ rows }) => rows === "past")) return context;
  // Lags that are honest within a horizon would show a shuffled fold its own labels.
  if (task.spec.split.horizon || task.spec.split.gap) return context;
  const labels = grader.perfect();
  if (!(agreementOf(task.scoring, labels, labels)([...labels.keys()], 1) < SERIAL_AGREEMENT)) return context;
  return { ...context, task: { ...task, spec: { ...task.spec, split: { kind: "random" } } } };
}

/** The same solution on folds with other seeds, where they are cheap. A time split has only one fold. */
export async function otherFolds(
  context: GateContext,
  scoreBlind: BlindScorer,
  { validation, solution }: SolutionOnFold,
): Promise<SolutionOnFold[]> {
  const { name, script } = solution;
  // The best of a search was chosen on the first fold, and may be slow.
  const isFixed = LADDER.names.includes(name) || name.startsWith(LEANING);
  if (!isFixed || context.task.spec.split?.kind === "time" || validation.grader.ids.length > SMALL_FOLD_ROWS) return [];
  const engineer: Engineer = {
    id: name,
    trusted: true,
    single: true,
    write: async () => ({ kind: "script", plan: "The same script again.", code: script.code, usage: NO_USAGE }),
  };
  const folds = await allEnded(OTHER_SEEDS.map((seed) => validate(context, scoreBlind, { engineer, seed, steps: 1 })));
  return folds.flatMap((fold) => fold.solutions.map((again) => ({ validation: fold, solution: again })));
}
