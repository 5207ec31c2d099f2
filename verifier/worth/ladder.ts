import { allEnded } from "../../runtime/abort.ts";
import { builtinEngineer, ladderEngineer } from "../../solver/engineers/builtin/index.ts";
import type { GateContext } from "../gate.ts";
import { agreementOf } from "./agreement.ts";
import type { BlindOf } from "./scored.ts";
import { type RungOnFold, type Validation, validate } from "./validation.ts";

export const BASELINE = "builtin/boosted";
const YARDSTICKS = ["linear", "boosted"] as const;
export const LADDER = { engineer: ladderEngineer(YARDSTICKS), steps: 2, names: ["builtin/linear", BASELINE] };
/** Where a small fold leaves a doubt about the gain or the answers, more folds are cut with these seeds. */
const OTHER_SEEDS = [1, 2, 3];
const SMALL_FOLD_ROWS = 3000;
/** Past this agreement of each label with the next in time, a shuffled fold would flatter a script. */
const SERIAL_AGREEMENT = 0.12;

/** Gives the task a random split if labels that are neighbours in time are unrelated, so that more folds can be cut. */
export function withoutNeedlessTimeSplit(context: GateContext, { grader }: Validation): GateContext {
  const { task } = context;
  if (task.spec.split?.kind !== "time" || task.spec.sideTables?.some(({ rows }) => rows === "past")) return context;
  const labels = grader.perfect();
  if (!(agreementOf(task.scoring, labels, labels)([...labels.keys()], 1) < SERIAL_AGREEMENT)) return context;
  return { ...context, task: { ...task, spec: { ...task.spec, split: { kind: "random" } } } };
}

/** The same rung on folds with other seeds, where they are cheap. A time split has only one fold. */
export async function otherFolds(
  context: GateContext,
  blindOf: BlindOf,
  { validation, rung }: RungOnFold,
): Promise<RungOnFold[]> {
  const yardstick = YARDSTICKS.find((name) => rung.name === `builtin/${name}`);
  if (!yardstick || context.task.spec.split?.kind === "time" || validation.grader.ids.length > SMALL_FOLD_ROWS)
    return [];
  const engineer = builtinEngineer(yardstick);
  const folds = await allEnded(OTHER_SEEDS.map((seed) => validate(context, blindOf, { engineer, seed, steps: 1 })));
  return folds.flatMap((fold) => fold.rungs.map((again) => ({ validation: fold, rung: again })));
}
