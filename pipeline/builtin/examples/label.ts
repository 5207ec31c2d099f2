// Which of the columns beside an example is the label that it was gathered for.

import { isMediaKind } from "../../../intake/media/kinds.ts";
import { isContainerName } from "../../../intake/media/path-columns.ts";
import { isSplitWord, isSubjectName, isVerdictWord, wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset, Table } from "../../../intake/types.ts";
import type { Steering } from "../../steering.ts";
import { headOf, namedIn, targetStatements } from "../card.ts";
import type { Claims } from "./claims.ts";

export interface Label {
  label: Column;
  /** The other labels of its set, as in a row of flags or of ratings on one scale. */
  companions: Column[];
  /** Whether anything says that it is a label, beyond its sorting the examples into classes. */
  isNamed: boolean;
  /** From 0 to 1. */
  certainty: number;
  /** Follows "Why:". */
  reason: string;
}

const MOST_CLASSES = 1000;
const IN_TITLE = 2.5;
const MOST_NUMBERED = 200;
const MOST_IN_ONE_CLASS = 0.99;
const LEAST_ROWS_PER_CLASS = 4;
const ANSWER =
  /^((gold|final|true|majority|main) )?(labels?|class(es)?|targets?|y|kelas|etiket|etiqueta|clase|classe|标签|类别|라벨|метка|класс)( (name|text|str|id))?$/;
const JUDGEMENT =
  /\b(labels?|class\w*|sentim\w+|polari\w+|emo[tsc]i\w*|[ck]at[eé]gor\w+|topics?|intents?|stance|genres?|dialect|hat(e|eful)|offensive\w*|toxic\w*|abus\w+|spam|sarcas\w+|iron(y|ic)|fake|verdict|diagnosis|dx|species|breed|tags?|annotation)\b/;
const GRADE = /\b(ratings?|stars?|scores?|grades?|levels?|severity|quality|similarity|relatedness)\b/;
/** Where an example came from, who handled it, and what a program made of it. */
const BOOKKEEPING =
  /\b(sources?|urls?|links?|paths?|file ?(name)?s?|ids?|uuid|index|idx|unnamed|annotators?|raters?|labell?ers?|workers?|judges?|coders?|users?|user ?name|authors?|split|fold|set|subset|batch|date|time|timestamp|created|year|month|licen[cs]e|confidence|agreement|predict\w*|pred|count|length|len|width|height|size|duration|location|timezone)\b/;
const SPREAD = /^(s e|se|sd|std\w*)( |$)|\b(std\w*|stdev|variance|(standard|std) (dev|err)\w*)\b/;
const LEAST_IN_SET = { flags: 4, ratings: 3 };
/** Of the rows. A task that is cut to size may lack a rarer flag. */
const LEAST_FLAGGED = 0.015;
const SHARD = /^(data|part|shard|fold|chunk|sheet|batch|raw|clean\w*|final|v?\d+)\d*$/;
const SETTLED = /\b(gold|final|majority|consensus)\b/;
const CLASS_STEM = /^(c|class|label|category|char(acter)?|sample|sign|gesture|level|grade|stage)$/;
/** The names that intake gives to the parts of a path. */
const MADE_UP = /^(label|folder\d*|name_part\d+|partition)$/;
const NAMELESS = /^column ?\d+$/;

const spoken = (name: string) => wordsOf(name).join(" ");

export function isBookkeeping({ name }: Column): boolean {
  const said = spoken(name);
  const isCode = /\b(label|class|category|intent|topic|emotion|sentiment) ?(id|idx|index)$/.test(said);
  return (
    !isCode &&
    (BOOKKEEPING.test(said) || SPREAD.test(said) || isSubjectName(name)) &&
    !/\b(text|sentence|review|message)$/.test(said)
  );
}

/** Whether a column only says which of the publisher's files, sides or views a row came in. */
function isPackaging({ name, origin, top }: Column): boolean {
  if (origin && (name === "view" || top.some(({ value }) => isContainerName(value)))) return true;
  const isSide = (value: string) => wordsOf(value).some(isSplitWord);
  return origin === "partition"
    ? top.some(({ value }) => isSide(value) || wordsOf(value).every((word) => SHARD.test(word)))
    : top.every(({ value }) => isSide(value));
}

