// How a body of examples is split: by whom or what they are of, and as its publisher split it, where either is fair.
// Copies of one file are left to the builder.

import { freeName, isSplitWord, isSubjectName, wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset } from "../../../intake/types.ts";
import { identifier, literal } from "../../../runtime/sql.ts";
import type { Split } from "../../../task/schema.ts";
import type { BrainstormRequest } from "../../roles.ts";
import { queryNumbers } from "../measure.ts";
import type { Body } from "./body.ts";
import { type Key, LEAST_GROUPS, measuredKeys } from "./kinship.ts";

/** Of the rows. With more in groups that hold most of their class, a split by group would test on too few classes. */
const MOST_IN_LARGE_GROUPS = 0.1;
const MOST_OF_CLASS = 0.49;
/** The builder drops a row that lacks its group. */
const MOST_WITHOUT_GROUP = 0.05;
const GIVEN_TEST = { leastShare: 0.05, mostShare: 0.5, leastRows: 200 };
const MOST_STRATA = 1000;
/** What several examples are cut from, or are about. */
const ORIGIN =
  /(^| )(id|url|link|user ?name|screen name|video|recording|src file|source file|doc(ument)?|article|thread|conversation|dialog(ue)?|lesion|actor|singer|artist)$/;
const NO_ORIGIN = /label|class|categor|annotat|rater|worker|judge|coder|fold|topic|intent/;

const from = ({ table }: Body) => `source.${identifier(table.name)}`;

/** What the examples may share, the surest first: what a column's name says, what is measured, and then any other folder. */
async function* keysOf(request: BrainstormRequest, body: Body, hasClasses: boolean): AsyncGenerator<Key> {
  const { table, label, companions, inputs } = body;
  const repeating = table.columns.filter(
    (column) =>
      ![label, ...companions].includes(column) &&
      column.missing <= MOST_WITHOUT_GROUP * table.rows &&
      column.distinct >= LEAST_GROUPS &&
      column.distinct < 0.95 * table.rows,
  );
  const said = ({ name }: Column) => wordsOf(name).join(" ");
  const keys = (columns: Column[]) => columns.map((column) => ({ sql: identifier(column.name), column }));
  const own = repeating.filter((column) => !column.origin && !NO_ORIGIN.test(said(column)));
  yield* keys([
    // A text's subject is its topic.
    ...repeating.filter(({ name }) => isSubjectName(name) && !(inputs[0]?.type === "text" && /^subject$/i.test(name))),
    ...own.filter((column) => ORIGIN.test(said(column))),
  ]);
  const folders = repeating.filter(({ origin }) => origin === "folder-name");
  const parts = repeating.filter(({ origin }) => origin === "file-name");
  const others = own.filter(
    (column) => !inputs.includes(column) && (column.type === "text" || column.type === "integer"),
  );
  const measured = await measuredKeys(request, body, [...folders, ...parts, ...others], hasClasses);
  yield* measured ?? [];
  // The numbers in a name count takes and pieces as often as people, and the builder reads those that start it.
  const words = measured ? [] : parts.filter(({ top }) => top.every(({ value }) => /^\p{L}{3,}$/u.test(value)));
  yield* keys([
    ...folders.filter(({ distinct }) => distinct >= 2 * LEAST_GROUPS),
    ...folders,
    ...words,
    // A premise with several hypotheses, or a review with several aspects.
    ...repeating.filter((column) => inputs.length > 1 && inputs.includes(column) && column.distinct > table.rows / 20),
  ]);
}

async function canGroupBy(dataset: Dataset, body: Body, { sql, column }: Key, hasClasses: boolean): Promise<boolean> {
  const label = identifier(body.label.name);
  const sizes = `SELECT key, count(*) AS size, sum(count(*)) OVER (PARTITION BY class) AS class_size
    FROM (SELECT ${hasClasses ? label : "0"} AS class, ${sql} AS key FROM ${from(body)} WHERE ${label} IS NOT NULL)
    GROUP BY class, key`;
  const share = `coalesce(sum(size) FILTER (size > ${MOST_OF_CLASS} * class_size), 0) / sum(size)`;
  const [inLarge = 1, pairs = 0, groups = 0] = await queryNumbers(
    dataset,
    [share, "count(*)", "count(DISTINCT key)"],
    `FROM (${sizes})`,
  );
  // A plain id may start again in each file. Where it names one example, its rows have one label.
  const isCounter = wordsOf(column?.name ?? "").join() === "id" && pairs > 1.05 * groups;
  return groups >= LEAST_GROUPS && inLarge <= MOST_IN_LARGE_GROUPS && !isCounter;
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
async function givenTest(dataset: Dataset, body: Body, hasClasses: boolean, group?: Key): Promise<Split["given"]> {
  const given = markedTest(body);
  if (!given) return undefined;
  const label = identifier(body.label.name);
  const isTest = `coalesce(${identifier(given.column)}::VARCHAR IN (${given.test.map(literal)}), false)`;
  const sideWith = (columns: string[], side: string) => `bool_or(${side}) OVER (PARTITION BY ${columns})`;
  const classes = [hasClasses ? label : "0"];
  const rows = `SELECT ${isTest} AS is_test,
      ${sideWith(classes, isTest)} AND ${sideWith(classes, `NOT ${isTest}`)} AS is_on_both,
      ${sideWith(group ? [group.sql] : body.inputs.map(({ name }) => identifier(name)), `NOT ${isTest}`)} AS is_trained
    FROM ${from(body)} WHERE ${label} IS NOT NULL`;
  const [tested = 0, share = 0, onBoth = 0, repeated = 1] = await queryNumbers(
    dataset,
    ["count(*) FILTER (is_test)", "avg(is_test::INT)", "avg(is_on_both::INT)", "avg(is_trained::INT) FILTER (is_test)"],
    `FROM (${rows})`,
  );
  const isAmple = tested >= GIVEN_TEST.leastRows && share >= GIVEN_TEST.leastShare && share <= GIVEN_TEST.mostShare;
  return isAmple && onBoth >= 0.98 && repeated <= (group ? 0 : 0.2) ? given : undefined;
}

/** `made` is set where the split's column is none of the table's, and a query must add it. */
export async function splitOf(
  request: BrainstormRequest,
  body: Body,
  hasClasses: boolean,
): Promise<{ split: Split; made?: Key & { name: string } }> {
  const { dataset } = request;
  const given = await givenTest(dataset, body, hasClasses);
  for await (const key of keysOf(request, body, hasClasses)) {
    if ((key.isStretch && given) || !(await canGroupBy(dataset, body, key, hasClasses))) continue;
    const names = body.table.columns.map(({ name }) => name);
    const column = key.column?.name ?? freeName("origin", names);
    const kept = key.isStretch ? undefined : await givenTest(dataset, body, hasClasses, key);
    return { split: { kind: "group", column, given: kept }, made: key.column ? undefined : { ...key, name: column } };
  }
  return { split: { kind: hasClasses && body.label.distinct <= MOST_STRATA ? "stratified" : "random", given } };
}
