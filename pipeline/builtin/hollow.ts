// Whether a repair leaves a guessed task without the inputs that made it worth asking.
import { sum } from "../../runtime/statistics.ts";
import type { Recipe } from "../../task/recipe.ts";
import { splitColumns } from "../../task/schema.ts";
import type { Steering } from "../steering.ts";
import type { Study } from "../study/index.ts";
import { cellsNamed } from "../study/lookups.ts";
import { boostedErrors } from "./boosting.ts";
import { chooseTargets } from "./targets.ts";
import { labelsOf } from "./trial.ts";
import { MOST_RISK, risksOf } from "./withheld.ts";

const MOST_ROWS = 3000;
const MOST_FEATURES = 150;
/** Inputs hold most of the signal if the error doubles without them, or the skill halves. */
const MOST_LOSS = 2;

const hiddenBy = ({ targets, withheld }: Recipe) => [...targets, ...withheld.map(({ column }) => column)];

/** The share of a blind guess's squared error that a quick model leaves without the `hidden` columns. */
function errorWithout(study: Study, { targets, metric, split }: Recipe, hidden: string[]): number {
  const { columns, order } = study.structure.sample;
  const [target] = cellsNamed(study, targets);
  if (!target) return 1;
  const rows = [...order].filter((row) => target.codes[row] !== -1).slice(0, MOST_ROWS);
  const [key] = cellsNamed(study, split.kind === "group" ? splitColumns(split) : []);
  const { held = [], fitted = [] } = Object.groupBy(rows, (row, at) =>
    (key?.codes[row] ?? at) % 3 === 0 ? "held" : "fitted",
  );
  const features = columns
    .filter(({ name, numbers, levels }) => !hidden.includes(name) && (numbers || levels.length < rows.length / 4))
    .filter((cells) => cells !== key)
    .slice(0, MOST_FEATURES);
  const losses: number[] = [];
  for (const labels of labelsOf(target, metric))
    for (const [at, errors] of boostedErrors(features, labels, fitted, held).entries())
      losses[at] = (losses[at] ?? 0) + sum(held.map((row) => (errors[row] as number) ** 2));
  return Math.min(...losses) / (losses[0] ?? 1);
}

/** The honest-looking columns that a repair takes from a guessed task, if they hold most of its signal. */
export function mainInputsLost(study: Study, before: Recipe, after: Recipe, steering: Steering): string[] {
  const [target = ""] = before.targets;
  const hidden = hiddenBy(after);
  const risks = risksOf(study, target);
  const lost = hidden.filter((name) => !hiddenBy(before).includes(name) && (risks.get(name) ?? 0) < MOST_RISK.safe);
  if (lost.length === 0 || !before.sharedDraw) return [];
  const { ranked, isFolderTask } = chooseTargets(study.dataset, steering);
  if (isFolderTask || ranked.find(({ column }) => column.name === target)?.kind !== "guessed") return [];
  const others = hidden.filter((name) => !lost.includes(name));
  const [whole, left] = [errorWithout(study, before, others), errorWithout(study, before, hidden)];
  return left > MOST_LOSS * whole || 1 - whole > MOST_LOSS * (1 - left) ? lost : [];
}
