// A dataset of pictures, sounds or texts has one task: its label, from each example's content alone. Whatever else lies
// beside an example, such as its source, its author or a second label, tends to give the first away.

import { readTables } from "../../../intake/read-tables.ts";
import { textRows } from "../../../intake/staging.ts";
import type { Column, Dataset } from "../../../intake/types.ts";
import { identifier } from "../../../runtime/sql.ts";
import type { Finding } from "../../../task/finding.ts";
import { RECIPE_FORMAT, type Recipe } from "../../../task/recipe.ts";
import type { BrainstormRequest, Proposal } from "../../roles.ts";
import { steeredSplit } from "../../steering.ts";
import { blanksOf, isMedia, withoutBlanks } from "../columns.ts";
import { queryNumbers } from "../measure.ts";
import { canScore, chooseMetric } from "../metrics.ts";
import { type Body, bodyOf } from "./body.ts";
import { describeExamples } from "./description.ts";
import { isBookkeeping, isOrdered } from "./label.ts";
import { isCutByClass } from "./lengths.ts";
import { relabel } from "./rows.ts";
import { splitOf } from "./split.ts";

/** A class with fewer rows cannot be both learnt and tested. Such values are mostly slips, if they are few in all. */
const RARE = { rows: 5, mostShare: 0.02 };

const MOST_GRADES = 12;

/** In a set of labels no item comes twice. */
async function isSequence(dataset: Dataset, { table, label }: Body): Promise<boolean> {
  if (label.type !== "list") return false;
  const list = identifier(label.name);
  const repeats = `avg((list_unique(${list}) < len(${list}))::INT)`;
  const [share = 1] = await queryNumbers(dataset, [repeats], `FROM source.${identifier(table.name)}`);
  return share > 0.01 || label.holds !== undefined;
}

async function rareClasses(dataset: Dataset, { table, label }: Body): Promise<string[]> {
  const name = identifier(label.name);
  const query = `SELECT ${name}::VARCHAR AS class, count(*) FROM source.${identifier(table.name)} WHERE ${name} IS NOT NULL
    GROUP BY 1 HAVING count(*) < ${RARE.rows} ORDER BY 1`;
  const rare = await readTables(dataset, (database) => textRows(database, query));
  const rows = rare.reduce((total, [, count]) => total + Number(count), 0);
  return rows <= RARE.mostShare * table.rows && label.distinct > rare.length + 1
    ? rare.map(([value = ""]) => value)
    : [];
}

