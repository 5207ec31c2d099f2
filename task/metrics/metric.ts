import type { Direction, PredictionKind, Scoring } from "../schema.ts";

/** Answers and predictions, aligned: row, then column. */
export interface Comparison {
  scoring: Scoring;
  answers: string[][];
  predictions: string[][];
  queries?: string[];
}

/** Scores the rows, each counted as often as its weight says. A resample is just another set of weights. */
export type Scorer = (weights: Float64Array) => number;

export interface Range {
  min: number;
  max: number;
}

/** Far beyond any real value, and small enough that sums of squares stay finite. */
export const ANY_NUMBER: Range = { min: -1e100, max: 1e100 };
export const NOT_NEGATIVE: Range = { ...ANY_NUMBER, min: 0 };

export interface Metric {
  name: string;
  aliases?: string[];
  /** As it reads in a sentence. */
  label: string;
  direction: Direction;
  perfect: number;
  /** What its targets hold. `labels` are space-separated in one column, or one two-class column for each label. */
  target: "numbers" | "classes" | "two-classes" | "ordered-classes" | "labels" | "relevance" | "text";
  /** What a submission holds for so many targets and classes; undefined if the metric cannot score that shape. */
  prediction(shape: { targets: number; classes: number }): PredictionKind | undefined;
  /** The numbers that a submission may hold. */
  range?: Range;
  /** Set if it takes a cut-off `k`. */
  cutOff?: { default?: number };
  /** For contestants: how the score is worked out. */
  explain(scoring: Scoring): string;
  /** Parses and sorts once, so that each resample costs one pass over the rows. */
  prepare(comparison: Comparison): Scorer;
  /** The submission row that scores best on these targets when it is given for all of them. */
  constant(scoring: Scoring, targets: string[][]): string[];
}

/** The end of an explanation, for a metric that is taken on each target apart. */
export function perTargetNote({ targets }: Scoring): string {
  return targets.length > 1 ? " It is worked out for each target, and the results are averaged." : "";
}
