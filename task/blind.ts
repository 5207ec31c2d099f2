import { targetReader } from "./grading/cells.ts";
import { commonestOfEach } from "./metrics/constants.ts";
import { findMetric } from "./metrics/index.ts";
import type { Scoring } from "./schema.ts";

/** The label-blind guess: the one submission row that would score best if given for every training row. */
export function constantPrediction(scoring: Scoring, trainingTargets: string[][]): string[] {
  const read = targetReader(scoring, ".");
  const labelled = trainingTargets
    .map((row) => row.map(read))
    .filter((row) => row.every((value) => typeof value === "string"));
  const constant = findMetric(scoring.metric)?.constant ?? commonestOfEach;
  return constant(scoring, labelled);
}
