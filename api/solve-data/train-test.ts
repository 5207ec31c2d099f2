import { join } from "node:path";
import type { Column, Dataset } from "../../intake/types.ts";
import { counted, listed, quoted } from "../../intake/wording.ts";
import { chooseMetric } from "../../pipeline/builtin/metrics.ts";
import { steeredSplit } from "../../pipeline/steering.ts";
import { inputError } from "../../runtime/errors.ts";
import { writeAtomic, writeJson } from "../../runtime/files.ts";
import { type Database, literal } from "../../runtime/sql.ts";
import { attach, datasetTable } from "../../task/build/context.ts";
import { type Field, fieldsNamed, flattened, viewFields } from "../../task/build/fields.ts";
import { fitTarget, requireVariedTargets, scoringOf } from "../../task/build/targets.ts";
import { quotedList } from "../../task/grading/refusal.ts";
import { isNumeric, looseSpelling } from "../../task/grading/spelling.ts";
import { RECIPE_FORMAT, type Recipe } from "../../task/recipe.ts";
import { splitColumns, TASK_FILES, TASK_FORMAT } from "../../task/schema.ts";
import { textRows } from "../../task/split/sample.ts";
import { openWorkspace } from "../../task/split/workspace.ts";
import { descriptionOf } from "./files.ts";
import { classColumns, type Form, formOf, isNative, rewrite, targetNames } from "./form.ts";
import { namedMetric, requireKnown } from "./metric.ts";
import { writePublic } from "./public.ts";
import type { TrainAndTest } from "./read.ts";
import type { Chosen, DataRequest, Staged } from "./request.ts";
import { describeSplit, splitLikeTest } from "./split.ts";
import { ownColumns, targetsOfTest } from "./targets.ts";

/** Writes a task whose test rows are the user's own, with answers only if their test file holds them all. */
export async function stageTrainAndTest(
  dataset: Dataset,
  rows: TrainAndTest,
  request: DataRequest,
  folder: string,
): Promise<Staged> {
  const columns = ownColumns(rows);
  const names = columns.map(({ name }) => name);
  const asked = targetsOfTest(rows, dataset, request);
  const hidden = [...asked.value, ...(request.drop ?? [])];
  const key = splitColumns(steeredSplit(request)).find((name) => hidden.includes(name));
  if (key !== undefined) {
    const message = `${quoted(key)} is the split's key, so it cannot be a target or be dropped.`;
    throw inputError("column-in-two-roles", message, "Split by another column.");
  }
  const form = formOf(rows, asked.value);
  const renamed = targetNames(form, asked.value, names);
  const wanted = renamed ? [...renamed.keys()] : asked.value;
  const targetColumns = wanted.flatMap((name) => columns.filter((column) => column.name === name));
  const named = namedMetric(request, dataset.card, names);
  const metric = requireKnown(named ?? usualMetric(targetColumns, rows, form, !renamed), request);

  await using workspace = await openWorkspace(`${folder}.scratch`);
  const { database } = workspace;
  await attach(database, dataset.database, "dataset");
  const fields = await viewFields(database, "source", datasetTable(rows.table.name), rows.table.columns);
  const place = `${fieldsNamed(fields, [rows.placeColumn])[0]?.sql}::BIGINT`;
  const recipe = recipeFor(wanted, metric.value, request);
  let targets: Field[] = [];
  for (const field of fieldsNamed(fields, wanted)) {
    targets.push({ ...(await fitTarget(database, recipe, field)), name: renamed?.get(field.name) ?? field.name });
  }
  const labelled = targets.map(({ sql }) => `${sql} IS NOT NULL`).join(" AND ");
  await database.run(`CREATE VIEW labelled AS FROM source WHERE ${place} IS NULL AND ${labelled}`);
  await requireVariedTargets(database, targets, "labelled", "training rows");
  if (!renamed) targets = [await namedAsColumns(database, targets[0] as Field, form)];

  const settled = { ...recipe, targets: targets.map(({ name }) => name), classes: renamed ? undefined : form.outputs };
  const scoring = await scoringOf(database, settled, form.idColumn, targets, "labelled");
  const givesChances = scoring.prediction === "class-probabilities" || scoring.prediction === "probability";
  if (form.outputs && (renamed ? scoring.prediction === "class-probabilities" : !givesChances)) {
    const message = `${metric.value} (${metric.why}) does not fit ${form.sample?.file}, which has ${quotedList(form.outputs)} for predictions.`;
    throw inputError(
      "sample-mismatch",
      message,
      `Give --metric ${renamed ? "accuracy" : "log_loss"}, or another that fits.`,
    );
  }

  const others = columns.filter(({ name }) => !wanted.includes(name) && !request.drop?.includes(name));
  const shown = others.filter(({ name }) => !rows.unlabelled.includes(name));
  const steered = steeredSplit(request);
  const split = steered
    ? { value: steered, why: `from --${steered.kind}` }
    : await splitLikeTest(database, { dataset, rows, classes: !!scoring.classes && targets.length === 1 }, shown);
  const features = fieldsNamed(
    fields,
    others.map(({ name }) => name),
  ).map(flattened);
  const written = await writePublic(
    workspace,
    { dataset, rows, form, scoring, split: split.value, place, features, targets },
    folder,
  );

  const { prediction: _, submissionColumns: __, ...rules } = scoring;
  await writeJson(join(folder, TASK_FILES.spec), { format: TASK_FORMAT, id: dataset.name, ...rules, ...written.spec });
  const remarks = [`Predict ${quotedList(scoring.targets)} for each row of test.csv.`, ...written.remarks];
  await writeAtomic(join(folder, TASK_FILES.description), descriptionOf(request.goal, remarks, dataset.card));

  const { trainRows, graded } = written;
  const dropped = rows.table.rows - rows.testRows - trainRows;
  const notes = [
    `Learning from ${counted(trainRows, "row")} of ${listed(rows.files.train)}, to predict the ${rows.testRows} of ${listed(rows.files.test)}${graded ? ", whose labels are kept back for one test score" : ""}.`,
    `Target: ${quotedList(wanted)}, ${asked.why}.`,
    `Metric: ${metric.value}, ${metric.why}.`,
    ...(scoring.prediction === "probability"
      ? [`A prediction is the probability of ${quoted(scoring.positiveClass ?? "")}.`]
      : []),
    describeSplit(split),
    ...(dropped > 0 ? [`Left out ${counted(dropped, "training row")} with no label.`] : []),
    ...written.notes,
    ...(isNative(form, scoring)
      ? []
      : [
          `solution.py writes the columns ${quotedList([form.idColumn, ...scoring.submissionColumns])}; heldout puts them in the sample's form.`,
        ]),
  ];
  const reformat = (path: string) => rewrite(path, form, scoring);
  return { layout: "train-test", targets: wanted, metric: metric.value, split: split.value, graded, notes, reformat };
}

