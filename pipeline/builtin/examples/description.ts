// A repository's README is mostly about its code, its folders and its results, none of which a contestant has.

import { hasOtherCodes } from "../../../intake/card/codes.ts";
import { storyOf } from "../../../intake/card/story.ts";
import { isMediaKind } from "../../../intake/media/kinds.ts";
import { isSubjectName } from "../../../intake/names.ts";
import type { Column, Dataset } from "../../../intake/types.ts";
import type { Recipe } from "../../../task/recipe.ts";
import { meaningsOf } from "../../study/meanings.ts";
import { plainStory } from "../card.ts";
import { legendOf } from "../label-names.ts";
import type { Body } from "./body.ts";

const MOST_SENTENCES = 4;
const OF_THE_DATA =
  /\b(data ?sets?|data|corpus|corpora|collect\w+|contain\w*|consist\w*|compris\w+|annotat\w+|label\w*|record\w+)\b/i;
const OF_THE_PROJECT =
  /\b(code|scripts?|notebooks?|models?|networks?|CNNs?|classifiers?|algorithms?|pipeline|accuracy|apps?|install\w*|run|steps?|download\w*|cite|citation|papers?|proceedings|conference|workshop|pp|visit|contact|folders?|director(y|ies)|file ?names?|nam(ed|ing)|columns?|formats?|splits?|train(ing)?|test(ing)?|validation|augment\w+|\w*balanced|metadata|unlabell?ed|versions?|both|each (entry|row|record|sample))\b/i;
const SENTENCE_END = /(?<=[.!?])(?<!\b(?:[A-Z]|al|e\.g|i\.e|vs|St|Dr|No)\.)\s+|\n\n/;

/** The card's first sentences that say what the data is. */
function storyOfData({ card, name }: Dataset): string {
  const sentences = storyOf(card)
    .split(SENTENCE_END)
    .filter((sentence) => OF_THE_DATA.test(sentence) && !OF_THE_PROJECT.test(sentence))
    .slice(0, MOST_SENTENCES);
  return sentences.length > 0 ? `The source says this of its own data:\n\n${sentences.join(" ")}` : plainStory(name);
}

/** `asked` is the label as the task has it. */
export async function describeExamples(
  dataset: Dataset,
  body: Body,
  asked: Column,
  key?: Column,
): Promise<Recipe["description"]> {
  const { table, label, inputs } = body;
  const lineOf = (column: Column) => {
    const { line } = meaningsOf(dataset, table).get(column.name) ?? {};
    // What a card says under a name that intake made up is about something else.
    return line && !column.origin && !hasOtherCodes(line, column) ? line : undefined;
  };
  const ofLabel = [lineOf(asked) ?? "What the source labels the example as", await legendOf(label, table, dataset)];
  const columns = [
    ...inputs.map((column) => ({
      name: column.name,
      meaning: isMediaKind(column.type) ? `Path of the ${column.type} file` : (lineOf(column) ?? "The example's text"),
    })),
    { name: asked.name, meaning: ofLabel.filter(Boolean).join(": ") },
  ];
  if (key?.origin) {
    const meaning = isSubjectName(key.name) ? "whom the example is of" : "a part of the source's path";
    columns.push({ name: key.name, meaning });
  }
  return {
    title: `${dataset.card?.title ?? dataset.name}: predict ${asked.name}`,
    story: storyOfData(dataset),
    columns,
  };
}