function holdsClasses({ name, type, distinct, missing, holds }: Column, rows: number): boolean {
  if (type === "list") return !holds && [ANSWER, JUDGEMENT, NAMELESS].some((said) => said.test(spoken(name)));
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

/** The letters that all of a column's values have before a number: "s" for S1 to S5. */
function stemOf({ top }: Column): string | undefined {
  const stems = new Set(top.map(({ value }) => /(\p{L}+)[-_ ]?\d+$/u.exec(value)?.[1]?.toLowerCase()));
  return stems.size === 1 ? [...stems][0] : undefined;
}

const seriesOf = (name: string) => /^(?!column)(.*\D)\d+$/.exec(name)?.[1];

type Sign = [holds: boolean | undefined, weight: number, reason: string];

/** What speaks for a column, or against it. The first sign that holds is its reason. */
function signsOf({ name: title, card, layout }: Dataset, claims: Claims, table: Table, open: Column[]) {
  const { titleWords } = claims;
  const own = open.filter(({ origin }) => !origin).map(({ name }) => name);
  const inCard = namedIn(targetStatements(card?.text, "outright").map(headOf), own);
  const isTraining = layout?.train.some((file) => table.sources.includes(file));

  const last = table.columns.some(({ type }) => isMediaKind(type))
    ? undefined
    : table.columns.findLast(({ origin }) => !origin);

  function ofName(column: Column): Sign[] {
    const { name, type } = column;
    const next = table.columns[table.columns.indexOf(column) + 1];
    return [
      [isTraining && layout?.testLacks.includes(name), layout?.sample ? 4 : 2.5, "the test rows lack it"],
      [ANSWER.test(spoken(name)), /target|y/.test(spoken(name)) ? 4 : 6, "its name says it is the answer"],
      [claims.isInTitle(name), IN_TITLE, "the dataset is named after it"],
      [!ANSWER.test(spoken(name)) && JUDGEMENT.test(spoken(name)), 2.5, "its name is that of a label"],
      [type === "number" && SPREAD.test(spoken(next?.name ?? "")), 2.5, "people rated it, since its spread is given"],
      [GRADE.test(spoken(name)), 1.5, "it grades the examples"],
      [inCard.includes(name), 1, "the card says it is the target"],
      [SETTLED.test(spoken(name)), 1, "its name says it was agreed on"],
      [claims.isInOpening(name), 0.5, "the card speaks of it first"],
      [column === last, 0.15, "it comes last, as a text's label often does"],
      // Of rater1 to rater3, none is the answer.
      [own.filter((other) => seriesOf(other) && seriesOf(other) === seriesOf(name)).length > 1, -1, ""],
    ];
  }

  /** A path also says who, where and which take, and mostly does so by a number. */
  function ofPath(column: Column): Sign[] {
    const { name, origin, top, distinct } = column;
    const stem = stemOf(column);
    const isClassNumber =
      stem !== undefined && (CLASS_STEM.test(stem) || titleWords.some((word) => word.startsWith(stem)));
    const isCode = top.every(({ value }) => /\d/.test(value) && /\p{L}/u.test(value));
    const isTake =
      MADE_UP.test(name) &&
      !areWords(column) &&
      column === table.columns.findLast((each) => each.origin === "file-name");
    return [
      [origin === "folder-name", /^(label|folder)$/.test(name) ? 3 : 2.5, "the files are sorted into folders by it"],
      [origin !== "folder-name", areWords(column) ? 1.5 : isTake ? 0.3 : 0.8, "the files are named by it"],
      [isCode && MADE_UP.test(name) && !(isClassNumber && (stem.length > 1 || stem === "c")), -1.5, ""],
      [distinct === 10 && titleWords.includes("digit") && (column.type === "integer" || stem === "d"), 4, ""],
      ...(MADE_UP.test(name) ? [] : ofName(column)),
    ];
  }

  return (column: Column): Sign[] => {
    const { top } = column;
    const signs: Sign[] = [
      ...(column.origin ? ofPath(column) : ofName(column)),
      [
        top.filter(({ value }) => isVerdictWord(value)).length >= top.length / 2,
        // That "sentiment" holds "positive" is no news.
        !column.origin && JUDGEMENT.test(spoken(column.name)) ? 0.7 : 2.5,
        "its values are those of a label",
      ],
      [
        !column.origin && top.some(({ value }) => /^\p{L}{4,}$/u.test(value) && title.includes(value.toLowerCase())),
        2,
        "the dataset is named after a class",
      ],
      [
        claims.countsClasses(column),
        column.origin || column.distinct > 12 ? 1.5 : 0.5,
        "the card counts as many classes",
      ],
      [areWords(column) && claims.listsValues(column), 0.7, "the card lists its classes"],
    ];
    return signs.filter(([holds]) => holds);
  };
}

/** The flags, or the ratings on one scale, that stand side by side with a label. None if it is the one answer. */
function setAround(label: Column, open: Column[], { columns, rows }: Table): Column[] {
  const isFlag = label.distinct === 2 && label.type !== "text";
  const range = Number(label.max) - Number(label.min);
  const isAlike = (column: Column) =>
    open.includes(column) &&
    !column.origin &&
    // Numbered columns are raters, or features.
    !/\d$/.test(column.name) &&
    column.missing === label.missing &&
    (isFlag
      ? column.distinct === 2 && column.type === label.type
      : column.type === "number" &&
        (["min", "max"] as const).every((end) => Math.abs(Number(column[end]) - Number(label[end])) <= range / 4));
  if (!isAlike(label) || /\b(labels?|class|target)\b/.test(spoken(label.name))) return [];
  const at = columns.indexOf(label);
  const start = columns.findLastIndex((column, place) => place < at && !isAlike(column)) + 1;
  const end = columns.findIndex((column, place) => place > at && !isAlike(column));
  const set = columns.slice(start, end < 0 ? undefined : end);
  const common = set.filter(({ top }) => !isFlag || (top[1]?.count ?? 0) >= LEAST_FLAGGED * rows);
  return set.length >= LEAST_IN_SET[isFlag ? "flags" : "ratings"] && common.length > 1 ? common : [];
}

/** Undefined if no column could be predicted from the `inputs`. */
export function labelOf(
  dataset: Dataset,
  claims: Claims,
  table: Table,
  inputs: Column[],
  steering: Steering,
): Label | undefined {
  const { targets, drop = [], keep = [] } = steering;
  const others = table.columns.filter((column) => !inputs.includes(column) && !column.annotates && column.distinct > 1);
  if (targets) {
    const label = others.find(({ name }) => name === targets[0]);
    const isNamed = label !== undefined && holdsClasses(label, table.rows);
    return label && { label, companions: [], isNamed, certainty: 1, reason: "it was asked for" };
  }
  const isGrade = ({ name, type }: Column) =>
    type === "number" || (type === "integer" && (GRADE.test(spoken(name)) || ANSWER.test(spoken(name))));
  // A few files in another folder are no class, and very many numbers in the names count things.
  const isStray = (column: Column) =>
    column.origin !== undefined &&
    ((column.top[0]?.count ?? 0) > MOST_IN_ONE_CLASS * (table.rows - column.missing) ||
      (column.origin === "file-name" &&
        column.distinct > MOST_NUMBERED &&
        !areWords(column) &&
        !claims.countsClasses(column)));
  // A file of lines that each carry a code was not sorted into its folder by class.
  const areCoded =
    !inputs.some(({ type }) => isMediaKind(type)) &&
    others.some(({ name, distinct }) => NAMELESS.test(name) && LEAST_ROWS_PER_CLASS * distinct <= table.rows);
  const open = others.filter(
    (column) =>
      !(areCoded && column.origin) &&
      ![...drop, ...keep].includes(column.name) &&
      (holdsClasses(column, table.rows) || isGrade(column)) &&
      !isBookkeeping(column) &&
      !isPackaging(column) &&
      !isStray(column),
  );
  const signsFor = signsOf(dataset, claims, table, open);
  const weighed = open.map((label) => {
    const signs = signsFor(label);
    // The file that a row came in is more often its source or its language than its class.
    const trust = label.origin === "partition" && !label.top.some(({ value }) => isVerdictWord(value)) ? 0.5 : 1;
    const said = trust * signs.reduce((total, [, weight]) => total + weight, 0);
    // A column that most rows lack, or that is nearly always the same, is a remark on a few of them.
    const varying = 1 - ((label.top[0]?.count ?? 0) + label.missing) / table.rows;
    const weight =
      (said + (label.origin ? 0 : holdsClasses(label, table.rows) ? 0.2 : 0.1)) *
      Math.min(1, 2 - (2 * label.missing) / table.rows, 20 * varying);
    return { label, weight: weight + Math.min(varying, 0.5) / 10, said, reason: signs[0]?.[2] };
  });
  const [best] = weighed.sort((a, b) => b.weight - a.weight);
  if (!best) return undefined;
  const worded = areWords(best.label) ? undefined : open.find((each) => areTwins(each, best.label) && areWords(each));
  const [first, ...companions] = setAround(best.label, others, table);
  return {
    label: first ?? worded ?? best.label,
    companions,
    // Any table has a column that shares a word with its title.
    isNamed: best.said - (claims.isInTitle(best.label.name) && !best.label.origin ? IN_TITLE : 0) >= 1,
    certainty: Math.min(1, 0.35 + Math.max(best.said, first ? 2 : 0) / 5),
    reason: first ? "they are a set of labels on one scale" : best.reason || "it is all that is known of the examples",
  };
}

/** Whether the label's numbers are amounts or grades, and not the codes of classes. */
export function isOrdered({ name, type, distinct, min, max }: Column): boolean {
  if (type !== "integer" && type !== "number") return false;
  const areCodes = Number(max) - Number(min) < 2 * distinct && (type === "integer" || distinct <= 5);
  return !areCodes || GRADE.test(spoken(name)) || /\bage\b/.test(spoken(name));
}
