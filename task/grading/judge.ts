import type { Metric, Scorer } from "../metrics/metric.ts";
import type { Scoring } from "../schema.ts";
import type { AnswerKey } from "./answers.ts";
import type { Refusal } from "./refusal.ts";

export interface ScoringCase {
  /** Aligned to the grader's ids: row, then submission column. It is parsed once, so it must not change afterwards. */
  predictions: string[][];
  /** A resample: row numbers, which may repeat. Every row once, if absent. */
  rows?: number[];
}

export type Grade = { valid: true; score: number } | Refusal;

/**
 * Applies a task's metric to well-formed predictions. It is code, never a model: a built-in metric (`libraryJudge`),
 * the task's metric.py (`customJudge`) or an imported grader.
 */
export type Judge = (cases: ScoringCase[]) => Promise<Grade[]>;

export function libraryJudge(metric: Metric, scoring: Scoring, { answers, queries }: AnswerKey): Judge {
  const scorers = new WeakMap<string[][], Scorer>();
  return async (cases) =>
    cases.map(({ predictions, rows }) => {
      const scorer = scorers.get(predictions) ?? metric.prepare({ scoring, answers, predictions, queries });
      scorers.set(predictions, scorer);
      const weights = new Float64Array(answers.length).fill(rows ? 0 : 1);
      for (const row of rows ?? []) weights[row] = (weights[row] as number) + 1;
      return { valid: true, score: scorer(weights) };
    });
}
