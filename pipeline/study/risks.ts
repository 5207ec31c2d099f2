// Estimates whether a column is a good target, and whether a column would give a target away. The models are those of
// scripts/roles/risks.py, which lays out the same inputs.
import { mean, sum } from "../../runtime/statistics.ts";
import { canBeTarget } from "../builtin/columns.ts";
import { probabilityOf } from "./classifier.ts";
import { columnFigures, formsOf, pairFigures } from "./figures.ts";
import type { Study } from "./index.ts";
import { meaningIn } from "./lookups.ts";
import { FLAGS, isNameless, LEAST_LOGIT, ROLES } from "./meanings.ts";
import type { Cells } from "./sample.ts";

const OUTCOME = ROLES.indexOf("outcome");
const NATURAL = ROLES.length + FLAGS.indexOf("natural");
/** Only what a card says outright is this sure. */
const CERTAIN = 0.9999;

/** Kept for as long as the sample is, since every target asks again. */
const measured = new WeakMap<Cells, number[]>();

function measuredOf({ structure }: Study, cells: Cells): number[] {
  const figures = measured.get(cells) ?? columnFigures(cells, structure);
  measured.set(cells, figures);
  return figures;
}

function inputsOf(study: Study, cells: Cells): number[] {
  const { logits, figures } = meaningIn(study, cells.name);
  return [...logits, ...figures, ...measuredOf(study, cells)];
}

function isSaidToBeLate(study: Study, name: string): boolean {
  const { after, censored } = meaningIn(study, name).flags;
  return Math.max(after, censored) >= CERTAIN;
}

/** The chances that a column is sensible to predict, and that it is what the dataset was gathered to explain. */
export function targetChances(study: Study, cells: Cells): { sensible: number; natural: number } {
  const { table } = study;
  const { name } = cells;
  if (
    isNameless(name, meaningIn(study, name)) ||
    isSaidToBeLate(study, name) ||
    meaningIn(study, name).roles.weight >= CERTAIN
  )
    return { sensible: 0, natural: 0 };
  const logit = (column: string, label: number) => meaningIn(study, column).logits[label] as number;
  const forms = formsOf(name, study.structure);
  const usable = table.columns
    .filter((column) => canBeTarget(column, table) && !forms.includes(column.name))
    .map((column) => column.name);
  const own = logit(name, NATURAL);
  const rivals = usable.filter((other) => other !== name).map((other) => logit(other, NATURAL));
  const outcomes = usable.map((column) => Math.exp(logit(column, OUTCOME)));
  const lead = own - Math.max(LEAST_LOGIT, ...rivals);
  const inputs = [
    ...inputsOf(study, cells),
    lead,
    Math.max(lead, 0),
    own - Math.log(sum([own, ...rivals].map(Math.exp))),
    Math.log1p(rivals.filter((rival) => rival > own).length),
    Math.exp(logit(name, OUTCOME)),
    Math.log(sum(outcomes)),
    mean(outcomes),
  ];
  return { sensible: probabilityOf("sensible", inputs), natural: probabilityOf("natural", inputs) };
}

/** The chance that a column is known no sooner than a target: another outcome, a consequence, or a time until it. */
export function leakChance(study: Study, cells: Cells, target: Cells): number {
  if (isSaidToBeLate(study, cells.name)) return 1;
  if (isNameless(cells.name, meaningIn(study, cells.name))) return 0;
  const [own, wanted] = [meaningIn(study, cells.name), meaningIn(study, target.name)];
  return probabilityOf("leak", [
    ...inputsOf(study, cells),
    ...wanted.logits,
    ...measuredOf(study, target),
    ...own.logits.map((logit, at) => logit - (wanted.logits[at] as number)),
    ...pairFigures({ cells, line: own.line }, { cells: target, line: wanted.line }, study.structure),
  ]);
}
