// Texts of one line each, with the label and a space in front: "1 a fine film", or fastText's "__label__good a fine film".
// The label may also come last: "a fine film 1", or "a fine film@good".

import { inputError } from "../../runtime/errors.ts";
import { firstLines, openText, textLines } from "../delimited/text.ts";
import { extensionOf, isSplitWord, wordsOf } from "../names.ts";
import { isProse } from "../texts/prose.ts";
import { quoted } from "../wording.ts";
import type { Reader } from "./reader.ts";

const LINE = /^\s*((?:__label__\S+[ \t]+,?\s*)+|\S+(?: +|$))(.*)$/;
const LABEL_LAST = /^(.*?) *[ @#|]([-+]?\d+|\p{L}+)\s*$/u;
const MARK = "__label__";
const LEAST_LINES = 12;
/** The first words of sentences are of more kinds than this, or else they look like no code. */
const MOST_PLAIN_LABELS = 6;
const CODE = /^([-+]?\d+(\.\d+)?|\p{Lu}{2,}|[\p{L}\d]+([:_][\p{L}\d]+)+)$/u;

type Cut = (line: string) => [front: string | undefined, text: string];

const CUTS: Cut[] = [
  (line) => {
    const [, front, text = ""] = LINE.exec(line) ?? [];
    return [front, text];
  },
  (line) => {
    const [, text = "", back] = LABEL_LAST.exec(line) ?? [];
    return [back, text];
  },
];

function partsLabels(cut: Cut, lines: string[]): boolean {
  const texts = lines.map((line) => cut(line)[1]);
  const labels = [...new Set(lines.map((line) => cut(line)[0]?.trim() ?? ""))];
  const areCodes = labels.length <= lines.length / 3 && labels.every((label) => CODE.test(label));
  const areWords =
    labels.length > 1 && labels.length <= MOST_PLAIN_LABELS && labels.every((label) => /^\p{Ll}+$/u.test(label));
  // The rows of a table with spaces between its cells all have one length.
  const lengths = new Set(texts.map((text) => text.split(/\s+/).length));
  // A table's last cell may follow a padded separator.
  const isCell = cut !== CUTS[0] && texts.filter((text) => /[,;|]$/.test(text)).length > texts.length / 2;
  return (areCodes || areWords) && lengths.size > 3 && isProse(texts) && !isCell;
}

function cutOf(extension: string, start: Buffer): Cut | undefined {
  const lines = firstLines(start).filter((line) => line.trim() !== "");
  if (lines.length > 0 && lines.every((line) => line.startsWith(MARK))) return CUTS[0];
  if (/^(csv|tsv|md|rst|log|py|html?|xml)$/.test(extension) || lines.length < LEAST_LINES) return undefined;
  if (lines.filter((line) => line.includes("\t")).length > lines.length / 10) return undefined;
  return CUTS.find((cut) => partsLabels(cut, lines));
}

export const labelledLinesReader: Reader = {
  accepts: (extension, start) => cutOf(extension, start) !== undefined,
  async read({ name, path }, { staging, options }, start) {
    const cut = cutOf(extensionOf(name), start) as Cut;
    const end = cut === CUTS[0] ? "first" : "last";
    const file = await openText(path, name, options.encoding);
    async function* lines() {
      for await (const { number, text: line } of textLines(file)) {
        if (line.trim() === "") continue;
        const [front, text] = cut(line);
        if (front === undefined)
          throw inputError(
            "ragged-row",
            `In ${name}, line ${number} has no label: ${quoted(line)}.`,
            "Mend that line.",
          );
        yield {
          labels: front.split(/,?\s+/).flatMap((label) => label.replace(MARK, "").replace(/^,$/, "") || []),
          text: text.trim(),
        };
      }
    }
    let isMultiple = false;
    for await (const { labels } of lines()) isMultiple ||= labels.length > 1;
    async function* rows() {
      for await (const { labels, text } of lines())
        yield [text, isMultiple ? JSON.stringify(labels) : (labels[0] ?? "")];
    }
    const family = wordsOf(name.replace(/\.txt$/i, "")).filter(
      (word) => !isSplitWord(word) && !/^(\d+|data|set)$/.test(word),
    );
    return [
      {
        ...(await staging.stageRows(rows(), 2)),
        file: name,
        names: ["text", "label"],
        family: family.join(" "),
        notes: [`Took the ${end} word of each line for its label.`],
      },
    ];
  },
};
