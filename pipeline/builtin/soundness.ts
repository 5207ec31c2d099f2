// The one estimate that decides whether a guessed target gets a task.
import { sum } from "../../runtime/statistics.ts";
import type { Recipe } from "../../task/recipe.ts";
import { splitColumns } from "../../task/schema.ts";
import { areTied } from "../study/figures.ts";
import type { Study } from "../study/index.ts";
import { isSaidToBeSeries } from "./splits.ts";
import { risksOf } from "./withheld.ts";

/** A logistic regression on model-labelled verdicts, of tasks that were designed without their package's labels. */
const WEIGHTS = { base: 0.9, target: 0.66, published: -3.06, withheld: -0.6 };
/** What is left of the chance if the rows' order is only guessed to be time, or if no feature is left but the split's key. */
const ODD_DESIGN = 0.7;
/** Any column has this chance of being a leak, and many such add up to nothing. */
const USUAL_RISK = 0.03;

/**
 * The chance that a task is sound, given that of its target being sensible. Doubtful columns count against it even where
 * they are withheld, since a table with many outcomes has more that were missed.
 */
export function soundness(study: Study, recipe: Recipe, sensible: number): number {
  const {
    targets: [target = ""],
    withheld,
    source,
    split,
  } = recipe;
  const hidden = new Set(withheld.map(({ column }) => column));
  // What a formula ties to the target is measured, and no guess.
  const isTied = (name: string) => hidden.has(name) && areTied(study.structure, name, target);
  const risks = [...risksOf(study, target)].filter(([name]) => !isTied(name));
  const published = sum(risks.map(([name, risk]) => (hidden.has(name) ? 0 : Math.max(0, risk - USUAL_RISK))));
  const guessed = sum(risks.map(([name, risk]) => (hidden.has(name) ? risk : 0)));
  const isOrderGuessed = source.kind === "query" && split.kind === "time" && !isSaidToBeSeries(study.dataset);
  const isHollow = guessed > 0 && risks.every(([name]) => hidden.has(name) || splitColumns(split).includes(name));
  const doubt = WEIGHTS.published * Math.sqrt(published) + WEIGHTS.withheld * Math.sqrt(guessed);
  const logit = WEIGHTS.base + WEIGHTS.target * Math.log(sensible / (1.001 - sensible)) + doubt;
  return (isOrderGuessed || isHollow ? ODD_DESIGN : 1) / (1 + Math.exp(-logit));
}