/** All that the builder's steps need in order to spell a target as its metric reads it. */
function recipeFor(targets: string[], metric: string, { group }: DataRequest): Recipe {
  return {
    ...{ format: RECIPE_FORMAT, id: "data", source: { kind: "table", table: "rows" }, split: { kind: "random" } },
    ...{ targets, metric, media: [], withheld: [], sideTables: [], description: { title: "", story: "", columns: [] } },
    queryColumn: /^(ndcg|map|mrr)(@|$)/.test(metric) ? group?.[0] : undefined,
  };
}

/** Where nobody names a metric, the sample shows whether classes or probabilities are wanted. */
function usualMetric(targets: Column[], { table }: TrainAndTest, form: Form, byClass: boolean): Chosen<string> {
  const { sample, outputs = [] } = form;
  const why = "by default; --metric asks for another";
  const usual = byClass ? "log_loss" : chooseMetric(targets, table);
  if (usual !== "roc_auc" || !sample) return { value: usual, why };
  const at = outputs.map((name) => sample.header.indexOf(name));
  const cells = [...new Set(sample.rows.flatMap((row) => at.map((column) => row[column] ?? "")))];
  const classes = targets.flatMap(({ top }) => top.map(({ value }) => looseSpelling(value)));
  if (cells.some((cell) => isNumeric(cell) && !classes.includes(looseSpelling(cell)))) return { value: usual, why };
  if (cells.length > 1 || cells.some((cell) => cell !== "" && !isNumeric(cell))) return { value: "accuracy", why };
  throw inputError(
    "ambiguous-metric",
    `No metric is named, and ${sample.file} does not show whether it wants classes or probabilities.`,
    "Give --metric accuracy or f1 for classes, or --metric roc_auc or log_loss for probabilities.",
  );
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
