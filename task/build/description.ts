import { stringify } from "csv-stringify/sync";
import type { Card, Dataset } from "../../intake/types.ts";
import { counted, whole } from "../../runtime/figures.ts";
import { kindOf } from "../kinds/index.ts";
import { findMetric } from "../metrics/index.ts";
import { type Recipe, TERSE_FORMAT } from "../recipe.ts";
import { type PredictionKind, type Scoring, type Split, splitColumns } from "../schema.ts";
import { isMedia } from "./fields.ts";
import { code, codeBlock, plain, table } from "./markdown.ts";
import type { WrittenSideTable } from "./side-tables.ts";
import type { Summary } from "./summary.ts";

/** What was really written. Nothing here depends on a test row's label. */
export interface Published {
  scoring: Scoring;
  split: Split;
  rows: { train: number; test: number };
  /** How many rows the recipe's table, query or script gave. The task may have fewer. */
  sourceRows?: number;
  /** Under a time split, the key's values in the first and the last row. */
  period?: string[][];
  /** Of the training rows. */
  features: Summary[];
  targets: Summary[];
  /** Whether a query or a script, and not the publisher, marked the rows of a given test set. */
  isMarkerMade?: boolean;
  /** Whether rows with equal features were kept from being on both sides. */
  separatedRepeats: boolean;
  /** How many test rows that cost. */
  droppedRepeats?: number;
  droppedNearTexts?: number;
  equalByChance?: true;
  mediaFiles: number;
  /** A paragraph on each column of video or arrays. */
  mediaGuides?: string[];
  sideTables: WrittenSideTable[];
  /** The first rows of the sample submission. */
  sample: string[][];
}

const MOST_LISTED_CLASSES = 100;

type Source = Pick<Dataset, "name" | "card" | "origin">;

/** Without a `source`, it does not say where the data came from. */
export function describeTask(recipe: Recipe, published: Published, source?: Source): string {
  const noLicence =
    recipe.format === TERSE_FORMAT ? "not stated by the source" : "not known; see the source's own terms";
  const { title, story } = recipe.description;
  const isTerse = recipe.format === TERSE_FORMAT;
  const sections = [
    `# ${plain(title)}`,
    isTerse ? story.trim() : storyOfTask(recipe, published),
    "## Goal",
    `Predict ${inWords(published.scoring.targets.map(code))} for each row of \`test.csv\`. ${describeSplit(recipe, published)}`,
    isTerse ? "" : describeKnown(recipe, published),
    "## Files",
    describeFiles(published),
    ...(published.mediaGuides ?? []),
    "## Columns",
    ...describeColumns(recipe, published),
    "## Evaluation",
    describeMetric(recipe, published.scoring),
    "## Submission",
    ...describeSubmission(published),
    ...(source ? ["## Source", describeSource(source, noLicence)] : []),
  ];
  return `${sections.filter((section) => section !== "").join("\n\n")}\n`;
}

