/** BM25's usual constants. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

/** Indexes texts once, and then gives each one's BM25 score for a query, scaled so that the best is 1. */
export function indexTexts(texts: readonly string[]): (query: string) => number[] {
  const documents = texts.map(wordsOf).map((words) => ({ length: words.length, counts: countWords(words) }));
  const meanLength = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;
  const holders = countWords(documents.flatMap(({ counts }) => [...counts.keys()]));
  const rarity = (held = 0) => Math.log(1 + (documents.length - held + 0.5) / (held + 0.5));

  return (query) => {
    const words = [...new Set(wordsOf(query))].filter((word) => holders.has(word));
    const scores = documents.map(({ length, counts }) => {
      const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / meanLength);
      return words.reduce((sum, word) => {
        const count = counts.get(word) ?? 0;
        return count === 0 ? sum : sum + (rarity(holders.get(word)) * count) / (count + damping);
      }, 0);
    });
    const best = scores.reduce((most, score) => Math.max(most, score), 0);
    return scores.map((score) => (best > 0 ? score / best : 0));
  };
}

function wordsOf(text: string): string[] {
  return (text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? []).map((word) => word.replace(/s$/, ""));
}

function countWords(words: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}
