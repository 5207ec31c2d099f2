import type { Column, Dataset, Table } from "../../intake/types.ts";
import { findMetric } from "../../task/metrics/index.ts";
import { RECIPE_FORMAT, type Recipe } from "../../task/recipe.ts";
import { splitColumns } from "../../task/schema.ts";
import { type Designer, refusal } from "../roles.ts";
import { steeredSplit } from "../steering.ts";
import { meaningOf, plainStory, storyOf } from "./card.ts";
import { blanksOf, isMedia, isNumeric, named } from "./columns.ts";
import { legendOf } from "./label-names.ts";
import { chooseSideTables } from "./side-tables.ts";
import { chooseSplit } from "./splits.ts";
import { withheldByRule } from "./withheld.ts";

const MAX_STRATA = 200;

/** What is known of a column that the card says nothing about. */
function evidentMeaning(column: Column): string | undefined {
  if (isMedia(column)) return `Path of the ${column.type} file`;
  if (column.origin === "partition") return "Which part of the source the row comes from";
  return column.origin && "The class that the source gives the example";
}

async function describe(dataset: Dataset, table: Table, targets: Column[]): Promise<Recipe["description"]> {
  const { card } = dataset;
  const columns = [];
  for (const column of table.columns) {
    const legend = targets.includes(column) ? await legendOf(column, table, dataset) : undefined;
    const meaning = [meaningOf(card, column.name) ?? evidentMeaning(column), legend].filter(Boolean).join(": ");
    if (meaning) columns.push({ name: column.name, meaning });
  }
  const title = `${card?.title ?? dataset.name}: predict ${targets.map(({ name }) => name).join(" and ")}`;
  return { title, story: storyOf(card) || plainStory(dataset.name), columns };
}

/** Writes a recipe by rule, from the profile and the card. */
export const builtinDesigner: Designer = {
  id: "builtin",
  async design({ dataset, steering, proposal, rejected }) {
    if (rejected) return refusal("no-repair", "Rules have only one design for a target.", "Try another target.");
    const table = dataset.tables.find(({ name }) => name === proposal.table);
    const targets = table?.columns.filter(({ name }) => proposal.targets.includes(name)) ?? [];
    if (!table || targets.length !== proposal.targets.length) {
      const message = `The built-in Designer cannot derive ${proposal.targets.join(", ")}, which the table does not hold.`;
      return refusal("derived-target", message, "Give the Designer a model too.");
    }
    const others = table.columns.filter((column) => !targets.includes(column));
    const classes =
      targets.length === 1 &&
      targets.every(
        (target) =>
          target.type !== "list" && (!isNumeric(target) ? target.distinct <= MAX_STRATA : target.distinct <= 20),
      );
    const asked = steeredSplit(steering);
    const { split, warnings } = asked
      ? { split: asked, warnings: [] }
      : await chooseSplit(others, table, dataset, classes);
    const queryColumn =
      findMetric(proposal.metric)?.target === "relevance"
        ? (steering.group?.[0] ?? others.find((column) => named(column, ["query", "qid", "search", "question"]))?.name)
        : undefined;

    const sideTables = chooseSideTables(dataset, table, split);
    const needed = [queryColumn, ...sideTables.flatMap(({ keys }) => keys.map(({ column }) => column))];
    if (split.kind === "time") needed.push(...splitColumns(split));
    const withheld = await withheldByRule(
      others.filter(({ name }) => !needed.includes(name)),
      targets,
      table,
      dataset,
    );
    const blanks = [...new Set(targets.flatMap(blanksOf).map(({ value }) => value))];
    const recipe: Recipe = {
      format: RECIPE_FORMAT,
      id: proposal.name,
      source: { kind: "table", table: table.name },
      ...{ targets: proposal.targets, metric: proposal.metric, queryColumn, split, media: [], withheld, sideTables },
      unlabelled: blanks.length > 0 ? blanks : undefined,
      description: await describe(dataset, table, targets),
    };
    return { ok: true, value: { recipe, warnings } };
  },
};
