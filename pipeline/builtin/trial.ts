// Tries a recipe for a small part of what verifying it costs. It reads only the rows that the task would train on.
import { mkdtemp } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Column } from "../../intake/types.ts";
import { mean, ratio, standardDeviation, sum } from "../../runtime/statistics.ts";
import type { BuildContext } from "../../task/build/context.ts";
import { RecipeDefect } from "../../task/build/defect.ts";
import { gatherExamples } from "../../task/build/examples.ts";
import { type Field, isNumeric } from "../../task/build/fields.ts";
import { cutTask, planSplit } from "../../task/build/split.ts";
import { findMetric } from "../../task/metrics/index.ts";
import type { Recipe } from "../../task/recipe.ts";
import { compoundKey } from "../../task/split/units.ts";
import { openWorkspace } from "../../task/split/workspace.ts";
import type { BrainstormRequest } from "../roles.ts";
import { type Cells, cellsOf } from "../study/sample.ts";
import { boostedErrors } from "./boosting.ts";

const MOST_ROWS = 4000;
const MOST_FEATURES = 150;
const MOST_CLASSES = 6;
const FREE_TEXT_CHARACTERS = 15;
const FOLDS = 3;
/** Under a time split, this share of the training rows is forecast from those before it. */
const FORECAST_SHARE = 0.25;
/** In standard errors of the test set. The gates ask for a little more, of stronger models. */
const LEAST_GAIN = 1.3;
const LEAST_SKILL = 0.01;
const MOST_SKILL = 0.985;

export type Trial =
  /** `skill` is the share of a blind guess's squared error that the learner removed. */
  { verdict: "promising" | "no-signal" | "no-headroom"; skill: number } | { verdict: "unbuildable"; code: string };

/** A sample of the training rows. Rows of one group or time share a unit, and times are numbered in order. */
interface Rows {
  features: Cells[];
  target: Cells;
  units: number[];
  testRows: number;
}

async function trainingRows(context: BuildContext, { seed = 0, maxRows, maxBytes }: BrainstormRequest): Promise<Rows> {
  const examples = await gatherExamples(context);
  const { units, times } = await planSplit(context, examples, { seed, maxRows, maxBytes });
  const cut = await cutTask(context, examples, units, maxRows ?? Infinity);
  const { keys, targets, split } = examples;
  const fields = [...targets, ...examples.features.filter((field) => split.kind === "time" || !keys.includes(field))];
  const read = fields.slice(0, MOST_FEATURES);
  const unit = keys.length > 0 ? compoundKey((split.kind === "time" ? times : keys).map(({ sql }) => sql)) : "position";
  const cellOf = (field: Field) => `${field.sql}::${isNumeric(field) ? "DOUBLE" : "VARCHAR"}`;
  const [lists = {}] = await context.database.rows(`
    SELECT ${["unit", ...read.map(cellOf)].map((sql, at) => `to_json(list(${sql})) AS "${at}"`)}
    FROM (SELECT *, dense_rank() OVER (ORDER BY ${unit}) AS unit FROM (FROM train ORDER BY hash(position) LIMIT ${MOST_ROWS})
      ORDER BY hash(position))`);
  const listAt = (at: number) => JSON.parse(String(lists[at]));
  const [target, ...features] = read.map(({ name, type }, at) => cellsOf({ name, type } as Column, listAt(at + 1)));
  return { target: target as Cells, features, units: listAt(0), testRows: cut.test };
}

/** What the learner fits: the target on its metric's scale, or an indicator of each of its commonest classes. */
function labelsOf({ numbers, codes, counts }: Cells, metric: string): Float64Array[] {
  const kind = findMetric(metric)?.target;
  if (numbers && (counts.length === 2 || kind === "numbers" || kind === "ordered-classes")) {
    // Under an absolute error the few huge values count for little, as they do among ranks.
    return [metric === "rmsle" ? numbers.map(Math.log1p) : metric === "mae" ? Float64Array.from(codes) : numbers];
  }
  const commonest = [...counts.keys()].sort((a, b) => (counts[b] ?? 0) - (counts[a] ?? 0)).slice(0, MOST_CLASSES);
  return commonest.map((wanted) => Float64Array.from(codes, (code) => Number(code === wanted)));
}

function judge({ features, target, units, testRows }: Rows, { metric, split }: Recipe): Trial {
  const all = [...units.keys()];
  const firstForecast = units.toSorted((a, b) => a - b)[Math.floor((1 - FORECAST_SHARE) * units.length)] ?? 0;
  const foldOf = (row: number) =>
    split.kind === "time" ? ((units[row] as number) >= firstForecast ? 0 : -1) : (units[row] as number) % FOLDS;
  // A category of very few rows would only be learnt by heart.
  const usable = features.filter(({ column, levels }) => column.type !== "text" || levels.length < all.length / 4);
  const losses: Float64Array[] = [];
  for (const labels of labelsOf(target, metric)) {
    for (let fold = 0; fold < (split.kind === "time" ? 1 : FOLDS); fold++) {
      const { held = [], fitted = [] } = Object.groupBy(all, (row) => (foldOf(row) === fold ? "held" : "fitted"));
      for (const [at, errors] of boostedErrors(usable, labels, fitted, held).entries()) {
        const loss = losses[at] ?? new Float64Array(all.length);
        for (const row of held) (loss[row] as number) += (errors[row] as number) ** 2;
        losses[at] = loss;
      }
    }
  }
  const [blind = new Float64Array(), ...learnt] = losses;
  const best = learnt.reduce((a, b) => (sum(b) < sum(a) ? b : a));
  const skill = 1 - ratio(sum(best), sum(blind), 1);
  const scored = all.filter((row) => foldOf(row) >= 0);
  const gains = scored.map((row) => (blind[row] as number) - (best[row] as number));
  const deviations = ratio(mean(gains), standardDeviation(gains)) * Math.sqrt(testRows);
  // A score that only orders the rows shows a weak signal twice as clearly as a squared error does.
  const clarity = ["roc_auc", "qwk"].includes(metric) ? 2 : 1;
  if (skill > MOST_SKILL) return { verdict: "no-headroom", skill };
  return { verdict: skill >= LEAST_SKILL && clarity * deviations >= LEAST_GAIN ? "promising" : "no-signal", skill };
}

/** A free text, in which the signal may lie that the learner did not find. */
function isUnread({ column, levels, codes }: Cells): boolean {
  const length = mean(levels.map((level) => String(level).length));
  return column.type === "text" && levels.length > codes.length / 2 && length >= FREE_TEXT_CHARACTERS;
}

/** Cuts the task as the builder will, with the same seed, and cross-fits a quick model within its training rows. */
export async function tryRecipe(recipe: Recipe, request: BrainstormRequest): Promise<Trial | undefined> {
  const { dataset, executor, signal } = request;
  await using workspace = await openWorkspace(await mkdtemp(join(dirname(dataset.database), "trial-")));
  const context = {
    dataset,
    recipe,
    executor,
    signal,
    database: workspace.database,
    scratch: workspace.folder,
    notes: [],
  };
  try {
    const rows = await trainingRows(context, request);
    const trial = judge(rows, recipe);
    return trial.verdict === "no-signal" && rows.features.some(isUnread) ? undefined : trial;
  } catch (error) {
    if (error instanceof RecipeDefect) return { verdict: "unbuildable", code: error.findings[0]?.code ?? "" };
    throw error;
  }
}
