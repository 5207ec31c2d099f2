// Whether a guessed target gets a task, and whether it keeps it through a repair.
import { isIdName, isSubjectName } from "../../intake/names.ts";
import { sum } from "../../runtime/statistics.ts";
import type { Finding } from "../../task/finding.ts";
import type { Recipe } from "../../task/recipe.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import type { Steering } from "../steering.ts";
import type { Study } from "../study/index.ts";
import { cellsNamed, meaningIn } from "../study/lookups.ts";
import { association } from "../study/sample.ts";
import { chooseTargets } from "./targets.ts";
import { type Stake, stakesOf, uselessFor } from "./withheld.ts";

/** With this many columns withheld for the target and for each that is left, little of the dataset is in the task. */
const GUTTED = 4;
/** The share of the signal that a repair may take. */
const MOST_LOST = 0.5;
/** A column that is filled for one value of the target alone is a leak, however honest its words look. */
const PLAIN_LEAKS = ["target-in-missingness", "target-in-value"];

const hiddenBy = ({ withheld }: Recipe) => withheld.map(({ column }) => column);
/** A test row's group is new, so its key tells nothing. */
const groupsOf = (split: Split) => (split.kind === "group" ? splitColumns(split) : []);
/** Faults come together, so many faint doubts count for less than their sum. */
const chanceOfNo = (fault: "risk" | "need", stakes: Stake[]) =>
  Math.max(0, 1 - Math.hypot(...stakes.map((stake) => stake[fault])));

/** How many columns say something of a row, besides which it is and when. */
function factsAmong(study: Study, stakes: Stake[]): number {
  const names = stakes.map(({ column }) => column);
  return cellsNamed(study, names).filter(
    ({ name, levels }) => levels.length > 1 && !["time", "entity", "key"].includes(meaningIn(study, name).role),
  ).length;
}

/** How much the columns tell of a target, one by one, as far as they are honest. */
function signalOf(study: Study, stakes: Stake[], target: string): number {
  const told = stakes.map(({ column, risk }) => {
    const [own, wanted] = cellsNamed(study, [column, target]);
    return own && wanted ? (1 - risk) * association(own, wanted, study.structure.sample) ** 2 : 0;
  });
  return sum(told);
}

/**
 * The chance that a task is sound: its target is accepted, no published column is a leak, and no withheld one is needed.
 * It and the tasks on the `siblings` withhold each other's targets, which must spoil none of them.
 */
export function soundness(study: Study, recipe: Recipe, siblings: string[]): number {
  const [target = ""] = recipe.targets;
  const hidden = [...hiddenBy(recipe), ...siblings];
  const { published = [], withheld = [] } = Object.groupBy(stakesOf(study, target), ({ column }) =>
    hidden.includes(column) ? "withheld" : "published",
  );
  // Of a day's prices, only the date and the ticker are left.
  if (factsAmong(study, withheld) >= GUTTED * (1 + factsAmong(study, published))) return 0;
  const idle = [...uselessFor(study, [target], recipe.split).map(({ column }) => column), ...groupsOf(recipe.split)];
  const telling = (stakes: Stake[]) => stakes.filter(({ column }) => !idle.includes(column));
  const taken = siblings.flatMap((name) => stakesOf(study, name).filter(({ column }) => column === target));
  return (
    meaningIn(study, target).accepted *
    chanceOfNo("risk", telling(published)) *
    chanceOfNo("need", [...telling(withheld), ...taken])
  );
}

/** The honest-looking columns that a repair takes from a guessed task, if they are most of its inputs or of its signal. */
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
  const idle = [...hiddenBy(before), ...groupsOf(after.split), ...leaks];
  const { taken = [], left = [] } = Object.groupBy(
    stakesOf(study, target).filter(
      ({ column }) => !idle.includes(column) && !isSubjectName(column) && !isIdName(column),
    ),
    ({ column }) => (hiddenBy(after).includes(column) ? "taken" : "left"),
  );
  const isHollow =
    signalOf(study, taken, target) > MOST_LOST * signalOf(study, [...taken, ...left], target) ||
    factsAmong(study, taken) > factsAmong(study, left);
  return isHollow ? taken.map(({ column }) => column) : [];
}
