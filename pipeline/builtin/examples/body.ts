// Finds the labelled pictures, sounds or texts that a repository is about, among the logs, copies and lists beside them.

import { isMediaKind } from "../../../intake/media/kinds.ts";
import { wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset, Table } from "../../../intake/types.ts";
import { sum } from "../../../runtime/statistics.ts";
import type { Steering } from "../../steering.ts";
import { type Claims, claimsOf } from "./claims.ts";
import { isBookkeeping, type Label, labelOf } from "./label.ts";

/** Examples, each of which is one file or a few texts, with what is to be predicted from those alone. */
export interface Body extends Label {
  table: Table;
  inputs: Column[];
}

const LEAST_ROWS = { files: 20, texts: 50 };
/** In words. A name, a place or a title in a table of other facts is shorter than a sentence. */
const LEAST_LENGTH = { text: 2.5, sentence: 6 };
/** Beside a table of this many times as many rows, a few examples are its illustrations or its notes. */
const OUTWEIGHING = { files: 50, texts: 5 };
const MANY_FILES = 200;
const MOST_UNNAMED_CLASSES = 200;
const FEW_COLUMNS = 8;
const SIZE_POWER = 0.7;
/** What people or programs have written about an example, once they had read or labelled it. */
const REMARK =
  /\b(reason(s|ing)?|rationales?|explanations?|justifications?|notes?|remarks?|selected|spans?|evidence|keywords?|annotat\w+|clean\w*|\w*process\w*|normali[sz]ed|stem\w*|lemma\w*|token\w*|pars\w+|translat\w+)\b/;
/** What a sentiment or a stance is towards. */
const TOWARDS = /^(aspect( term| category)?|target|entity|term|topic|claim)$/;
/** What was written once an intent had been understood. */
const REPLY = /\b(answer|response|reply)/;
const OPINION = /sentiment|polarity|stance/;
/** The path of a table that was made from the dataset, rather than gathered. */
const PRODUCT =
  /\b(augment\w*|predict\w*|preds?|results?|outputs?|errors?|pseudo|synthetic|oversampl\w+|submissions?)\b/;

const spoken = (name: string) => wordsOf(name).join(" ");
const lengthOf = ({ meanLength = 0 }: Column) => meanLength;

function textsOf({ columns, rows }: Table): Column[] {
  const texts = columns.filter(
    (column) =>
      column.type === "text" &&
      !column.origin &&
      lengthOf(column) >= LEAST_LENGTH.text &&
      column.missing < rows / 2 &&
      column.distinct >= Math.max(LEAST_ROWS.texts, Math.min(rows / 20, 500)),
  );
  const own = texts.filter((column) => !isBookkeeping(column) && !/^row ?names?$/.test(spoken(column.name)));
  const unremarked = own.filter(({ name }) => !REMARK.test(spoken(name)));
  const open = unremarked.length > 0 ? unremarked : own.slice(0, 1);
  // A short text beside a long one is a fact about it, such as its writer's job.
  const least = Math.min(LEAST_LENGTH.sentence, Math.max(...open.map(lengthOf)) / 2);
  const long = open.filter((column) => lengthOf(column) >= least);
  // So is one that many rows share or lack, such as the title of its book.
  const [main] = long.toSorted((a, b) => b.distinct - a.distinct);
  return long.filter(
    (column) => column === main || (column.distinct >= (main?.distinct ?? 0) / 20 && column.missing < rows / 4),
  );
}

/** Whether the texts are what a row is, and not one of several facts about it. */
function areExamples(table: Table, texts: Column[], { label, companions, isNamed }: Label): boolean {
  const others = table.columns.filter(
    (column) => ![label, ...companions, ...texts].includes(column) && !column.origin && !isBookkeeping(column),
  );
  const facts = others.filter(({ distinct }) => distinct > 2 && distinct < table.rows - 1);
  const words = sum(texts.map(lengthOf));
  // A few words beside numbers, or beside several facts, name the thing that those are of.
  const isMeasured = label.type === "number" && (!isNamed || companions.length > 0);
  if (Math.max(...texts.map(lengthOf)) < LEAST_LENGTH.sentence)
    return !isMeasured && others.length <= Number(isNamed) && (isNamed || label.distinct <= MOST_UNNAMED_CLASSES);
  const measurements = facts.filter(({ type, distinct }) => type === "number" || (type === "integer" && distinct > 20));
  return isNamed ? words > 2 * measurements.length : measurements.length === 0 && words > 2 * facts.length;
}

