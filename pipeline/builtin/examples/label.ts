// Which of the columns beside an example is the label that it was gathered for.

import { isSplitWord, isSubjectName, singularsOf, wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset, Table } from "../../../intake/types.ts";
import type { Steering } from "../../steering.ts";
import { headOf, namedIn, targetStatements } from "../card.ts";

export interface Label {
  label: Column;
  /** Whether anything says that it is a label, beyond its sorting the examples into classes. */
  isNamed: boolean;
  /** From 0 to 1. */
  certainty: number;
  /** Follows "Why:". */
  reason: string;
}

const MOST_CLASSES = 1000;
const LEAST_ROWS_PER_CLASS = 4;
const ANSWER =
  /^((gold|final|true|majority|main) )?(labels?|class(es)?|targets?|y|kelas|etiket|etiqueta|clase|classe|标签|类别|라벨|метка|класс)( (name|text|str|id))?$/;
const JUDGEMENT =
  /\b(labels?|class\w*|sentim\w+|polari\w+|emo[tsc]i\w*|[ck]at[eé]gor\w+|topics?|intents?|stance|genres?|dialect|hat(e|eful)|offensive\w*|toxic\w*|abus\w+|spam|sarcas\w+|iron(y|ic)|fake|verdict|diagnosis|dx|species|breed|tags?|annotation)\b/;
const GRADE = /\b(ratings?|stars?|scores?|grades?|levels?|severity|quality|similarity|relatedness)\b/;
/** Where an example came from, who handled it, and what a program made of it. */
const BOOKKEEPING =
  /\b(sources?|urls?|links?|paths?|file ?(name)?s?|ids?|uuid|index|idx|unnamed|annotators?|raters?|labell?ers?|workers?|judges?|coders?|users?|user ?name|authors?|split|fold|set|subset|batch|date|time|timestamp|created|year|month|licen[cs]e|confidence|agreement|predict\w*|pred|count|length|len|width|height|size|duration|location|timezone)\b/;
const SHARD = /^(data|part|shard|fold|chunk|sheet|batch|raw|clean\w*|final|v?\d+)\d*$/;
const SETTLED = /\b(gold|final|majority|consensus)\b/;
/** Words of a dataset's name that say nothing of its question. */
const PLAIN = /^(data(set)?|corpus|text|image|audio|type|name|language|news|review|tweet|comment|analysis)s?$/;

const spoken = (name: string) => wordsOf(name).join(" ");

export function isBookkeeping({ name }: Column): boolean {
  const said = spoken(name);
  const isCode = /\b(label|class|category|intent|topic|emotion|sentiment) ?(id|idx|index)$/.test(said);
  return !isCode && (BOOKKEEPING.test(said) || isSubjectName(name)) && !/\b(text|sentence|review|message)$/.test(said);
}

/** Whether a column only says which of the publisher's files or sides a row came in. */
function isPackaging({ origin, top }: Column): boolean {
  const isSide = (value: string) => wordsOf(value).some(isSplitWord);
  return origin === "partition"
    ? top.some(({ value }) => isSide(value) || wordsOf(value).every((word) => SHARD.test(word)))
    : top.every(({ value }) => isSide(value));
}

function holdsClasses({ type, distinct, missing }: Column, rows: number): boolean {
  if (type === "list") return true;
  const isDiscrete =
    type === "text" || type === "boolean" || type === "integer" || (type === "number" && distinct <= 5);
  return isDiscrete && distinct <= MOST_CLASSES && rows - missing >= LEAST_ROWS_PER_CLASS * distinct;
}

const areWords = ({ top }: Column) => top.every(({ value }) => /^\p{L}{2}|[^\p{ASCII}]/u.test(value));

/** Whether two columns sort the rows into classes of the same sizes, as a class's code and its name do. */
function areTwins(one: Column, other: Column): boolean {
  const sizes = ({ top, distinct }: Column) => [distinct, ...top.map(({ count }) => count)].join();
  return sizes(one) === sizes(other) && new Set(one.top.map(({ count }) => count)).size > 1;
}

