// Finds the labelled pictures, sounds or texts that a repository is about, among the logs, copies and lists beside them.

import { isMediaKind } from "../../../intake/media/kinds.ts";
import { wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset, Table } from "../../../intake/types.ts";
import { sum } from "../../../runtime/statistics.ts";
import type { Steering } from "../../steering.ts";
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
/** What people or programs have written about an example, once they had read or labelled it. */
const REMARK =
  /\b(reason(s|ing)?|rationales?|explanations?|justifications?|notes?|remarks?|selected|spans?|evidence|keywords?|annotat\w+|clean\w*|\w*process\w*|normali[sz]ed|stem\w*|lemma\w*|token\w*|translat\w+)\b/;
/** What a sentiment or a stance is towards. */
const TOWARDS = /^(aspect( term| category)?|target|entity|term|topic|claim)$/;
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
  const own = texts.filter((column) => !isBookkeeping(column));
  const unremarked = own.filter(({ name }) => !REMARK.test(spoken(name)));
  const open = unremarked.length > 0 ? unremarked : own.slice(0, 1);
  // A short text beside a long one is a fact about it, such as its writer's job.
  const least = Math.min(LEAST_LENGTH.sentence, Math.max(...open.map(lengthOf)) / 2);
  return open.filter((column) => lengthOf(column) >= least);
}

/** Whether the texts are what a row is, and not one of several facts about it. */
function areExamples(table: Table, texts: Column[], { label, isNamed }: Label): boolean {
  const others = table.columns.filter(
    (column) => column !== label && !texts.includes(column) && !column.origin && !isBookkeeping(column),
  );
  const facts = others.filter(({ distinct }) => distinct > 2 && distinct < table.rows - 1);
  const words = sum(texts.map(lengthOf));
  if (Math.max(...texts.map(lengthOf)) < LEAST_LENGTH.sentence) return facts.length <= Number(isNamed);
  const measurements = facts.filter(({ type, distinct }) => type === "number" || (type === "integer" && distinct > 20));
  return isNamed ? words > 2 * measurements.length : measurements.length === 0 && words > 2 * facts.length;
}

function bodyIn(dataset: Dataset, table: Table, steering: Steering): Body[] {
  const isOpen = ({ name }: Column) => ![...(steering.drop ?? []), ...(steering.targets ?? [])].includes(name);
  const files = table.columns.filter(({ type }) => isMediaKind(type));
  const inputs = (files.length > 0 ? files : textsOf(table)).filter(isOpen);
  const found = inputs.length > 0 ? labelOf(dataset, table, inputs, steering) : undefined;
  if (!found || (files.length === 0 && !areExamples(table, inputs, found))) return [];
  const towards = table.columns.filter(
    (column) =>
      OPINION.test(spoken(found.label.name)) &&
      TOWARDS.test(spoken(column.name)) &&
      column.type === "text" &&
      ![...inputs, found.label].includes(column),
  );
  return [{ ...found, table, inputs: [...inputs, ...towards] }];
}

/** How many different examples have a label. */
function sizeOf({ table, label, inputs }: Body): number {
  return Math.min(table.rows - label.missing, Math.max(...inputs.map(({ distinct }) => distinct)));
}

function weightOf(body: Body): number {
  const isProduct = body.table.sources.every((path) => PRODUCT.test(spoken(path)));
  const freshShare = sizeOf(body) / (body.table.rows - body.label.missing);
  return sizeOf(body) * Math.sqrt(freshShare) * body.certainty ** 2 * (isProduct ? 0.1 : 1);
}

/** The largest body of examples that a label explains. Undefined if the dataset is mostly something else. */
export function bodyOf(dataset: Dataset, steering: Steering): Body | undefined {
  const { tables, relations } = dataset;
  const [body] = tables.flatMap((table) => bodyIn(dataset, table, steering)).sort((a, b) => weightOf(b) - weightOf(a));
  if (!body) return undefined;
  const kind = isMediaKind(body.inputs[0]?.type) ? "files" : "texts";
  const size = sizeOf(body);
  const annotated = tables.flatMap(({ columns, rows }) =>
    columns.flatMap(({ annotates, missing }) => (annotates ? rows - missing : [])),
  );
  if (size < LEAST_ROWS[kind] || annotated.some((rows) => 2 * rows >= size)) return undefined;
  if (kind === "files" && size >= MANY_FILES) return body;
  const isLookedUp = ({ name }: Table) =>
    relations.some(({ table, parentTable }) => table === name && parentTable === body.table.name);
  // A list of words, or more texts that have no label, is no rival.
  const rivals = tables.filter((table) => table.columns.length > 3 && textsOf(table).length === 0);
  const isOutweighed = (table: Table) => table.rows > (isLookedUp(table) ? 1 : OUTWEIGHING[kind]) * body.table.rows;
  return rivals.some(isOutweighed) ? undefined : body;
}