/** Undefined where the dataset is not one of examples, or where a goal or a competition sets the question. */
export async function proposeForExamples(request: BrainstormRequest): Promise<Proposal | undefined> {
  const { dataset, steering } = request;
  if (steering.goal || (steering.targets?.length ?? 1) > 1) return undefined;
  const body = bodyOf(dataset, steering);
  if (!body || steeredSplit(steering)?.kind === "time" || (await isSequence(dataset, body))) return undefined;
  const { table, label, inputs, reason } = body;
  const { card, layout } = dataset;
  const sample = layout?.train.some((file) => table.sources.includes(file)) ? layout.sample : undefined;
  const isShown = (column: Column) =>
    !inputs.includes(column) && !column.origin && !isBookkeeping(column) && !layout?.testLacks.includes(column.name);
  // A competition's test file says what else is known of an example, and its sample may ask for several targets.
  if (sample && (sample.header.length !== 2 || table.columns.some((column) => column !== label && isShown(column))))
    return undefined;

  const isSteered = Object.values(steering).some((value) => value !== undefined);
  const relabelled = isSteered ? undefined : await relabel(dataset, body);
  const asked = relabelled?.label ?? label;
  const companions = relabelled || sample || isSteered ? [] : body.companions;
  const hasClasses =
    companions.length === 0 && label.type !== "list" && (!isOrdered(label) || label.distinct <= MOST_GRADES);
  const rare = hasClasses ? await rareClasses(dataset, body) : [];
  // Among classes that are words, a dash marks the rows on which the raters did not agree.
  if (label.top.filter(({ value }) => /\p{L}/u.test(value)).length === label.top.length - 1)
    rare.push(...label.top.flatMap(({ value }) => (value === "-" && label.distinct > 3 ? value : [])));
  const unlabelled = [...new Set([...blanksOf(label).map(({ value }) => value), ...rare])];
  const known = withoutBlanks(asked);
  const target: Column = {
    ...known,
    type: isOrdered(label) || label.type === "list" ? asked.type : "text",
    distinct: asked.distinct - unlabelled.length,
    top: known.top.filter(({ value }) => !rare.includes(value)),
  };
  const isAsked = steering.metric !== undefined;
  const { value: usual } = chooseMetric(
    {
      table,
      targets: companions.length > 0 ? [label, ...companions] : [target],
      steering,
      ...(sample && { card, sample, outputs: sample.header.slice(1) }),
    },
    ({ value, doubt }) => isAsked || (!doubt && canScore(value, [target, ...companions], table)),
  );
  // Ratings of texts are on a scale of the raters' own, so the field scores them by correlation.
  const metric = usual === "rmse" && !isAsked && !sample && !inputs.some(isMedia) ? "pearson" : usual;
  if (isAsked && !canScore(metric, [label], table)) return undefined;

  const steered = steeredSplit(steering);
  const { split: chosen, made } = steered ? { split: steered } : await splitOf(request, body, hasClasses);
  const others = table.columns
    .filter((column) => ![asked, ...companions, ...inputs].includes(column))
    .map((column) => (relabelled && column.name === "label" ? { ...column, name: relabelled.displaced } : column));
  const split = relabelled && chosen.column === "label" ? { ...chosen, column: relabelled.displaced } : chosen;
  const key = made ?? others.find(({ name }) => name === split.column);
  const cells = [relabelled?.cells ?? "*", ...(made ? [`${made.sql} AS ${identifier(made.name)}`] : [])];
  const sql = `SELECT ${cells.join(", ")} FROM ${identifier(table.name)}`;
  const evenMedia = hasClasses && (await isCutByClass(dataset, body)) ? "length" : "format";
  const name = companions.length > 0 ? "labels" : asked.name;
  const further = companions.map((column) => column.name);
  const recipe: Recipe = {
    format: RECIPE_FORMAT,
    id: name,
    source: relabelled || made ? { kind: "query", sql } : { kind: "table", table: table.name },
    targets: [asked.name, ...further],
    unlabelled: unlabelled.length > 0 ? unlabelled : undefined,
    metric,
    split,
    ...(inputs.some(isMedia) ? { evenMedia } : { withoutNearTexts: true }),
    media: [],
    withheld: [...others, ...(made ? [made] : [])].map(({ name }) => ({
      column: name,
      reason: "An example is judged by its content alone.",
    })),
    sideTables: [],
    description: await describeExamples(dataset, { ...body, companions }, asked, key),
  };
  return {
    name,
    table: table.name,
    targets: [label.name, ...further],
    metric,
    idea: `Predict ${[asked.name, ...further].join(", ")}.`,
    reason: `Why: ${reason}.`,
    design: { recipe, warnings: [] },
  };
}

/** Where the size of a sound's file gives its class away, that is its length. */
export function withClipsOfOneLength(
  { recipe, defects }: { recipe: Recipe; defects: Finding[] },
  { tables }: Dataset,
): Recipe | undefined {
  const hasSounds = tables.some(({ columns }) => columns.some(({ type }) => type === "audio"));
  const isTelling =
    hasSounds && recipe.evenMedia === "format" && defects.some(({ code }) => code === "target-in-metadata");
  // Other files give other ids, by which copies are named.
  return isTelling ? { ...recipe, evenMedia: "length", copies: undefined } : undefined;
}
