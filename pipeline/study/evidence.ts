// What the classifier is shown of a table's words. It must be trained again after any change here.
import { columnLines } from "../../intake/card/lines.ts";
import { storyOf } from "../../intake/card/story.ts";
import { isIdName, wordsOf } from "../../intake/names.ts";
import type { Column, Dataset, Table } from "../../intake/types.ts";
import { mean, ratio } from "../../runtime/statistics.ts";
import { mentions, targetStatements } from "../builtin/card.ts";
import { isMoment, isNumeric } from "../builtin/columns.ts";

export const SHAPES = ["id", "two", "few", "int", "num", "cat", "many", "prose", "date"] as const;

/** A column as a reader would note it down. `values` are its commonest words, if it has few. */
export interface Outline {
  name: string;
  shape: (typeof SHAPES)[number];
  values: string[];
}

export interface Evidence {
  title: string[];
  story: string[];
  columns: { name: string[]; line: string[]; figures: number[] }[];
}

const MOST_WORDS = { name: 8, line: 20, values: 5, title: 16, story: 80 };
const FEW = { numbers: 10, words: 20 };
const SHOWN_VALUES = 3;
const PROSE_WORDS = 4;
const STEM_LETTERS = 5;
/** The response of a model in a card's example code: `y ~ x` or `y = data["name"]`. */
const RESPONSE = /[(=,]\s*((?:[\w.$]+\()?[\w.$/ ,]+\)?)\s*~|^\s*y\w* *= *\w+(.+)/gm;
const PREDICTORS = /~([^,\n]*(?:[+|]\s*\n[^,\n]*)*)/g;
const PLOTTED = /\by(?:lab)? *= *([^,)\n]+)/g;
const FOLLOWED_UP = /censor|surviv|follow.?up|hazard|\bSurv\(|time.to.event/i;

function shapeOf(column: Column, { rows }: Table): Outline["shape"] {
  const { type, distinct, missing, meanLength = 0 } = column;
  if (isMoment(column) || type === "time") return "date";
  if (distinct <= 2) return "two";
  if (distinct <= (isNumeric(column) ? FEW.numbers : FEW.words)) return isNumeric(column) ? "few" : "cat";
  if (type === "number") return "num";
  if (type === "text" && meanLength >= PROSE_WORDS) return "prose";
  return distinct >= 0.98 * (rows - missing) ? "id" : type === "integer" ? "int" : "many";
}

export function outlinesOf(table: Table): Outline[] {
  return table.columns.map((column) => ({
    name: column.name,
    shape: shapeOf(column, table),
    values:
      column.type === "text" && column.distinct <= FEW.words
        ? column.top.slice(0, SHOWN_VALUES).map(({ value }) => value)
        : [],
  }));
}

/** Letters and digits apart, so that `wage78` has the word "wage". */
function plainWords(text: string, most?: number): string[] {
  const spaced = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1 $2");
  return wordsOf(spaced)
    .flatMap((word) => word.replace(/\d\d+/g, "0").match(/[a-z]+|\d/g) ?? [])
    .slice(0, most);
}

const stemsOf = (words: string[]) =>
  words.filter((word) => word.length > 3).map((word) => word.replace(/s$/, "").slice(0, STEM_LETTERS));

/** Also gives the card's line on each column, by its name. */
export function evidenceOf({ name: datasetName, card }: Pick<Dataset, "name" | "card">, outlines: Outline[]) {
  const text = card?.text ?? "";
  const names = outlines.map(({ name }) => name);
  const lines = columnLines(text, names);
  const story = storyOf(card);
  const [inTitle, inStory] = [`${datasetName} ${card?.title ?? ""}`, story].map((each) => stemsOf(plainWords(each)));
  const statements = targetStatements(text).join("\n");
  const responses = [...text.matchAll(RESPONSE)].map(([, formula, assigned]) => formula ?? assigned ?? "");
  const hasResponse = responses.some((response) => names.some((name) => mentions(response, name)));
  const predictors = [...text.matchAll(PREDICTORS)].join("\n");
  const plotted = [...text.matchAll(PLOTTED)].map(([, shown]) => shown).join("\n");
  const isFollowedUp = FOLLOWED_UP.test(text);
  // R's datasets mostly put the response first.
  const isManualPage = /^.*R Documentation/.test(text.trimStart());
  const content = outlines.filter(({ shape }) => shape !== "id");

  const worded = names.map((name) => ({
    name: plainWords(name, MOST_WORDS.name),
    line: plainWords(lines.get(name) ?? "", MOST_WORDS.line),
  }));
  const stems = worded.map(({ name, line }) => [...new Set(stemsOf([...name, ...line]))]);
  const users = Map.groupBy(stems.flat(), (stem) => stem);
  const usualLength = mean(worded.map(({ line }) => line.length));
  const paragraphs = text.split(/\n\s*\n/);
  const mentionCounts = names.map((name) => paragraphs.filter((each) => mentions(each, name)).length);
  const usualMentions = mean(mentionCounts);
  const families = Map.groupBy(worded, ({ name }) => name[0]);
  const columns = outlines.map((outline, at) => {
    const { name, shape, values } = outline;
    const words = worded[at] as (typeof worded)[number];
    // A word that many columns share points at none of them.
    const shared = (said: string[] = [], own = stems[at] ?? []) =>
      Math.max(0, ...own.map((stem) => (said.includes(stem) ? 1 / Math.sqrt(users.get(stem)?.length ?? 1) : 0)));
    const answered = responses.filter((response) => mentions(response, name)).length;
    const figures = [
      ...SHAPES.map((each) => each === shape),
      isIdName(name),
      isManualPage,
      ...[content[0], content.at(-1)].flatMap((end) =>
        [isManualPage, !isManualPage].map((holds) => holds && end === outline),
      ),
      at / names.length,
      Math.log(names.length),
      Math.log(families.get(words.name[0])?.length ?? 1),
      shared(inTitle),
      shared(inTitle, stemsOf(words.name)),
      shared(inStory),
      mentions(statements, name),
      hasResponse,
      answered > 0,
      ratio(answered, responses.length),
      mentions(predictors, name),
      mentions(plotted, name),
      isFollowedUp,
      !lines.has(name),
      ratio(lines.size, names.length),
      // A card dwells on what it cares about.
      Math.log((2 + words.line.length) / (2 + usualLength)),
      Math.log((1 + (mentionCounts[at] ?? 0)) / (1 + usualMentions)),
    ];
    const line = [...words.line, ...plainWords(values.join(" "), MOST_WORDS.values)];
    return { name: words.name, line, figures: figures.map(Number) };
  });
  const title = plainWords(card?.title ?? datasetName, MOST_WORDS.title);
  const evidence: Evidence = { title, story: plainWords(story, MOST_WORDS.story), columns };
  return { evidence, lines };
}
