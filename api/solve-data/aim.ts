import type { Column, Dataset } from "../../intake/types.ts";
import { quoted } from "../../intake/wording.ts";
import { chooseMetric } from "../../pipeline/builtin/metrics.ts";
import { steeredSplit } from "../../pipeline/steering.ts";
import { inputError } from "../../runtime/errors.ts";
import { withDecimalPoint } from "../../task/grading/cells.ts";
import { isNumeric, looseSpelling } from "../../task/grading/spelling.ts";
import { splitColumns } from "../../task/schema.ts";
import { type Form, formOf, targetNames } from "./form.ts";
import { namedMetric, requireKnown, USUAL_METRIC } from "./metric.ts";
import type { TrainAndTest } from "./read.ts";
import type { Chosen, DataRequest } from "./request.ts";
import { ownColumns, targetsOfTest } from "./targets.ts";

/** What is to be predicted for the user's test rows, how it is scored, and how it is handed in. */
export interface Aim {
  /** As the training file names them, in the sample's order. */
  targets: Chosen<string[]>;
  /** The sample's name for each target. Absent where it has a column for each class of one target. */
  renamed?: Map<string, string>;
  metric: Chosen<string>;
  form: Form;
}

export function aimOf(dataset: Dataset, rows: TrainAndTest, request: DataRequest): Aim {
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
  const metric = namedMetric(request, dataset.card, names) ?? usualMetric(targetColumns, rows, form, !renamed);
  return { targets: { ...asked, value: wanted }, renamed, metric: requireKnown(metric, request), form };
}

/** Where nobody names a metric, the sample shows whether classes or probabilities are wanted. */
function usualMetric(targets: Column[], { table }: TrainAndTest, form: Form, byClass: boolean): Chosen<string> {
  const { sample, outputs = [] } = form;
  const why = USUAL_METRIC;
  const usual = byClass ? "log_loss" : chooseMetric(targets, table);
  if (usual !== "roc_auc" || !sample) return { value: usual, why };
  const at = outputs.map((name) => sample.header.indexOf(name));
  const cells = [
    ...new Set(sample.rows.flatMap((row) => at.map((column) => withDecimalPoint(row[column] ?? "", ",")))),
  ];
  const classes = targets.flatMap(({ top }) => top.map(({ value }) => looseSpelling(value)));
  if (cells.some((cell) => isNumeric(cell) && !classes.includes(looseSpelling(cell)))) return { value: usual, why };
  if (cells.length > 1 || cells.some((cell) => cell !== "" && !isNumeric(cell))) return { value: "accuracy", why };
  throw inputError(
    "ambiguous-metric",
    `No metric is named, and ${sample.file} does not show whether it wants classes or probabilities.`,
    "Give --metric accuracy or f1 for classes, or --metric roc_auc or log_loss for probabilities.",
  );
}
