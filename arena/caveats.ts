import { separateGroups, tiers } from "./connection.ts";
import { LEAST_DATASETS } from "./intervals.ts";
import { type Matrix, sum } from "./matrix.ts";
import type { Rating } from "./report.ts";

/** What is known of a field of contestants before any fit. Arrays are in the order of `names`. */
export interface Field {
  names: string[];
  wins: Matrix;
  /** Zero if the results do not say which battles share a dataset. */
  datasets: number;
  datasetCounts: number[];
}

/** Why no rating can have an interval, if that is so. */
export function whyNoIntervals({ wins, datasets }: Field): string | null {
  if (wins.size === 0) return "No two contestants have a result on the same task.";
  if (datasets === 0) {
    return "The battles have no task or dataset column, and treating them as independent would give intervals that are too narrow.";
  }
  if (datasets < LEAST_DATASETS) {
    return `Intervals need results from at least ${LEAST_DATASETS} datasets, and these come from ${datasets}.`;
  }
  return separateGroups(wins).length > 1 ? "The results do not connect all the contestants." : null;
}

export function whySomeLackIntervals({ names, datasetCounts }: Field): string | null {
  const few = names.filter((_, index) => (datasetCounts[index] ?? 0) < LEAST_DATASETS);
  return few.length === 0
    ? null
    : `No interval for ${few.join(", ")}: results from fewer than ${LEAST_DATASETS} datasets.`;
}

export function flagsOf({ names, wins }: Field): Rating["flags"][] {
  const disconnected = separateGroups(wins).length > 1;
  return names.map((_, a) => {
    const flags: Rating["flags"] = [];
    if (sum(names.map((_, b) => wins.get(b, a))) === 0) flags.push("never-loses");
    if (sum(names.map((_, b) => wins.get(a, b))) === 0) flags.push("never-wins");
    return disconnected ? [...flags, "disconnected"] : flags;
  });
}

/** Explains a fit that needed an imaginary tie. */
export function fitWarnings({ names, wins }: Field): string[] {
  const listed = (groups: number[][]) => groups.map((group) => `(${group.map((a) => names[a]).join(", ")})`).join(" ");
  const [groups, levels] = [separateGroups(wins), tiers(wins)];
  const warnings: string[] = [];
  if (groups.length > 1) {
    warnings.push(`These groups never met, so ratings compare only within a group: ${listed(groups)}.`);
  }
  if (levels.length > groups.length) {
    warnings.push(
      `Every battle between these groups went one way: ${listed(levels)}. The gaps between them are kept finite by one imaginary tie for each contestant, and may be much larger.`,
    );
  }
  return warnings;
}
