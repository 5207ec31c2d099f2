import type { Dataset } from "../../intake/types.ts";
import { listed, quoted, quotedList } from "../../intake/wording.ts";
import { HeldoutError } from "../../runtime/errors.ts";
import { counted } from "../../runtime/figures.ts";
import { openResources, type ResourceOptions } from "../../runtime/resources.ts";
import { buildTask } from "../../task/build/build.ts";
import { RecipeDefect } from "../../task/build/defect.ts";
import { TERSE_FORMAT } from "../../task/recipe.ts";
import type { Task } from "../../task/schema.ts";
import { openGateContext } from "../../verifier/context.ts";
import { leakGate } from "../../verifier/leaks/index.ts";
import { refuseDoubt } from "../builtin/choice.ts";
import { withoutBlanks } from "../builtin/columns.ts";
import { designByRule } from "../builtin/designer.ts";
import { chooseMetric } from "../builtin/metrics.ts";
import { chooseTargets } from "../builtin/targets.ts";
import { uselessFor } from "../builtin/withheld.ts";
import { recipeColumns } from "../recipe-columns.ts";
import { steer } from "../steering.ts";
import { studyOf } from "../study/index.ts";
import { type DataRequest, reasonFor, reportChoices, requireKnown, type Staged } from "./request.ts";

export type HeldOutRequest = DataRequest & ResourceOptions & { seed?: number; signal?: AbortSignal };

/** With nothing to predict, the task is made as `generate` would make it, so that the result is a script and a fair score. */
export async function stageHeldOut(dataset: Dataset, request: HeldOutRequest, folder: string): Promise<Staged> {
  const targets = refuseDoubt(chooseTargets(dataset, request));
  const { table } = targets;
  const columns = table.columns.filter(({ name }) => targets.value.includes(name)).map(withoutBlanks);
  const metric = requireKnown(
    chooseMetric({ table, targets: columns, steering: request, card: dataset.card }),
    request,
  );
  const steering = { ...request, targets: targets.value, metric: metric.value };
  // Only the user knows what is at hand when they predict, so no column is withheld on a guess at that.
  const proposal = { ...steering, name: dataset.name };
  const design = await designByRule(await studyOf(dataset, table), proposal, steering, uselessFor);
  const recipe = steer(design.recipe, steering, await recipeColumns(design.recipe, dataset));
  const story = [request.goal?.trim(), recipe.description.story].filter(Boolean).join("\n\n");

  await using resources = await openResources({ ...request, workers: 1 });
  const options = { folder, seed: request.seed ?? 0, signal: request.signal, executor: resources.executor };
  const built = await buildTask(
    dataset,
    { ...recipe, format: TERSE_FORMAT, description: { ...recipe.description, story } },
    options,
  );
  if (!built.ok) throw new RecipeDefect(...built.defects);

  const { rows, split = recipe.split } = built.task.spec;
  const opening = `There is nothing to predict, so ${counted(rows?.test ?? 0, "row")} of ${listed(table.sources)} are held out for one test score.`;
  const report = reportChoices(
    { targets, metric, split: { value: split, reason: reasonFor(split, request) } },
    opening,
    [
      ...recipe.withheld.map(({ column, reason }) => `Left out ${quoted(column)}. ${reason}`),
      ...built.notes,
      "Every other column is a feature. Give --drop for any that would not be known when you predict.",
      ...(await leakNotes(built.task, { ...options, workFolder: `${folder}.leaks` })),
    ],
  );
  return { layout: "held-out", ...report, graded: true };
}

/** What the leak gate finds. It stops nothing, since only the user knows what is at hand when they predict. */
async function leakNotes(task: Task, options: Parameters<typeof openGateContext>[1]): Promise<string[]> {
  try {
    using context = await openGateContext(task, options);
    return (await leakGate.run(context)).defects.map(({ message, repair }) => {
      const remedy = repair?.kind === "withhold" ? ` Give --drop for ${quotedList(repair.columns)}.` : "";
      return `Likely leak, which would make the scores too good: ${message}${remedy}`;
    });
  } catch (error) {
    if (!(error instanceof HeldoutError && error.code === "leak-probes-failed")) throw error;
    return ["The check for leaks did not finish; `heldout verify` on the run's task/ says why."];
  }
}
