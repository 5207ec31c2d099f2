import { splitHalfOf } from "../agreement/halves.ts";
import { separationOf } from "../agreement/separation.ts";
import { contestantWarnings } from "./caveats.ts";
import { fitField } from "./field.ts";
import type { Anchor, ModalityTable, RatingReport, RatingTable } from "./report.ts";
import { type Results, resultsOn } from "./rounds.ts";
import { tableOf } from "./table.ts";

export interface RatingOptions {
  /** Pins one contestant's rating, by default at 1000, in place of the mean. */
  anchor?: Anchor;
  /** Picks the splits of the datasets into halves, and nothing else. Default: 0. */
  seed?: number;
}

/** The overall table, one for each modality, and what the results say about the tasks themselves. */
export function rateResults(results: Results, { anchor, seed = 0 }: RatingOptions = {}): RatingReport {
  const field = fitField(results.rounds);
  const overall = tableOf(field, results, anchor);
  const modalities = [...new Set(field.rounds.flatMap(({ modality }) => modality ?? []))].sort();
  return {
    ...overall,
    warnings: [...overall.warnings, ...contestantWarnings(overall.ratings)],
    modalities: modalities.map((modality): ModalityTable => {
      const own = resultsOn(results, (place) => place.modality === modality);
      return { modality, ...(own.rounds.length === results.rounds.length ? overall : rateApart(own, anchor)) };
    }),
    separation: separationOf(field),
    splitHalf: splitHalfOf(field, seed),
    leftOut: [],
    budgetReached: false,
    confined: null,
  };
}

function rateApart(results: Results, anchor: Anchor | undefined): RatingTable {
  const field = fitField(results.rounds);
  if (!anchor || field.indexes.has(anchor.contestant)) return tableOf(field, results, anchor);
  const table = tableOf(field, results);
  const unpinned = `${anchor.contestant} has no rating here to pin, so the mean is 1000.`;
  return { ...table, warnings: [...table.warnings, unpinned] };
}
