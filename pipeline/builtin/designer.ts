import { columnLines } from "../../intake/card/lines.ts";
import { storyOf } from "../../intake/card/story.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { findMetric } from "../../task/metrics/index.ts";
import { RECIPE_FORMAT, type Recipe } from "../../task/recipe.ts";
import { type Split, splitColumns } from "../../task/schema.ts";
import { derivedTarget, noOtherDesign } from "../findings.ts";
import type { Design, Designer, Proposal } from "../roles.ts";
import { hasColumns, type Steering } from "../steering.ts";
import { plainStory } from "./card.ts";
import type { Choice } from "./choice.ts";
import { blanksOf, isMedia, isNumeric, named } from "./columns.ts";
import { legendOf } from "./label-names.ts";
import { chooseSideTables } from "./side-tables.ts";
import { chooseSplit } from "./splits.ts";
import { unknownWhenPredicting, withheldByRule } from "./withheld.ts";

const MAX_STRATA = 200;
const MAX_NUMERIC_STRATA = 20;

/** What is known of a column that the card says nothing about. */
function evidentMeaning(column: Column): string | undefined {
  if (isMedia(column)) return `Path of the ${column.type} file`;
  if (column.origin === "partition") return "Which part of the source the row comes from";
  return column.origin && "The class that the source gives the example";
}

async function describe(dataset: Dataset, table: Table, targets: Column[]): Promise<Recipe["description"]> {
  const { card } = dataset;
  const lines = columnLines(
    card?.text ?? "",
    table.columns.map(({ name }) => name),
  );
  const columns = [];
  for (const column of table.columns) {
    const legend = targets.includes(column) ? await legendOf(column, table, dataset) : undefined;
    const meaning = [lines.get(column.name) ?? evidentMeaning(column), legend].filter(Boolean).join(": ");
    if (meaning) columns.push({ name: column.name, meaning });
  }
  const title = `${card?.title ?? dataset.name}: predict ${targets.map(({ name }) => name).join(" and ")}`;
  return { title, story: storyOf(card) || plainStory(dataset.name), columns };
}

/** Writes a recipe from the profile and the card, for targets that are columns of `table`. */
export async function designByRule(
  dataset: Dataset,
  table: Table,
  proposal: Pick<Proposal, "name" | "targets" | "metric">,
  steering: Steering,
): Promise<Design & { split: Choice<Split> }> {
  const targets = table.columns.filter(({ name }) => proposal.targets.includes(name));
  const others = table.columns.filter((column) => !targets.includes(column));
  const unknown = unknownWhenPredicting(others, targets, dataset);
  const known = others.filter(({ name }) => !unknown.some(({ column }) => column === name));
  const stratify =
    targets.length === 1 &&
    targets.every(
      (target) => target.type !== "list" && target.distinct <= (isNumeric(target) ? MAX_NUMERIC_STRATA : MAX_STRATA),
    );
  const split = await chooseSplit(dataset, table, { columns: known, steering, stratify });
  const queryColumn =
    findMetric(proposal.metric)?.target === "relevance"
      ? (steering.group?.[0] ?? others.find((column) => named(column, ["query", "qid", "search", "question"]))?.name)
      : undefined;

  const sideTables = chooseSideTables(dataset, table, split.value);
  const needed = [queryColumn, ...sideTables.flatMap(({ keys }) => keys.map(({ column }) => column))];
  if (split.value.kind === "time") needed.push(...splitColumns(split.value));
  const withheld = [
    ...(await withheldByRule(
      known.filter(({ name }) => !needed.includes(name)),
      targets,
      table,
      dataset,
    )),
    ...unknown.filter(({ column }) => !needed.includes(column)),
  ];
  const blanks = [...new Set(targets.flatMap(blanksOf).map(({ value }) => value))];
  const recipe: Recipe = {
    format: RECIPE_FORMAT,
    id: proposal.name,
    source: { kind: "table", table: table.name },
    targets: proposal.targets,
    metric: proposal.metric,
    queryColumn,
    split: split.value,
    media: [],
    withheld,
    sideTables,
    unlabelled: blanks.length > 0 ? blanks : undefined,
    description: await describe(dataset, table, targets),
  };
  return { recipe, warnings: split.warnings, split };
}

export const builtinDesigner: Designer = {
  id: "builtin",
  async design({ dataset, steering, proposal, rejected }) {
    if (rejected) return { ok: false, defect: noOtherDesign({}) };
    const table = dataset.tables.find(({ name }) => name === proposal.table);
    if (!table || !hasColumns(table, proposal.targets)) {
      return { ok: false, defect: derivedTarget({ columns: proposal.targets }) };
    }
    const { recipe, warnings } = await designByRule(dataset, table, proposal, steering);
    return { ok: true, value: { recipe, warnings } };
  },
};