function bodyIn(dataset: Dataset, claims: Claims, table: Table, steering: Steering): Body[] {
  const isOpen = ({ name }: Column) => ![...(steering.drop ?? []), ...(steering.targets ?? [])].includes(name);
  const files = table.columns.filter(({ type }) => isMediaKind(type));
  const inputs = (files.length > 0 ? files : textsOf(table)).filter(isOpen);
  const found = inputs.length > 0 ? labelOf(dataset, claims, table, inputs, steering) : undefined;
  if (!found || (files.length === 0 && !areExamples(table, inputs, found))) return [];
  const towards = table.columns.filter(
    (column) =>
      OPINION.test(spoken(found.label.name)) &&
      TOWARDS.test(spoken(column.name)) &&
      column.type === "text" &&
      ![...inputs, found.label].includes(column),
  );
  const asked = inputs.filter(({ name }) => !(/intent/.test(spoken(found.label.name)) && REPLY.test(spoken(name))));
  return [{ ...found, table, inputs: [...(asked.length > 0 ? asked : inputs), ...towards] }];
}

/** How many different examples have a label. */
function sizeOf({ table, label, inputs }: Body): number {
  return Math.min(table.rows - label.missing, Math.max(...inputs.map(({ distinct }) => distinct)));
}

/** A repository is about its largest body of examples, unless its card describes another. */
function weightOf(body: Body, claims: Claims): number {
  const { table, label, certainty } = body;
  const factors: [boolean, number][] = [
    [claims.statesSize(table.rows) || claims.statesSize(sizeOf(body)), 4],
    [claims.countsClasses(label) && label.distinct > 2, 2],
    [claims.namesFile(table), 2],
    [claims.isNamesake(table), 2],
    [table.sources.every((path) => /\b(test|dev|val(id)?)\b/.test(spoken(path))), 0.25],
    [table.sources.every((path) => PRODUCT.test(spoken(path))), 0.1],
  ];
  const freshShare = sizeOf(body) / (table.rows - label.missing);
  const own = sizeOf(body) ** SIZE_POWER * Math.sqrt(freshShare) * certainty ** 2;
  return factors.reduce((weight, [holds, factor]) => (holds ? weight * factor : weight), own);
}

/** The largest body of examples that a label explains. Undefined if the dataset is mostly something else. */
export function bodyOf(dataset: Dataset, steering: Steering): Body | undefined {
  const { tables, relations } = dataset;
  const claims = claimsOf(dataset);
  const [body] = tables
    .flatMap((table) => bodyIn(dataset, claims, table, steering))
    .sort((a, b) => weightOf(b, claims) - weightOf(a, claims));
  if (!body) return undefined;
  const kind = isMediaKind(body.inputs[0]?.type) ? "files" : "texts";
  const size = sizeOf(body);
  const annotated = tables.flatMap(({ columns, rows }) =>
    columns.flatMap(({ annotates, missing }) => (annotates ? rows - missing : [])),
  );
  // Unlabelled lines, which have only their file's name, are the raw material of what was annotated.
  const leastAnnotated = kind === "texts" && body.label.origin ? Math.min(size / 2, LEAST_ROWS.texts) : size / 2;
  if (size < LEAST_ROWS[kind] || annotated.some((rows) => rows >= leastAnnotated)) return undefined;
  const isDescribed =
    kind === "texts" && body.table.columns.length <= FEW_COLUMNS && claims.statesSize(body.table.rows);
  if (isDescribed || (kind === "files" && size >= MANY_FILES)) return body;
  const isLookedUp = ({ name }: Table) =>
    relations.some(({ table, parentTable }) => table === name && parentTable === body.table.name);
  // A list of words, or more texts that have no label, is no rival.
  const rivals = tables.filter((table) => table.columns.length > 3 && textsOf(table).length === 0);
  const isOutweighed = (table: Table) => table.rows > (isLookedUp(table) ? 1 : OUTWEIGHING[kind]) * body.table.rows;
  return rivals.some(isOutweighed) ? undefined : body;
}
