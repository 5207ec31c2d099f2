import type { Dataset, Table } from "../../intake/types.ts";
import { listed, quoted } from "../../intake/wording.ts";
import { withoutBlanks } from "../../pipeline/builtin/columns.ts";
import { builtinDesigner } from "../../pipeline/builtin/designer.ts";
import { chooseMetric } from "../../pipeline/builtin/metrics.ts";
import { hasColumns, steer } from "../../pipeline/steering.ts";
import { counted } from "../../runtime/figures.ts";
import { openResources } from "../../runtime/resources.ts";
import { buildTask } from "../../task/build/build.ts";
import { RecipeDefect } from "../../task/build/defect.ts";
import type { ExecutionOptions } from "../options.ts";
import { leakNotes } from "./leaks.ts";
import { namedMetric, requireKnown, USUAL_METRIC } from "./metric.ts";
import { decided } from "./notes.ts";
import type { DataRequest, Staged } from "./request.ts";
import { flaggedSplit, USUAL_SPLIT } from "./split.ts";
import { targetsOfTable } from "./targets.ts";

/** With nothing to predict, the builder holds out a test set, so that the result is a script and a fair score for it. */
export async function stageHeldOut(
  dataset: Dataset,
  request: DataRequest & ExecutionOptions & { seed?: number },
  folder: string,
): Promise<Staged> {
  const asked = targetsOfTable(dataset, request);
  const targets = asked.value;
  const holding = dataset.tables.filter((table) =>
    hasColumns(table, [...targets, ...(request.group ?? request.time ?? [])]),
  );
  const table = holding.toSorted((a, b) => b.rows - a.rows)[0] as Table;
  const names = table.columns.map(({ name }) => name);
  const columns = table.columns.filter(({ name }) => targets.includes(name)).map(withoutBlanks);
  const usual = { value: chooseMetric(columns, table), why: USUAL_METRIC };
  const metric = requireKnown(namedMetric(request, dataset.card, names) ?? usual, request);

  const steering = { ...request, targets, metric: metric.value };
  const proposal = { name: dataset.name, table: table.name, targets, metric: metric.value, idea: "", reason: "" };
  const design = await builtinDesigner.design({ dataset, steering, proposal, node: "", journalFolder: "" });
  if (!design.ok) throw new RecipeDefect([design.defect]);
  const recipe = steer(design.value.recipe, steering, dataset, names);
  const story = [request.goal?.trim(), recipe.description.story].filter(Boolean).join("\n\n");
  const { seed = 0, signal } = request;
  await using resources = await openResources({ ...request, workers: 1 });
  const options = { folder, seed, signal, executor: resources.executor };
  const built = await buildTask(dataset, { ...recipe, description: { ...recipe.description, story } }, options);
  if (!built.ok) throw new RecipeDefect(built.defects);

  const { rows, split = recipe.split } = built.task.spec;
  const choices = { targets: asked, metric, split: flaggedSplit(request) ?? { value: split, why: USUAL_SPLIT } };
  const opening = `There is nothing to predict, so ${counted(rows?.test ?? 0, "row")} of ${listed(table.sources)} are held out for one test score.`;
  const further = [
    ...recipe.withheld.map(({ column, reason }) => `Left out ${quoted(column)}. ${reason}`),
    ...built.notes,
    "Every other column is a feature. Give --drop for any that would not be known when you predict.",
    ...(await leakNotes(built.task, { ...options, workFolder: `${folder}.leaks` })),
  ];
  return { layout: "held-out", ...decided(choices, opening, further), graded: true };
}
