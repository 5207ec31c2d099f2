// Counts words in any script. Some put no spaces between words, so there the letters are counted instead.

import { literal } from "../runtime/sql.ts";

const UNSPACED = [
  { scripts: ["Han", "Hiragana", "Katakana"], lettersPerWord: 2 },
  { scripts: ["Thai", "Lao", "Khmer", "Myanmar", "Tibetan"], lettersPerWord: 4 },
].map(({ scripts, lettersPerWord }) => ({
  letter: new RegExp(`[${scripts.map((script) => `\\p{Script=${script}}`).join("")}]`, "gu"),
  othersInSql: literal(`[^${scripts.map((script) => `\\p{${script}}`).join("")}]+`),
  lettersPerWord,
}));

export function wordCount(text: string): number {
  const unspaced = UNSPACED.map(({ letter, lettersPerWord }) => (text.match(letter)?.length ?? 0) / lettersPerWord);
  return Math.max(text.trim().split(/\s+/).length, ...unspaced.map(Math.floor));
}

/** The same in SQL, where every space counts. */
export function wordCountSql(text: string): string {
  const spaced = `strlen(${text}) - strlen(replace(${text}, ' ', '')) + 1`;
  const unspaced = UNSPACED.map(
    ({ othersInSql, lettersPerWord }) =>
      `length(regexp_replace(${text}, ${othersInSql}, '', 'g')) // ${lettersPerWord}`,
  );
  return `(CASE WHEN strlen(${text}) = length(${text}) THEN ${spaced} ELSE greatest(${spaced}, ${unspaced}) END)`;
}
