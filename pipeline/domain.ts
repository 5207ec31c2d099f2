// A dataset's field, from the words of its card. scripts/roles/domains.py lists the words that speak for each.
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { columnLines } from "../intake/card/lines.ts";
import { storyOf } from "../intake/card/story.ts";
import { wordsOf } from "../intake/names.ts";
import type { Dataset } from "../intake/types.ts";
import { readJsonSync } from "../runtime/files.ts";

/** The points for a word. Columns count least, since a study of anything records people's income and schooling. */
const POINTS = { title: 4, story: 2, columns: 1 };
const LEAST_POINTS = 3;
/** How many times the points of the next domain the first must have. */
const LEAST_LEAD = 1.25;

const wordListSchema = z.object({ format: z.literal(1), domains: z.record(z.string(), z.string()) });
let domainByWord: Map<string, string> | undefined;

function readWords(): Map<string, string> {
  const { domains } = readJsonSync(fileURLToPath(new URL("domains.json", import.meta.url)), wordListSchema);
  return new Map(Object.entries(domains).flatMap(([domain, words]) => words.split(" ").map((word) => [word, domain])));
}

/** Undefined where no domain has enough words, or two have about as many. */
export function domainOf({ name, card, tables }: Pick<Dataset, "name" | "card" | "tables">): string | undefined {
  domainByWord ??= readWords();
  const names = tables.flatMap(({ columns }) => columns.map((column) => column.name));
  const texts = [
    [POINTS.title, `${name} ${card?.title ?? ""}`],
    [POINTS.story, storyOf(card)],
    [POINTS.columns, [...names, ...columnLines(card?.text ?? "", names).values()].join(" ")],
  ] as const;
  const totals = new Map<string, number>();
  for (const [points, text] of texts) {
    for (const word of new Set(wordsOf(text))) {
      const domain = domainByWord.get(word) ?? domainByWord.get(word.replace(/s$/, ""));
      if (domain) totals.set(domain, (totals.get(domain) ?? 0) + points);
    }
  }
  const [first, second] = [...totals].sort(([, a], [, b]) => b - a);
  return first && first[1] >= Math.max(LEAST_POINTS, LEAST_LEAD * (second?.[1] ?? 0)) ? first[0] : undefined;
}
