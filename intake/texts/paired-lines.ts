// Reads the texts whose labels are on the same lines of another file: train_text.txt beside train_labels.txt.

import { isUtf8 } from "node:buffer";
import { dirname } from "node:path";
import { firstBytes, firstLines, isBinary, openText, textLines } from "../delimited/text.ts";
import { extensionOf, isSplitWord, wordsOf } from "../names.ts";
import { type DataFile, type ReadContext, START_BYTES } from "../readers/reader.ts";
import type { Draft } from "../tables/draft.ts";
import { listed } from "../wording.ts";
import { type ByLine, stageTexts } from "./draft.ts";
import { isProse } from "./prose.ts";

const TEXTS = /^(texts?|sentences?|sents|tweets|x|data|inputs?)$/;
const LABELS = /^(labels?|y|targets?)$/;
const TABLES = /\.(csv|tsv|jsonl?)$/i;
const LISTS = /^(|txt|text|in|labels?|lab|cat|train|test|dev)$/;
const LEAST_LINES = 20;
const MOST_FOLDERS = 100;
const MOST_FILES = 12;

interface Pair {
  texts: DataFile;
  labels: DataFile;
  /** Of the path, without the one that gives a file's role. */
  words: string[];
}

function wordsWithout({ name }: DataFile, role: RegExp): string[] | undefined {
  const words = wordsOf(name.replace(/\.txt$/i, ""));
  const at = words.findLastIndex((word) => role.test(word));
  return at < 0 || TABLES.test(name) ? undefined : words.toSpliced(at, 1);
}

async function* linesOf({ name, path }: DataFile, { options }: ReadContext): AsyncGenerator<string> {
  for await (const { text } of textLines(await openText(path, name, options.encoding))) yield text.trim();
}

async function lastFilledLine(file: DataFile, context: ReadContext): Promise<number> {
  let [count, last] = [0, 0];
  for await (const line of linesOf(file, context)) {
    count++;
    if (line !== "") last = count;
  }
  return last;
}

async function areInStep({ texts, labels }: Pair, context: ReadContext): Promise<boolean> {
  const starts = await Promise.all([texts, labels].map(({ path }) => firstBytes(path, START_BYTES)));
  const [sentences = [], answers = []] = starts.map((start) => (isBinary(start) ? [] : firstLines(start)));
  const areLabels = answers.length >= LEAST_LINES && answers.every((line) => !/\s/.test(line.trim()));
  if (!areLabels || !isProse(sentences)) return false;
  return (await lastFilledLine(texts, context)) === (await lastFilledLine(labels, context));
}

async function draftOf(name: string, pairs: Pair[], context: ReadContext): Promise<Draft> {
  const splitOf = ({ words }: Pair) => words.find(isSplitWord) ?? "";
  async function* rows() {
    for (const pair of pairs) {
      const labels = linesOf(pair.labels, context);
      for await (const text of linesOf(pair.texts, context)) {
        const label: string = (await labels.next()).value ?? "";
        if (text !== "" || label !== "") yield [text, label, splitOf(pair)];
      }
      await labels.return(undefined);
    }
  }
  const names = (role: "texts" | "labels") => pairs.map((pair) => pair[role].name);
  return {
    ...(await stageTexts(rows(), pairs.map(splitOf), {}, context)),
    name: name || "texts",
    sources: [...names("texts"), ...names("labels")],
    notes: [`Made one row for each line of ${listed(names("texts"))}, labelled by that of ${listed(names("labels"))}.`],
  };
}

/** Whatever they are called: the one file of sentences and the first of classes that have as many lines, in one folder. */
async function pairsByLength(files: DataFile[], context: ReadContext): Promise<Pair[]> {
  const found: { file: DataFile; role: "texts" | "labels"; words: number }[] = [];
  for (const file of files) {
    const start = await firstBytes(file.path, START_BYTES);
    const lines = isBinary(start) || !isUtf8(start.subarray(0, start.lastIndexOf("\n"))) ? [] : firstLines(start);
    if (lines.length < LEAST_LINES || lines.some((line) => line.includes("\t"))) continue;
    const words = new Set(lines.flatMap(wordsOf)).size;
    if (isProse(lines)) found.push({ file, role: "texts", words });
    else if (words > 1 && new Set(lines).size <= lines.length / 5) found.push({ file, role: "labels", words });
  }
  const { texts = [], labels = [] } = Object.groupBy(found, ({ role }) => role);
  const pairs: Pair[] = [];
  // A file of tags for each word has fewer different words than the sentences have.
  for (const { file } of texts.sort((a, b) => b.words - a.words)) {
    for (const { file: other } of labels) {
      const pair = { texts: file, labels: other, words: wordsOf(other.name.replace(/\.txt$/i, "")) };
      const isTaken = pairs.some((each) => each.texts === file || each.labels === other);
      if (!isTaken && (await areInStep(pair, context))) pairs.push(pair);
    }
  }
  return pairs;
}

/** Gives a table for each set of such pairs whose paths differ only by their split, and the files that it took. */
export async function readPairedLines(all: DataFile[], context: ReadContext): Promise<ByLine> {
  const labelFiles = Map.groupBy(all, (file) => wordsWithout(file, LABELS)?.join());
  const pairs: Pair[] = [];
  for (const texts of all) {
    const words = wordsWithout(texts, TEXTS);
    const [labels] = (words && labelFiles.get(words.join())) ?? [];
    if (words && labels && (await areInStep({ texts, labels, words }, context))) pairs.push({ texts, labels, words });
  }
  const paired = new Set(pairs.flatMap(({ texts, labels }) => [texts, labels]));
  const rest = all.filter((file) => !paired.has(file) && LISTS.test(extensionOf(file.name)));
  const folders = [...Map.groupBy(rest, ({ name }) => dirname(name)).values()];
  for (const files of folders.length <= MOST_FOLDERS ? folders : [])
    if (files.length > 1 && files.length <= MOST_FILES) pairs.push(...(await pairsByLength(files, context)));
  const drafts: Draft[] = [];
  for (const [name, set] of Map.groupBy(pairs, ({ words }) => words.filter((word) => !isSplitWord(word)).join("_")))
    drafts.push(await draftOf(name, set, context));
  return { drafts, files: pairs.flatMap(({ texts, labels }) => [texts, labels]) };
}
