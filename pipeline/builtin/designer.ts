import { hasOtherCodes } from "../../intake/card/codes.ts";
import { quotableStory } from "../../intake/card/story.ts";
import { isSubjectName } from "../../intake/names.ts";
import type { Column, Dataset } from "../../intake/types.ts";
import type { Finding } from "../../task/finding.ts";
import { kindOf } from "../../task/kinds/index.ts";
import { findMetric } from "../../task/metrics/index.ts";
import { RECIPE_FORMAT, type Recipe } from "../../task/recipe.ts";
import type { Split } from "../../task/schema.ts";
import { derivedTarget, noOtherDesign, tooFewGroupsToSplit } from "../findings.ts";
import type { Design, Designer, Proposal } from "../roles.ts";
import { hasColumns, type Steering } from "../steering.ts";
import { LEAST_GROUPS } from "../study/entities.ts";
import { type Study, studyOf } from "../study/index.ts";
import { meaningIn } from "../study/lookups.ts";
import { designForAnnotations } from "./annotations.ts";
import { plainStory } from "./card.ts";
import { blanksOf, isMedia, named } from "./columns.ts";
import { withClipsOfOneLength } from "./examples/index.ts";
import { legendOf } from "./label-names.ts";
import { namedMetrics } from "./metric-names.ts";
import { safeSideTables } from "./side-tables.ts";
import { type FairSplit, fairSplits, rowsSql } from "./splits.ts";
import { withheldFor } from "./withheld.ts";

/** What is known of a column that the card says nothing about. */
function evidentMeaning(column: Column, isTarget: boolean): string | undefined {
  if (isMedia(column)) return `Path of the ${column.type} file`;
  if (column.annotates) return `Holds ${kindOf(column.annotates)?.holds}`;
  if (column.origin === "partition") return "Which part of the source the row comes from";
  if (column.origin && isSubjectName(column.name)) return "Whom the example is of";
  return column.origin && (isTarget ? "The class that the source gives the example" : "A part of the source's path");
}

/** A card may be wrong, or be about more than the task has, so none of its words are given as the task's own. */
function storyFor({ dataset, table }: Study, quotesLines: boolean): string {
  const story = quotableStory(dataset.card, table.name);
  const opening = story
    ? `The source says this of its own data:\n\n${story.replace(/^(?=.)/gm, " ").replace(/^/gm, ">")}`
    : plainStory(dataset.name);
  const caveat = "The meanings of the columns are quoted from the source, and were not checked against the files.";
  return quotesLines ? `${opening}\n\n${caveat}` : opening;
}

async function describe(study: Study, targets: Column[], { made }: FairSplit): Promise<Recipe["description"]> {
  const { dataset, table } = study;
  const { card } = dataset;
  const columns = [];
  for (const column of table.columns) {
    const legend = targets.includes(column) ? await legendOf(column, table, dataset) : undefined;
    const { line } = meaningIn(study, column.name);
    // Beside annotations, the card speaks of the published files, and not of these cells.
    const isRewritten =
      column.annotates !== undefined || (isMedia(column) && targets.some(({ annotates }) => annotates));
    const said =
      line && !isRewritten && !hasOtherCodes(line, column) ? line : evidentMeaning(column, targets.includes(column));
    const meaning = [said, legend].filter(Boolean).join(": ");
    if (meaning) columns.push({ name: column.name, meaning });
  }
  if (made) columns.push({ name: made.name, meaning: made.meaning });
  const title = `${card?.title ?? dataset.name}: predict ${targets.map(({ name }) => name).join(" and ")}`;
  const quotesLines = columns.some(({ name }) => study.meanings.get(name)?.line !== undefined);
  return { title, story: storyFor(study, quotesLines), columns };
}

/** Subjects too few to hold out are on both sides of a random split. */
function warningsOf(study: Study, targets: string[], { kind }: Split): Design["warnings"] {
  if (kind === "group" || kind === "time") return [];
  return study.table.columns
    .filter(
      ({ name, distinct }) => !targets.includes(name) && distinct > 2 && distinct < LEAST_GROUPS && isSubjectName(name),
    )
    .map(({ name, distinct }) => tooFewGroupsToSplit({ column: name, groups: distinct }));
}

