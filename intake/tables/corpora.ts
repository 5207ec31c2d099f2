// Files with the same columns may be different corpora: one gives each text a feeling, and the next a topic.

import { dirname } from "node:path";
import type { Database } from "../../runtime/sql.ts";
import { isSplitWord, stemOf, wordsOf } from "../names.ts";
import { textRows } from "../staging.ts";
import { someHoldTexts } from "../texts/prose.ts";
import { indexIn, type Part, shapeKeyOf } from "./draft.ts";
import { markVersions } from "./versions.ts";

const LABEL = /^(labels?|class|target|intent|category|sentiment|emotion|topic)$/i;
const MOST_PARTS = 100;
/** Each pair of corpora is compared. */
const MOST_VERSIONS = 12;
const MOST_CLASSES = 200;
const LEAST_ROWS_PER_CLASS = 4;
/** Of the classes that either of two corpora has. A small one may lack a rare class. */
const LEAST_SHARED = 0.7;

/** The same for a corpus's sides and shards. */
function corpusOf({ file }: Part): string {
  const folders = dirname(file)
    .split("/")
    .filter((folder) => !isSplitWord(folder));
  return [...folders, ...wordsOf(stemOf(file).replace(/\d+/g, " ")).filter((word) => !isSplitWord(word))].join("/");
}

/** Each corpus's values of a column, if those are classes in all of them. */
async function classesIn(database: Database, corpora: Part[][], name: string): Promise<Set<string>[] | undefined> {
  const found: Set<string>[] = [];
  for (const parts of corpora) {
    const cells = parts.map((part) => `SELECT lower(trim(c${indexIn(part, name)})) AS cell FROM ${part.table}`);
    const query = `SELECT DISTINCT cell FROM (${cells.join(" UNION ALL ")}) WHERE cell <> '' LIMIT ${MOST_CLASSES + 1}`;
    const classes = (await textRows(database, query)).flat();
    const most = Math.min(MOST_CLASSES, Math.max(...parts.map(({ rows }) => rows)) / LEAST_ROWS_PER_CLASS);
    if (classes.length < 2 || classes.length > most) return undefined;
    found.push(new Set(classes));
  }
  return found;
}

/** A number for each corpus, which two share if their classes agree. */
async function numberQuestions(database: Database, corpora: Part[][], names: string[]): Promise<number[]> {
  const labels: Set<string>[][] = [];
  for (const name of names) {
    const classes = await classesIn(database, corpora, name);
    if (classes) labels.push(classes);
  }
  const agree = (one: number, other: number) =>
    labels.some((classes) => {
      const [own, theirs] = [classes[one], classes[other]] as [Set<string>, Set<string>];
      return own.intersection(theirs).size >= LEAST_SHARED * own.union(theirs).size;
    });
  return corpora.map((_, one) => corpora.findIndex((_, other) => agree(one, other)));
}

/** Gives a family of their own to the corpora that have other classes or repeat another's examples, so that they are not stacked. */
export async function separateCorpora(database: Database, all: Part[]): Promise<void> {
  for (const alike of Map.groupBy(all, shapeKeyOf).values()) {
    const corpora = [...Map.groupBy(alike, corpusOf).values()];
    if (corpora.length < 2 || alike.length > MOST_PARTS) continue;
    const names = alike[0]?.columns.map(({ name }) => name) ?? [];
    const named = names.filter((name) => LABEL.test(name)).slice(0, 1);
    const areSplit = corpora.every(({ length }) => length > 1);
    const areTexts = await someHoldTexts(database, alike);
    if (!areTexts && !(areSplit && named.length > 0)) continue;
    // Among several columns that are named otherwise, one may well differ by file, as stars do in good.csv and bad.csv.
    const labels = named.length > 0 || names.length > 2 ? named : names;
    const questions = await numberQuestions(database, corpora, labels);
    const versions = areTexts && corpora.length <= MOST_VERSIONS ? await markVersions(database, corpora) : [];
    const families = corpora.map((_, at) => `${questions[at]} ${versions[at]}`);
    if (new Set(families).size < 2) continue;
    for (const [at, parts] of corpora.entries())
      for (const part of parts) part.family = `${families[at]} ${part.family}`;
  }
}
