// Reads from a custom metric how an honest model's predictions should lean. The built-in scripts cannot see the metric,
// and without this they would lose to the best constant under a pinball loss or an F-beta.

import { seededRandom, shuffled } from "../../runtime/random.ts";
import { mean } from "../../runtime/statistics.ts";
import { LEANING, type Lean, leaningEngineer } from "../../solver/engineers/builtin/leaning.ts";
import { isNumeric } from "../../task/grading/spelling.ts";
import { signOf } from "../../task/reward.ts";
import type { GateContext } from "../gate.ts";
import { type BlindSearch, searchBlind } from "./search.ts";
import type { LabelForm } from "./sources.ts";
import { tryAll } from "./trial.ts";

const MOST_CONFUSIONS = 200;
const MOST_ITEMS = 100;

/** What to validate a task with once its yardsticks have shown no signal. Undefined unless its metric is its own. */
export async function leaningScripts(context: GateContext) {
  const { prediction, direction } = context.task.scoring;
  if (prediction !== "custom") return undefined;
  const search = await searchBlind(context);
  const constants = search.plain.guess.map(({ main }) => main.cells[0] ?? "");
  const kinds = [
    search.forms.map((form, target) => numberLean(form, constants[target] as string)),
    search.forms.map((form, target) => logLean(form, constants[target] as string)),
    search.forms.map((form, target) => listLean(form, constants[target] as string)),
    await classLeans(search, signOf(direction)),
  ];
  const leans = kinds.filter((kind): kind is Lean[] => kind.every((lean) => lean !== undefined));
  if (leans.length === 0) return undefined;
  const names = leans.map((kind) => `${LEANING}-${kind[0]?.kind}`);
  return { engineer: leaningEngineer(leans), steps: leans.length, names, seed: 0 };
}

function numberLean({ numbers }: LabelForm, constant: string): Lean | undefined {
  return numbers && isNumeric(constant) ? { kind: "number", constant: Number(constant) } : undefined;
}

function logLean({ numbers, classes }: LabelForm, constant: string): Lean | undefined {
  const fits = numbers && !classes && isNumeric(constant) && Math.min(numbers[0] as number, Number(constant)) >= 0;
  return fits ? { kind: "log", constant: Number(constant) } : undefined;
}

function listLean({ labels, items, itemsOf, separator }: LabelForm, constant: string): Lean | undefined {
  if (items.length > MOST_ITEMS) return undefined;
  if (separator) {
    // The rarest item that is worth listing blindly shows how likely an item must be.
    const shareOf = (item: string) => mean(labels.map((label) => Number(itemsOf(label).includes(item))));
    return { kind: "list", separator, least: 1, chance: Math.min(0.4, ...itemsOf(constant).map(shareOf)) };
  }
  const mark = items.includes(constant) ? undefined : /[;|, ]/.exec(constant)?.[0];
  return mark ? { kind: "list", separator: mark, least: constant.split(mark).length, chance: 1 } : undefined;
}

/** What a row of each class gains from each prediction, measured on a submission in which half of the rows are mixed up. */
async function classLeans({ grader, forms }: BlindSearch, sign: number): Promise<(Lean | undefined)[]> {
  const classesOf = forms.map(({ classes = [] }) => classes);
  const confusions = classesOf.flatMap((classes, target) =>
    classes.flatMap((actual) => classes.map((predicted) => ({ target, actual, predicted }))),
  );
  if (classesOf.some(({ length }) => length === 0) || confusions.length > MOST_CONFUSIONS) return [undefined];
  const answers = grader.perfect();
  const mixed = shuffled(answers, seededRandom("leaning"));
  const middling = answers.map((row, at) => (at % 2 === 0 ? row : (mixed[at] as string[])));
  const changes = confusions.map(({ target, actual, predicted }) => {
    const rows = [...answers.keys()].filter((row) => row % 2 === 0 && answers[row]?.[target] === actual);
    const changed = new Set(rows.slice(0, Math.ceil(rows.length / 5)));
    const predictions = middling.map((cells, row) => (changed.has(row) ? cells.with(target, predicted) : cells));
    return { predictions, rows: Math.max(1, changed.size) };
  });
  const [base, ...scores] = await tryAll(grader, [middling, ...changes.map(({ predictions }) => predictions)]);
  if (base === undefined || scores.includes(undefined)) return [undefined];
  const gains = changes.map(({ rows }, at) => (sign * ((scores[at] as number) - base)) / rows);
  return classesOf.map((classes) => ({
    kind: "class",
    classes,
    gains: classes.map(() => gains.splice(0, classes.length)),
  }));
}