/** What speaks for a column, weightiest first. */
function signsOf({ name: title, card, layout }: Dataset, table: Table, open: Column[]) {
  const titleWords = new Set(wordsOf(`${title} ${card?.title ?? ""}`).flatMap(singularsOf));
  const cardWords = new Set(wordsOf(card?.text ?? ""));
  const own = open.filter(({ origin }) => !origin).map(({ name }) => name);
  const inCard = namedIn(targetStatements(card?.text, "outright").map(headOf), own);
  const isTraining = layout?.train.some((file) => table.sources.includes(file));
  return (column: Column): [number, string][] => {
    const { name, origin, top } = column;
    const words = origin ? [] : wordsOf(name).filter((word) => word.length > 2 && !PLAIN.test(word));
    const isListed = areWords(column) && top.every(({ value }) => wordsOf(value).every((word) => cardWords.has(word)));
    const signs: [boolean | undefined, number, string][] = [
      [isTraining && layout?.testLacks.includes(name), 4, "the test rows lack it"],
      [ANSWER.test(spoken(name)), 4, origin ? "the files are sorted by it" : "its name says it is the answer"],
      [origin === "folder-name" && name !== "label", 1, "the files are sorted into folders by it"],
      [words.flatMap(singularsOf).some((word) => titleWords.has(word)), 2.5, "the dataset is named after it"],
      [!ANSWER.test(spoken(name)) && JUDGEMENT.test(spoken(name)), 2.5, "its name is that of a label"],
      [GRADE.test(spoken(name)), 1.5, "it grades the examples"],
      [inCard.includes(name), 1, "the card says it is the target"],
      [origin === "file-name" && areWords(column), 1, "the files are named by it"],
      [SETTLED.test(spoken(name)), 1, "its name says it was agreed on"],
      [isListed, 0.5, "the card lists its classes"],
    ];
    return signs.flatMap(([holds, weight, reason]): [number, string][] => (holds ? [[weight, reason]] : []));
  };
}

/** Undefined if no column could be predicted from the `inputs`. */
export function labelOf(dataset: Dataset, table: Table, inputs: Column[], steering: Steering): Label | undefined {
  const { targets, drop = [], keep = [] } = steering;
  const others = table.columns.filter((column) => !inputs.includes(column) && column.distinct > 1);
  if (targets) {
    const label = others.find(({ name }) => name === targets[0]);
    const isNamed = label !== undefined && holdsClasses(label, table.rows);
    return label && { label, isNamed, certainty: 1, reason: "it was asked for" };
  }
  const isGrade = ({ name, type }: Column) =>
    (type === "number" || type === "integer") && (GRADE.test(spoken(name)) || ANSWER.test(spoken(name)));
  const open = others.filter(
    (column) =>
      ![...drop, ...keep].includes(column.name) &&
      (holdsClasses(column, table.rows) || isGrade(column)) &&
      !isBookkeeping(column) &&
      !isPackaging(column),
  );
  const signsFor = signsOf(dataset, table, open);
  const weighed = open.map((label) => {
    const signs = signsFor(label);
    const said = signs.reduce((total, [weight]) => total + weight, 0);
    // A column that most rows lack, or that is nearly always the same, is a remark on a few of them.
    const varying = 1 - ((label.top[0]?.count ?? 0) + label.missing) / table.rows;
    const weight = (said + (label.origin ? 0 : 0.2)) * Math.min(1, 2 - (2 * label.missing) / table.rows, 20 * varying);
    return { label, weight: weight + Math.min(varying, 0.5) / 10, said, reason: signs[0]?.[1] };
  });
  const [best] = weighed.sort((a, b) => b.weight - a.weight);
  if (!best) return undefined;
  const worded = areWords(best.label) ? undefined : open.find((each) => areTwins(each, best.label) && areWords(each));
  return {
    label: worded ?? best.label,
    isNamed: best.said >= 1,
    certainty: Math.min(1, 0.2 + best.said / 4),
    reason: best.reason ?? "it sorts the examples into classes",
  };
}

/** Whether the label's numbers are amounts or grades, and not the codes of classes. */
export function isOrdered({ name, type, distinct, min, max }: Column): boolean {
  if (type !== "integer" && type !== "number") return false;
  const areCodes = Number(max) - Number(min) < 2 * distinct && (type === "integer" || distinct <= 5);
  return !areCodes || GRADE.test(spoken(name)) || /\bage\b/.test(spoken(name));
}
