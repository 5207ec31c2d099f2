// A repository's README is mostly about its code, its folders and its results, none of which a contestant has.

import { hasOtherCodes } from "../../../intake/card/codes.ts";
import { storyOf } from "../../../intake/card/story.ts";
import { isMediaKind } from "../../../intake/media/kinds.ts";
import { isSubjectName, wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset } from "../../../intake/types.ts";
import type { Recipe } from "../../../task/recipe.ts";
import { meaningsOf } from "../../study/meanings.ts";
import { plainStory } from "../card.ts";
import { legendOf } from "../label-names.ts";
import type { Body } from "./body.ts";
import { legendInCard } from "./legend.ts";

const MOST_SENTENCES = 4;
const OF_THE_DATA =
  /\b(data ?sets?|data|corpus|corpora|collect\w+|contain\w*|consist\w*|compris\w+|annotat\w+|label\w*|record\w+)\b/i;
const OF_THE_PROJECT =
  /\b(you|clone|code|scripts?|notebooks?|models?|networks?|CNNs?|classifiers?|algorithms?|pipeline|accuracy|apps?|install\w*|run|steps?|download\w*|cite|citation|papers?|proceedings|conference|workshop|pp|visit|contact|folders?|director(y|ies)|file ?names?|nam(ed|ing)|columns?|formats?|splits?|train(ing)?|test(ing)?|validation|augment\w+|\w*balanced|metadata|unlabell?ed|versions?|both|each (entry|row|record|sample))\b/i;
const SENTENCE_END = /(?<=[.!?])(?<!\b(?:[A-Z]|al|e\.g|i\.e|vs|St|Dr|No)\.)\s+|\n\n/;

/** The card's first sentences that say what the data is. */
function storyOfData({ card, name }: Dataset): string {
  const sentences = storyOf(card)
    .split(SENTENCE_END)
    .filter((sentence) => /\p{L}{2}.* .* .* .*[.!?)]$/u.test(sentence.trim()) && !/={3}/.test(sentence))
    .filter((sentence) => OF_THE_DATA.test(sentence) && !OF_THE_PROJECT.test(sentence))
    .slice(0, MOST_SENTENCES);
  return sentences.length > 0 ? `The source says this of its own data:\n\n${sentences.join(" ")}` : plainStory(name);
}

/** A README's first heading may be an address or a step, which has nothing of the repository's name. */
function titleOf({ card, name }: Dataset): string {
  const title = card?.title?.replace(/:\w+: ?/g, "") ?? "";
  const isOwn = wordsOf(title).some((word) => word.length > 2 && name.includes(word));
  return title && (isOwn || /^\s*#/.test(card?.text ?? "")) ? title : name;
}

/** `asked` is the label as the task has it. */
export async function describeExamples(
  dataset: Dataset,
  body: Body,
  asked: Column,
  key?: Pick<Column, "name" | "origin"> & { meaning?: string },
): Promise<Recipe["description"]> {
  const { table, label, companions, inputs } = body;
  const lineOf = (column: Column) => {
    const { line } = meaningsOf(dataset, table).get(column.name) ?? {};
    // What a card says under a name that intake made up is about something else.
    // A line that opens with a quote or a number is an example or a count.
    return line && /^[`*]*\p{L}/u.test(line) && !column.origin && !hasOtherCodes(line, column) ? line : undefined;
  };
  const legend = (await legendOf(label, table, dataset)) ?? legendInCard(dataset.card?.text ?? "", label, table);
  const usual = companions.length > 0 ? "One of the source's labels" : "What the source labels the example as";
  const line = lineOf(asked);
  const ofLabel = [line ?? usual, /\d/.test(line ?? "") ? undefined : legend];
  const columns = [
    ...inputs.map((column) => ({
      name: column.name,
      meaning: isMediaKind(column.type) ? `Path of the ${column.type} file` : (lineOf(column) ?? "The example's text"),
    })),
    { name: asked.name, meaning: ofLabel.filter(Boolean).join(": ") },
    ...companions.map((column) => ({ name: column.name, meaning: lineOf(column) ?? usual })),
  ];
  if (key?.origin || key?.meaning) {
    const meaning = key.meaning ?? (isSubjectName(key.name) ? "whom the example is of" : "a part of the source's path");
    columns.push({ name: key.name, meaning });
  }
  return {
    title: `${titleOf(dataset)}: predict ${companions.length > 0 ? "its labels" : asked.name}`,
    story: storyOfData(dataset),
    columns,
  };
}
