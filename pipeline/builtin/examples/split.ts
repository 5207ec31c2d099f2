// How a body of examples is split: by whom or what they are of, and as its publisher split it, where either is fair.
// What only the files' names and contents show is left to the builder.

import { isSplitWord, isSubjectName, wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset } from "../../../intake/types.ts";
import { identifier, literal } from "../../../runtime/sql.ts";
import type { Split } from "../../../task/schema.ts";
import { queryNumbers } from "../measure.ts";
import type { Body } from "./body.ts";

const LEAST_GROUPS = 5;
/** Of the rows. With more in groups that hold most of their class, a split by group would test on too few classes. */
const MOST_IN_LARGE_GROUPS = 0.1;
/** The builder drops a row that lacks its group. */
const MOST_WITHOUT_GROUP = 0.05;
const GIVEN_TEST = { leastShare: 0.05, mostShare: 0.5, leastRows: 200 };
const MOST_STRATA = 1000;
/** What several examples are cut from, or are about. */
const ORIGIN =
  /(^| )(id|url|link|user ?name|screen name|video|recording|src file|source file|doc(ument)?|article|thread|conversation|dialog(ue)?|lesion|actor|singer|artist)$/;
const NO_ORIGIN = /label|class|categor|annotat|rater|worker|judge|coder|fold|topic|intent/;

const from = ({ table }: Body) => `source.${identifier(table.name)}`;

/** The columns that may name what the examples share, the surest first. */
function originsOf({ table, label, inputs }: Body): Column[] {
  const repeating = table.columns.filter(
    (column) =>
      column !== label &&
      column.missing <= MOST_WITHOUT_GROUP * table.rows &&
      column.distinct >= LEAST_GROUPS &&
      column.distinct < 0.95 * table.rows,
  );
  const said = ({ name }: Column) => wordsOf(name).join(" ");
  const folders = repeating.filter(({ origin }) => origin === "folder-name");
  const parts = table.columns.filter(({ origin }) => origin === "file-name");
  // The numbers in a name count takes and pieces as often as people, and the builder reads those that start it.
  const isWho = (column: Column) =>
    parts.includes(column) && column.top.every(({ value }) => /^\p{L}{3,}$/u.test(value));
  return [
    // A text's subject is its topic.
    ...repeating.filter(({ name }) => isSubjectName(name) && !(inputs[0]?.type === "text" && /^subject$/i.test(name))),
    ...repeating.filter((column) => !column.origin && ORIGIN.test(said(column)) && !NO_ORIGIN.test(said(column))),
    ...folders.filter(({ distinct }) => distinct >= 2 * LEAST_GROUPS),
    ...folders,
    ...repeating.filter(isWho),
    // A premise with several hypotheses, or a review with several aspects.
    ...repeating.filter((column) => inputs.length > 1 && inputs.includes(column) && column.distinct > table.rows / 20),
  ];
}

async function canGroupBy(
  dataset: Dataset,
  body: Body,
  { name, distinct }: Column,
  hasClasses: boolean,
): Promise<boolean> {
  const label = hasClasses ? identifier(body.label.name) : "0";
  const sizes = `SELECT count(*) AS size, sum(count(*)) OVER (PARTITION BY ${label}) AS class_size
    FROM ${from(body)} GROUP BY ${label}, ${identifier(name)}`;
  const share = "coalesce(sum(size) FILTER (size > class_size / 2), 0) / sum(size)";
  const [inLarge = 1, pairs = 0] = await queryNumbers(dataset, [share, "count(*)"], `FROM (${sizes})`);
  // A plain id may start again in each file. Where it names one example, its rows have one label.
  const isCounter = wordsOf(name).join() === "id" && pairs > 1.05 * distinct;
  return inLarge <= MOST_IN_LARGE_GROUPS && !isCounter;
}

function markedTest({ table }: Body): Split["given"] {
  for (const { name, origin, top, distinct } of table.columns) {
    const values = top.map(({ value }) => value);
    if (distinct > top.length || (origin !== "partition" && !values.every(isSplitWord))) continue;
    for (const side of [/^(test|holdout)/, /^(val|dev|eval)/]) {
      const test = values.filter((value) => wordsOf(value).some((word) => isSplitWord(word) && side.test(word)));
      if (test.length > 0 && test.length < values.length) return { column: name, test };
    }
  }
  return undefined;
}

/** The publisher's test rows, if they are enough, have the common classes, and mostly repeat no other rows or groups. */
async function givenTest(dataset: Dataset, body: Body, hasClasses: boolean, group?: Column): Promise<Split["given"]> {
  const given = markedTest(body);
  if (!given) return undefined;
  const label = identifier(body.label.name);
  const isTest = `coalesce(${identifier(given.column)}::VARCHAR IN (${given.test.map(literal)}), false)`;
  const sideWith = (columns: string[], side: string) => `bool_or(${side}) OVER (PARTITION BY ${columns})`;
  const classes = [hasClasses ? label : "0"];
  const rows = `SELECT ${isTest} AS is_test,
      ${sideWith(classes, isTest)} AND ${sideWith(classes, `NOT ${isTest}`)} AS is_on_both,
      ${sideWith(
        (group ? [group] : body.inputs).map(({ name }) => identifier(name)),
        `NOT ${isTest}`,
      )} AS is_trained
    FROM ${from(body)} WHERE ${label} IS NOT NULL`;
  const [tested = 0, share = 0, onBoth = 0, repeated = 1] = await queryNumbers(
    dataset,
    ["count(*) FILTER (is_test)", "avg(is_test::INT)", "avg(is_on_both::INT)", "avg(is_trained::INT) FILTER (is_test)"],
    `FROM (${rows})`,
  );
  const isAmple = tested >= GIVEN_TEST.leastRows && share >= GIVEN_TEST.leastShare && share <= GIVEN_TEST.mostShare;
  return isAmple && onBoth >= 0.98 && repeated <= (group ? 0 : 0.2) ? given : undefined;
}

export async function splitOf(dataset: Dataset, body: Body, hasClasses: boolean): Promise<Split> {
  for (const origin of originsOf(body)) {
    if (await canGroupBy(dataset, body, origin, hasClasses))
      return { kind: "group", column: origin.name, given: await givenTest(dataset, body, hasClasses, origin) };
  }
  const kind = hasClasses && body.label.distinct <= MOST_STRATA ? "stratified" : "random";
  return { kind, given: await givenTest(dataset, body, hasClasses) };
}
