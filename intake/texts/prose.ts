// Tells running text from other files, and reads the old corpora that were saved before UTF-8 was usual.

import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import type { Database } from "../../runtime/sql.ts";
import { mean } from "../../runtime/statistics.ts";
import { readsSince } from "../options.ts";
import type { DataFile, ReadContext } from "../readers/reader.ts";
import { textRows } from "../staging.ts";
import type { Part } from "../tables/draft.ts";
import { wordCount } from "../word-count.ts";

export const WESTERN_ENCODING = "windows-1252";
const LEAST_WORDS = 4;
const LEAST_LETTER_SHARE = 0.6;
/** Text in another alphabet has far more bytes outside ASCII than this, and Polish or Turkish text somewhat more. */
const MOST_ACCENTED_SHARE = 0.01;
const FEW_ACCENTED = 8;
const PARTS_TRIED = 10;
const ROWS_TRIED = 50;

/** Whether some lines are mostly words. */
export function isProse(lines: string[]): boolean {
  const text = lines.join("").replace(/\s/g, "");
  const letters = text.replace(/[^\p{L}\p{M}]/gu, "").length;
  return mean(lines.map(wordCount)) >= LEAST_WORDS && letters >= LEAST_LETTER_SHARE * text.length;
}

/** A list of tokens as a sentence. */
const spelledOut = (cell: string) => (/^\[["']/.test(cell) ? cell.slice(2, -2).replace(/["'], ?["']/g, " ") : cell);

/** Whether the first rows of any of the first few parts have a column of sentences, and few others. */
export async function someHoldTexts(database: Database, parts: Part[]): Promise<boolean> {
  for (const { table, columns } of parts.slice(0, PARTS_TRIED)) {
    const rows = await textRows(database, `FROM ${table} LIMIT ${ROWS_TRIED}`);
    const texts = columns.map(({ index }) => rows.map((row) => spelledOut(row[index] ?? "")));
    const isSentences = (cells: string[]) => isProse(cells) && mean(cells.map(wordCount)) >= columns.length;
    if (rows.length === ROWS_TRIED && texts.some(isSentences)) return true;
  }
  return false;
}

/** Whether a text is not UTF-8, and is so nearly ASCII that a wrong guess at its few other letters could do no harm. */
export async function isWestern({ path, bytes }: DataFile, { options, limits }: ReadContext): Promise<boolean> {
  if (options.encoding !== undefined || !readsSince(options, 3) || bytes > limits.inMemoryBytes) return false;
  const content = await readFile(path);
  if (isUtf8(content) || content.includes(0)) return false;
  const accented = content.reduce((count, byte) => count + Number(byte > 127), 0);
  return accented <= Math.max(FEW_ACCENTED, MOST_ACCENTED_SHARE * content.length);
}
