// Whether a guessed target gets a task, and whether it keeps it through a repair.
import { isIdName, isSubjectName } from "../../intake/names.ts";
import { sum } from "../../runtime/statistics.ts";
import type { Finding } from "../../task/finding.ts";
import type { Recipe } from "../../task/recipe.ts";
import type { Steering } from "../steering.ts";
import type { Study } from "../study/index.ts";
import { cellsNamed, meaningIn } from "../study/lookups.ts";
import { chooseTargets } from "./targets.ts";
import { groupsOf, type Stake, stakesOf } from "./withheld.ts";

/** A logistic regression on model-labelled verdicts, of tasks that were designed without their package's labels. */
const WEIGHTS = { base: 0.22, target: 0.86, published: -2.99, lost: -1.14 };
/** Keeps the odds of a certain target finite. */
const SLACK = 0.005;
/** With this many columns withheld, and none left but keys, little of the dataset is in the task. */
const LEAST_GUTTED = 4;
/** The share of the honest signal that a repair may take. */
const MOST_LOST = 0.3;
/** A column that is filled for one value of the target alone is a leak, however honest its words look. */
const PLAIN_LEAKS = ["target-in-missingness", "target-in-value"];

const hiddenBy = ({ withheld }: Recipe) => withheld.map(({ column }) => column);
const lossOf = (stakes: Stake[]) => Math.min(1, sum(stakes.map(({ risk, share }) => (1 - risk) * share)));

/** How many columns say something of a row, besides which it is and when. */
function factsAmong(study: Study, stakes: Stake[]): number {
  const names = stakes.map(({ column }) => column);
  return cellsNamed(study, names).filter(
    ({ name, levels }) => levels.length > 1 && !["time", "entity", "key"].includes(meaningIn(study, name).role),
  ).length;
}

/**
 * The chance that a task is sound, given that of its being on a good target. A doubtful column counts against it either
 * way: published, it may be a leak, and withheld, it may have been the main input.
 */
export function soundness(study: Study, recipe: Recipe, chance: number): number {
  const [target = ""] = recipe.targets;
  const hidden = hiddenBy(recipe);
  const { published = [], withheld = [] } = Object.groupBy(
    stakesOf(study, target, groupsOf(recipe.split)),
    ({ column }) => (hidden.includes(column) ? "withheld" : "published"),
  );
  // Of a day's prices, only the date and the ticker are left.
  if (factsAmong(study, published) === 0 && factsAmong(study, withheld) >= LEAST_GUTTED) return 0;
  const logit =
    WEIGHTS.base +
    WEIGHTS.target * Math.log((chance + SLACK) / (1 - chance + SLACK)) +
    WEIGHTS.published * Math.hypot(...published.map(({ risk }) => risk)) +
    WEIGHTS.lost * lossOf(withheld);
  return 1 / (1 + Math.exp(-logit));
}

/** The honest-looking columns that a repair takes from a guessed task, if they are most of its inputs or much of its signal. */
export function mainInputsLost(
  study: Study,
  { before, after, defects }: { before: Recipe; after: Recipe; defects: Finding[] },
  steering: Steering,
): string[] {
  const [target = ""] = before.targets;
  if (!before.sharedDraw) return [];
  const { ranked, isFolderTask } = chooseTargets(study.dataset, steering);
  if (isFolderTask || ranked.find(({ column }) => column.name === target)?.kind !== "guessed") return [];
  const leaks = defects.flatMap(({ code, columns }) => (PLAIN_LEAKS.includes(code) ? columns : []));
  const stakes = stakesOf(study, target, [...hiddenBy(before), ...groupsOf(after.split), ...leaks]);
  const { taken = [], left = [] } = Object.groupBy(
    stakes.filter(({ column, share }) => share > 0 && !isSubjectName(column) && !isIdName(column)),
    ({ column }) => (hiddenBy(after).includes(column) ? "taken" : "left"),
  );
  const isHollow = lossOf(taken) > MOST_LOST || factsAmong(study, taken) > factsAmong(study, left);
  return isHollow ? taken.map(({ column }) => column) : [];
}
