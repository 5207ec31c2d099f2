import { wordsOf } from "../../../intake/names.ts";

/** A commoner word says little of where a text came from, and costs much. */
const MOST_TEXTS_PER_WORD = 60;

/** For each text, the place of the other with which it shares most of its rare words. */
export function nearestTexts(texts: string[]): (number | null)[] {
  const words = texts.map((text) => [...new Set(wordsOf(text))]);
  const holders = Map.groupBy(
    words.flatMap((held, text) => held.map((word) => ({ word, text }))),
    ({ word }) => word,
  );
  return words.map((held, own) => {
    const shared = new Map<number, number>();
    for (const others of held.map((word) => holders.get(word) ?? [])) {
      if (others.length > MOST_TEXTS_PER_WORD) continue;
      for (const { text } of others) {
        const weight = Math.log(texts.length / others.length) ** 2 / Math.sqrt(words[text]?.length ?? 1);
        // An equal text is a repeat, which the builder keeps on one side.
        if (texts[text] !== texts[own]) shared.set(text, (shared.get(text) ?? 0) + weight);
      }
    }
    return shared.size === 0 ? null : [...shared].reduce((best, other) => (other[1] > best[1] ? other : best))[0];
  });
}
