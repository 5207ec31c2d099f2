// What a repository says of its data that can be checked against a table: its size, its classes, its files and its name.

import { basename } from "node:path";
import { singularsOf, wordsOf } from "../../../intake/names.ts";
import type { Column, Dataset, Table } from "../../../intake/types.ts";

const NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const CLASS_COUNT = new RegExp(
  `\\b(\\d+|${NUMBERS.join("|")}) (?:[\\w-]+ ){0,2}(?:class(?:es)?|categories|types|labels|emotions|species|genres|intents|topics)\\b`,
  "gi",
);
const SIZE = /(?<![\w./=-])(\d{1,3}(?:[,.]\d{3})+|\d{3,})(?![\w/-]|\.\d)/g;
/** A few rows are often lost, or added, after the card was written. */
const SIZE_SLACK = 0.002;
/** So many classes may have one more for all the rest. */
const MANY_CLASSES = 20;
const OPENING_LENGTH = 600;
const STEM_LENGTH = 6;
/** Words of a dataset's name that say nothing of its question. */
const PLAIN =
  /^(data(set)?|corpus|text|image|audio|type|name|language|news|review|tweet|comment|analysis|classification)s?$/;

export type Claims = ReturnType<typeof claimsOf>;

export function claimsOf({ name, card }: Dataset) {
  const text = card?.text ?? "";
  const titleWords = wordsOf(`${name} ${card?.title ?? ""}`)
    .filter((word) => !PLAIN.test(word))
    .flatMap(singularsOf);
  const words = new Set(wordsOf(text));
  const opening = wordsOf(text.slice(0, OPENING_LENGTH));
  const classCounts = [...text.matchAll(CLASS_COUNT)].map(
    ([, count = ""]) => Number(count) || NUMBERS.indexOf(count.toLowerCase()),
  );
  const sizes = (text.match(SIZE) ?? []).map((size) => Number(size.replace(/\D/g, "")));
  const isAmong = (others: string[], phrase: string) =>
    wordsOf(phrase).some(
      (word) =>
        word.length > 2 &&
        !PLAIN.test(word) &&
        others.some((other) => other.slice(0, STEM_LENGTH) === word.slice(0, STEM_LENGTH)),
    );
  return {
    titleWords,
    isInTitle: (phrase: string) => isAmong(titleWords, phrase),
    isInOpening: (phrase: string) => isAmong(opening, phrase),
    listsValues: ({ top }: Column) => top.every(({ value }) => wordsOf(value).every((word) => words.has(word))),
    countsClasses: ({ distinct }: Column) =>
      classCounts.includes(distinct) || (distinct > MANY_CLASSES && classCounts.includes(distinct - 1)),
    statesSize: (rows: number) => sizes.some((size) => Math.abs(size - rows) <= SIZE_SLACK * rows),
    namesFile: ({ sources }: Table) =>
      sources
        .map((path) => basename(path.replace(/#.*/, "")))
        .some((file) => /\.\w+$/.test(file) && text.includes(file)),
    /** Whether a table has the dataset's own name, which comes first in its title. */
    isNamesake: (table: Table) => wordsOf(table.name)[0] === titleWords[0] && table.sources.length === 1,
  };
}
