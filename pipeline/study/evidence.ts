import { columnLines } from "../../intake/card/lines.ts";
import { storyOf } from "../../intake/card/story.ts";
import { isIdName, wordsOf } from "../../intake/names.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { mean, ratio } from "../../runtime/statistics.ts";
import { mentions, targetStatements } from "../builtin/card.ts";
import { isMoment, isNumeric, isRowKey } from "../builtin/columns.ts";

/** What the classifier of roles is shown of a column. It must be trained again after any change here. */
export interface Evidence {
  line?: string;
  words: { name: string[]; line: string[] };
  figures: number[];
}

const MOST_WORDS = 24;
const STEM_LETTERS = 5;
/** The response of a model in a card's example code: `y ~ x` or `y = data["name"]`. */
const RESPONSE = /[(=,]\s*((?:[\w.$]+\()?[\w.$/ ,]+\)?)\s*~|^\s*y\w* *= *\w+(.+)/gm;
/** What follows these words is often what a study set out to explain. */
const AIM =
  /\b(?:predict\w*|forecast\w*|classif\w+|explain\w*|model(?:l?ing)?|(?:effects?|impact|influence)\b[^.]{0,80}? on|(?:determinants|risk|probability|incidence|prevalence|presence|rates?) of|factors (?:for|affecting|associated with|influencing)|(?:response|outcome|dependent|interest)(?: variables?)? (?:is|was|are|were)|whether)\s((?:[^\s.]+\s?){1,6})/gi;
const CALLED_RESPONSE = /\b(response|outcome|dependent|target|endpoint|of interest|class (label|variable))\b/i;
const CALLED_INPUT = /\b(predictors?|covariates?|explanatory|independent|regressors?|baseline|features?)\b/i;
const FOLLOWED_UP = /censor|surviv|follow.?up|hazard|\bSurv\(|time.to.event/i;
export const DURATION = /\b(time|duration|days|weeks|months|spell|survival|follow)/i;
const PLOTTED = /\by(?:lab)? *= *([^,)\n]+)/g;
const PREDICTORS = /~([^,\n]*(?:[+|]\s*\n[^,\n]*)*)/g;

/** Letters and digits apart, so that `wage78` has the word "wage". */
function plainWords(text: string): string[] {
  const spaced = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1 $2");
  return wordsOf(spaced).flatMap((word) => word.replace(/\d+/g, "0").match(/[a-z]+|0/g) ?? []);
}

export function wordsShown(name: string, line = ""): Evidence["words"] {
  return { name: plainWords(name).slice(0, MOST_WORDS), line: plainWords(line).slice(0, MOST_WORDS) };
}

const stemsOf = (words: string[]) =>
  words.filter((word) => word.length > 3).map((word) => word.replace(/s$/, "").slice(0, STEM_LETTERS));

function profileFigures(column: Column, table: Table): (number | boolean)[] {
  const { type, distinct, missing, top, meanLength = 0 } = column;
  const present = Math.max(1, table.rows - missing);
  const [min, max] = isNumeric(column) ? [Number(column.min), Number(column.max)] : [Number.NaN, Number.NaN];
  const [commonest = 0, rarest = 0] = [top[0]?.count, top.at(-1)?.count];
  return [
    type === "integer",
    type === "number",
    type === "text" || type === "boolean",
    isMoment(column),
    distinct <= 1,
    distinct === 2,
    distinct > 2 && distinct <= 10,
    type === "text" && distinct > 20,
    Math.log1p(distinct) / Math.log1p(present),
    distinct >= 0.98 * present,
    isRowKey(column, table),
    isIdName(column.name),
    missing / table.rows,
    commonest / present,
    // A design or a panel has as many rows for each value.
    commonest > 1 && rarest >= 0.98 * commonest,
    commonest > 1 && commonest * distinct <= 1.25 * present,
    min < 0,
    min === 0,
    type === "integer" && min === 1 && max === distinct && distinct > 10,
    min >= 1800 && max <= 2100,
    top[0]?.value === "0" && distinct > 2,
    Math.log1p(Math.max(0, meanLength - 1)),
  ];
}

/** The evidence on each of a table's columns, in their order. */
export function evidenceOf({ name: datasetName, card }: Pick<Dataset, "name" | "card">, table: Table): Evidence[] {
  const text = card?.text ?? "";
  const names = table.columns.map(({ name }) => name);
  const lines = columnLines(text, names);
  const story = storyOf(card);
  const [inTitle, inStory] = [`${datasetName} ${card?.title ?? ""}`, story].map((each) => stemsOf(plainWords(each)));
  const statements = targetStatements(text).join("\n");
  const responses = [...text.matchAll(RESPONSE)].map(([, formula, assigned]) => formula ?? assigned ?? "");
  const predictors = [...text.matchAll(PREDICTORS)].join("\n");
  const plotted = [...text.matchAll(PLOTTED)].map(([, shown]) => shown).join("\n");
  const aims = [...`${card?.title}. ${story}`.matchAll(AIM)].flatMap(([, aim = ""]) => stemsOf(plainWords(aim)));
  const headline = stemsOf(plainWords(card?.title ?? "")).slice(0, 2);
  const isFollowedUp = FOLLOWED_UP.test(text);
  const called = names.filter((name) => CALLED_RESPONSE.test(lines.get(name) ?? ""));
  // R's datasets mostly put the response first.
  const isManualPage = /^.*R Documentation/.test(text.trimStart());
  const content = table.columns.filter((column) => !column.origin && !isRowKey(column, table));

  const worded = names.map((name) => wordsShown(name, lines.get(name)));
  const stems = worded.map(({ name, line }) => [...new Set(stemsOf([...name, ...line]))]);
  const users = Map.groupBy(stems.flat(), (stem) => stem);
  const usualLength = mean(worded.map(({ line }) => line.length));
  const paragraphs = text.split(/\n\s*\n/);
  const mentionCounts = names.map((name) => paragraphs.filter((each) => mentions(each, name)).length);
  const usualMentions = mean(mentionCounts);
  const families = Map.groupBy(worded, ({ name }) => name[0]);
  return table.columns.map((column, at) => {
    const words = worded[at] as Evidence["words"];
    const line = lines.get(column.name);
    // A word that many columns share points at none of them.
    const shared = (said: string[] = [], own = stems[at] ?? []) =>
      Math.max(0, ...own.map((stem) => (said.includes(stem) ? 1 / Math.sqrt(users.get(stem)?.length ?? 1) : 0)));
    const place = content.indexOf(column);
    const figures = [
      ...profileFigures(column, table),
      isManualPage && place === 0,
      isManualPage && place === content.length - 1,
      Math.log(families.get(words.name[0])?.length ?? 1) / 2,
      line?.includes("?") === true,
      shared(inTitle),
      shared(inTitle, stemsOf(words.name)),
      shared(inStory),
      column.name.length > 2 && mentions(story, column.name),
      mentions(statements, column.name),
      ratio(responses.filter((response) => mentions(response, column.name)).length, responses.length),
      mentions(predictors, column.name),
      responses.some((response) => names.some((name) => mentions(response, name))),
      responses.some((response) => mentions(response, column.name)),
      mentions(plotted, column.name),
      column.name.length > 2 && mentions(card?.title ?? "", column.name),
      shared(aims),
      shared(headline),
      shared(stemsOf(plainWords(datasetName))),
      called.includes(column.name) ? 1 / called.length : 0,
      called.length > 0 && !called.includes(column.name),
      CALLED_INPUT.test(line ?? ""),
      isFollowedUp,
      isFollowedUp &&
        isNumeric(column) &&
        column.distinct > 2 &&
        DURATION.test([...words.name, ...words.line].join(" ")),
      line === undefined,
      ratio(lines.size, names.length),
      // A card dwells on what it cares about.
      Math.log((2 + words.line.length) / (2 + usualLength)),
      Math.log((1 + (mentionCounts[at] ?? 0)) / (1 + usualMentions)),
      /^(an? )?(\w+ )?(binary|indicator|dummy)|\bwhether\b|\b1 ?(if|=)/i.test(line ?? ""),
      // These three only rank the outcomes. Standing last, or among few, does not make a column one.
      !isManualPage && place === 0,
      !isManualPage && place === content.length - 1,
      Math.log(names.length) / 4,
    ];
    return { line, words, figures: figures.map(Number) };
  });
}
