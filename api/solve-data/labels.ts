import { inputError } from "../../runtime/errors.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { type Field, fieldsNamed } from "../../task/build/fields.ts";
import { fitTarget, requireVariedTargets, scoringOf } from "../../task/build/targets.ts";
import { quotedList } from "../../task/grading/refusal.ts";
import { findMetric } from "../../task/metrics/index.ts";
import { RECIPE_FORMAT, type Recipe } from "../../task/recipe.ts";
import type { Scoring } from "../../task/schema.ts";
import { textRows } from "../../task/split/sample.ts";
import type { Aim } from "./aim.ts";
import { classColumns, type Form } from "./form.ts";
import type { DataRequest } from "./request.ts";

/**
 * Spells the targets as the metric reads them and as the sample names them, and makes the view `labelled` of the
 * training rows that have them all. `fields` and `place` are of the view `source`.
 */
export async function fitLabels(
  database: Database,
  { fields, place }: { fields: Field[]; place: string },
  aim: Aim,
  request: DataRequest,
): Promise<{ targets: Field[]; scoring: Scoring }> {
  const { renamed, form } = aim;
  const recipe = recipeFor(aim.targets.value, aim.metric.value, request);
  const fitted: Field[] = [];
  for (const field of fieldsNamed(fields, aim.targets.value)) {
    fitted.push({ ...(await fitTarget(database, recipe, field)), name: renamed?.get(field.name) ?? field.name });
  }
  const labelled = fitted.map(({ sql }) => `${sql} IS NOT NULL`).join(" AND ");
  await database.run(`CREATE VIEW labelled AS FROM source WHERE ${place} IS NULL AND ${labelled}`);
  await requireVariedTargets(database, fitted, "labelled", "training rows");

  const targets = renamed ? fitted : [await namedAsColumns(database, fitted[0] as Field, form)];
  const settled = { ...recipe, targets: targets.map(({ name }) => name), classes: renamed ? undefined : form.outputs };
  const scoring = await scoringOf(database, settled, form.idColumn, targets, "labelled");
  requireFit(scoring, aim);
  return { targets, scoring };
}

function requireFit({ prediction }: Scoring, { renamed, metric, form: { outputs, sample } }: Aim): void {
  const byClass = prediction === "class-probabilities";
  if (!outputs || (renamed ? !byClass : byClass || prediction === "probability")) return;
  const message = `${metric.value} (${metric.why}) does not fit ${sample?.file}, which has ${quotedList(outputs)} for predictions.`;
  const remedy = `Give --metric ${renamed ? "accuracy" : "log_loss"}, or another that fits.`;
  throw inputError("sample-mismatch", message, remedy);
}

/** All that the builder's steps need in order to spell a target as its metric reads it. */
function recipeFor(targets: string[], metric: string, { group }: DataRequest): Recipe {
  return {
    ...{ format: RECIPE_FORMAT, id: "data", source: { kind: "table", table: "rows" }, split: { kind: "random" } },
    ...{ targets, metric, media: [], withheld: [], sideTables: [], description: { title: "", story: "", columns: [] } },
    queryColumn: findMetric(metric.replace(/@.*/, ""))?.target === "relevance" ? group?.[0] : undefined,
  };
}

/** Spells each class as the sample's column for it, which is then what a script calls that column. */
async function namedAsColumns(database: Database, target: Field, form: Form): Promise<Field> {
  const classes = await textRows(
    database,
    ["value"],
    `(SELECT DISTINCT ${target.sql} AS value FROM labelled) ORDER BY value`,
  );
  const cases = [...classColumns(form, classes.flat())].map(
    ([name, column]) => `WHEN ${literal(name)} THEN ${literal(column)}`,
  );
  return { ...target, type: "text", sql: `CASE (${target.sql})::VARCHAR ${cases.join(" ")} END` };
}