/** Writes a recipe for targets that are columns of the table. It has the proposal's split, if that is a fair one. */
export async function designByRule(
  study: Study,
  proposal: Pick<Proposal, "name" | "targets" | "metric" | "split">,
  steering: Steering,
  withhold = withheldFor,
): Promise<Design> {
  const { table } = study;
  const targets = table.columns.filter(({ name }) => proposal.targets.includes(name));
  const splits = fairSplits(study, proposal.targets, steering);
  const fair = splits.find(({ split }) => split.kind === proposal.split) ?? splits[0];
  const { split, made } = fair;
  const isQuery = (column: Column) =>
    !targets.includes(column) && named(column, ["query", "qid", "search", "question"]);
  const queryColumn =
    findMetric(proposal.metric)?.target === "relevance"
      ? (steering.group?.[0] ?? table.columns.find(isQuery)?.name)
      : undefined;

  // A table that a target's codes refer to only names its classes.
  const sideTables = (await safeSideTables(study, split))
    .map((side) => ({ ...side, keys: side.keys.filter(({ column }) => !proposal.targets.includes(column)) }))
    .filter(({ keys }) => keys.length > 0);
  const needed = [queryColumn, ...sideTables.flatMap(({ keys }) => keys.map(({ column }) => column))];
  const blanks = [...new Set(targets.flatMap(blanksOf).map(({ value }) => value))];
  const recipe: Recipe = {
    format: RECIPE_FORMAT,
    id: proposal.name,
    source: made ? { kind: "query", sql: rowsSql(table, made) } : { kind: "table", table: table.name },
    targets: proposal.targets,
    metric: proposal.metric,
    queryColumn,
    split,
    media: [],
    withheld: [
      ...withhold(study, proposal.targets, split, steering).filter(({ column }) => !needed.includes(column)),
      ...(made && split.kind === "group"
        ? [{ column: made.name, reason: `It is ${made.meaning}, and only serves to split by.` }]
        : []),
    ],
    sideTables,
    unlabelled: blanks.length > 0 ? blanks : undefined,
    description: await describe(study, targets, fair),
  };
  const annotates = targets[0]?.annotates;
  if (annotates) return { recipe: await designForAnnotations(study, annotates, recipe, steering), warnings: [] };
  return { recipe, warnings: warningsOf(study, proposal.targets, split) };
}

/**
 * Accuracy and macro F1 see only the likeliest class, which can hide what a model has learnt of the others. Log loss draws
 * on every probability. A metric that somebody has asked for stays.
 */
function withSteadierMetric(
  { recipe, defects }: { recipe: Recipe; defects: Finding[] },
  { card, layout }: Dataset,
  steering: Steering,
): Recipe | undefined {
  const isAskedFor = layout?.sample !== undefined || namedMetrics(steering, card, []).length > 0;
  const isNoisy = ["accuracy", "f1_macro"].includes(recipe.metric) && defects.some(({ code }) => code === "no-signal");
  return isNoisy && !isAskedFor && recipe.targets.length === 1 ? { ...recipe, metric: "log_loss" } : undefined;
}

export const builtinDesigner: Designer = {
  id: "builtin",
  async design({ dataset, steering, proposal, rejected }) {
    if (rejected) {
      const recipe = withClipsOfOneLength(rejected, dataset) ?? withSteadierMetric(rejected, dataset, steering);
      return recipe ? { ok: true, value: { recipe, warnings: [] } } : { ok: false, defect: noOtherDesign({}) };
    }
    if (proposal.design) return { ok: true, value: proposal.design };
    const table = dataset.tables.find(({ name }) => name === proposal.table);
    if (!table || !hasColumns(table, proposal.targets)) {
      return { ok: false, defect: derivedTarget({ columns: proposal.targets }) };
    }
    return { ok: true, value: await designByRule(await studyOf(dataset, table), proposal, steering) };
  },
};
