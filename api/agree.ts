import { gatherSets } from "../arena/agreement/sources.ts";
import { type Agreement, studyAgreement } from "../arena/agreement/study.ts";
import { resultsAt } from "./rate.ts";

export type { Agreement };

export interface AgreeOptions {
  /** The sizes of the top groups whose overlap is given. Default: 3 and 5. */
  top?: readonly number[];
}

/** Compares sets of ratings: those in one table, or in several files and arena folders. */
export async function agree(ratings: string | readonly string[], options: AgreeOptions = {}): Promise<Agreement> {
  const sources = [ratings].flat().map((name) => ({ name, path: resultsAt(name) }));
  const { sets, warnings } = await gatherSets(sources);
  const agreement = studyAgreement(sets, options.top);
  return { ...agreement, warnings: [...warnings, ...agreement.warnings] };
}