/** For a user's own files, whose card describes them. The card comes last, since a prompt keeps only a long text's start. */
export function describeOwnFiles(goal: string | undefined, remarks: string[], card: Card | undefined): string {
  const parts = [goal?.trim(), remarks.join(" "), card?.text && `From ${card.file}:\n\n${card.text.trim()}`];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function inWords(items: string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

/** A story is written of the whole source. Where the task has fewer rows, their count and period follow it. */
function storyOfTask({ description, source }: Recipe, { rows, sourceRows = 0, split, period }: Published): string {
  const story = description.story.trim();
  const kept = rows.train + rows.test;
  if (kept >= sourceRows) return story;
  const caveat = /\d/.test(story)
    ? " The figures and dates before this paragraph are the source's, and may not hold for the task."
    : "";
  const size =
    source.kind === "table"
      ? `This task has ${whole(kept)} of the source's ${whole(sourceRows)} rows.`
      : `This task has ${whole(kept)} rows, out of ${whole(sourceRows)} that were prepared from the source.`;
  const span = period
    ? ` By ${inWords(splitColumns(split).map(code))}, its rows run from ${period.map((key) => plain(key.join(", "))).join(" to ")}.`
    : "";
  return `${story}\n\n${size}${span}${caveat}`.trim();
}

/** What a contestant has when they predict. The story may speak of columns that they do not get. */
function describeKnown({ withheld }: Recipe, { split, features }: Published): string {
  const isKey = ({ name }: Summary) => splitColumns(split).includes(name);
  return [
    split.kind === "time" &&
      !features.every(isKey) &&
      "The other columns of `test.csv` are given for each test row's own time. No test row's target is.",
    withheld.length > 0 && "The task has only the columns listed below; others that the source has are left out.",
  ]
    .filter(Boolean)
    .join(" ");
}

function describeSplit(
  { format, description }: Recipe,
  { split, features, separatedRepeats, droppedRepeats = 0, droppedNearTexts = 0, scoring, isMarkerMade }: Published,
): string {
  const meanings = format === TERSE_FORMAT ? [] : description.columns;
  const columns = splitColumns(split);
  const hidden = columns.filter((column) => !features.some(({ name }) => name === column));
  const key = inWords(columns.map(code));
  const explained = (name: string) => {
    const meaning = meanings.find((column) => column.name === name)?.meaning;
    return meaning ? `${code(name)} (${plain(meaning)})` : code(name);
  };
  // A published key alone makes every test row differ, however alike its other features are.
  const differsByKey = format !== TERSE_FORMAT && hidden.length < columns.length;
  const sentences = [
    split.given &&
      `The test rows come from the part that the ${isMarkerMade ? "task's designer" : "publisher"} set aside, and the training rows from the rest.`,
    {
      random: !split.given && "Rows were split at random between the training and test files.",
      stratified:
        !split.given && "Rows were split at random between the training and test files, stratified by the target.",
      group: `Rows were split by ${key}: each group is wholly in one file, so the test rows come from groups that training does not have.`,
      time: `Rows were split by time (${key}): every test row is later than every training row, and both files are in time order.`,
    }[split.kind],
    split.horizon && `The forecast horizon is ${counted(split.horizon, "time point")}, which the test rows span.`,
    split.gap && `A gap of ${counted(split.gap, "time point")} between the two files is in neither.`,
    hidden.length > 0 && `The files do not include ${inWords(hidden.map(explained))}.`,
    separatedRepeats && !differsByKey && "No test row repeats the features of a training row.",
    format !== TERSE_FORMAT &&
      droppedRepeats > 0 &&
      `The test set leaves out ${counted(droppedRepeats, "row")} whose features a training row has too.`,
    droppedNearTexts > 0 &&
      `The test set leaves out ${counted(droppedNearTexts, "row")} with nearly the words of a training row.`,
    scoring.queryColumn !== undefined && "All rows of a query are in the same file.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function describeFiles({ rows, mediaFiles, features, sideTables }: Published): string {
  const rules = {
    all: "",
    training: " It covers the training rows only.",
    past: " It ends before the first test row.",
  };
  const sides = sideTables.map(({ spec, rows }) => {
    const joins = spec.keys.map(({ column, references }) => `its ${code(references)} matches ${code(column)}`);
    const joining = joins.length > 0 ? `: ${inWords(joins)} in the training and test files` : "";
    const rule = spec.trainSql ? " It is computed from `train.csv` alone, targets included." : rules[spec.rows];
    return [code(spec.file), whole(rows), `A side table${joining}.${rule}`];
  });
  const named = inWords(features.filter(isMedia).map(({ name }) => code(name)));
  return table(
    ["File", "Rows", "Contents"],
    [
      ["`train.csv`", whole(rows.train), "The training rows, with their targets."],
      ["`test.csv`", whole(rows.test), "The rows to predict, without them."],
      ["`sample_submission.csv`", whole(rows.test), "A valid submission that makes the same prediction for every row."],
      ...sides,
      ...(mediaFiles > 0 ? [["`media/`", "", `The ${whole(mediaFiles)} files named in ${named}.`]] : []),
    ],
  );
}

function describeColumns(recipe: Recipe, { scoring, features, targets, rows, sideTables }: Published): string[] {
  const meaningOf = (name: string) =>
    plain(recipe.description.columns.find((column) => column.name === name)?.meaning ?? "");
  const header = ["Column", "Type", "Meaning"];
  const main = [
    [code(scoring.idColumn), "integer", "Identifies the row, and means nothing else.", ""],
    ...features.map((field) => [
      code(field.name),
      field.type,
      meaningOf(field.name),
      describeValues(field, rows.train),
    ]),
    ...targets.map((field) => [
      code(field.name),
      scoring.kind ?? (field.type === "list" ? "labels" : field.type),
      `**Target.** ${meaningOf(field.name)}`.trim(),
      describeValues({ ...field, values: scoring.classes ?? field.values }, rows.train),
    ]),
  ];
  const sides = sideTables.flatMap(({ spec, fields }) => [
    `### ${code(spec.file)}`,
    table(
      header,
      fields.map(({ name, type }) => [code(name), type, meaningOf(name)]),
    ),
  ]);
  return [table([...header, "Values in training"], main), ...sides];
}

function describeValues(field: Summary, rows: number): string {
  const { values, range, missing, type } = field;
  const brief = (value: string) => (type === "number" ? String(Number(Number(value).toPrecision(8))) : value);
  const percent = (100 * missing) / rows;
  const parts = [
    values && (values.length > MOST_LISTED_CLASSES ? `${whole(values.length)} classes` : values.map(code).join(", ")),
    !values && range?.map(brief).join(" to "),
    !values && type === "text" && field.prose && "free text",
    isMedia(field) && "a path under `media/`",
    missing > 0 && `${percent < 1 ? "under 1" : Math.floor(percent)}% missing`,
  ];
  return parts.filter(Boolean).join("; ");
}

function describeMetric({ customMetric }: Recipe, scoring: Scoring): string {
  const metric = findMetric(scoring.metric);
  const scoredBy = metric ? `the **${metric.label}** (${code(metric.name)})` : "a custom metric";
  const explanation = metric?.explain(scoring) ?? customMetric?.explanation.trim();
  return `Submissions are scored by ${scoredBy}; ${scoring.direction} is better. ${explanation}`;
}

function describeSubmission({ scoring, sample }: Published): string[] {
  const { idColumn, submissionColumns, positiveClass = "", k } = scoring;
  const content: Record<PredictionKind, string> = {
    number: "the predicted number",
    class: "the predicted class, spelled as in `train.csv`",
    probability: `the probability of the class ${code(positiveClass)}, from 0 to 1`,
    "class-probabilities": "the probability of that class, from 0 to 1",
    "label-set": "the predicted labels, separated by spaces",
    "ranked-labels": `up to ${k} labels, most likely first, separated by spaces`,
    "rank-score": "a number that is higher for the rows that should come first in their query",
    text: "the predicted text",
    annotation: "the annotation, written as in `train.csv`",
    custom: "the prediction, written as described under Evaluation",
  };
  const columns =
    submissionColumns.length === 1 ? `${inWords(submissionColumns.map(code))} holds` : "Each other column holds";
  return [
    `Write \`submission.csv\` with a header and one row for each ${code(idColumn)} of \`test.csv\`, in any order. ` +
      `${columns} ${content[scoring.prediction]}.`,
    kindOf(scoring)?.explain(scoring) ?? "",
    codeBlock(stringify([[idColumn, ...submissionColumns], ...sample])),
  ];
}

function describeSource({ name, card, origin }: Source, noLicence: string): string {
  return [
    `- Dataset: ${plain(card?.title ?? name)}`,
    ...(origin ? [`- From: ${plain(origin.url)}, revision ${plain(origin.revision)}`] : []),
    ...(card?.credit ? [`- Credit: ${plain(card.credit)}`] : []),
    `- Licence: ${plain(card?.licence ?? noLicence)}`,
  ].join("\n");
}
