import { readFile } from "node:fs/promises";
import { messageOf } from "../../runtime/errors.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import type { Scoring } from "../schema.ts";
import type { AnswerKey } from "./answers.ts";
import type { Judge } from "./judge.ts";
import { crashFault, runMetricJob } from "./metric-job.ts";
import { graderFault, refusedByMetric } from "./refusal.ts";

export interface CustomMetricOptions {
  executor?: Executor;
  /** The path of `metric.py`. An imported grader is in the folder `grader` beside it. */
  metricScript?: string;
  signal?: AbortSignal;
}

const SECONDS = 300;

/** Judges by a task's own `metric.py`. */
export async function customJudge(scoring: Scoring, key: AnswerKey, options: CustomMetricOptions): Promise<Judge> {
  const { executor, metricScript, signal } = options;
  if (!executor || !metricScript) {
    throw graderFault("A custom metric needs its metric.py and an executor to run it.", "Pass both to the grader.");
  }
  const blame = {
    subject: `The metric in ${metricScript}`,
    remedy:
      "Mend metric.py: score(answers, submission) must return a finite number, or raise ValueError for a bad submission.",
  };
  const metric = await readFile(metricScript, "utf8").catch((error: unknown) => {
    throw graderFault(`${blame.subject} cannot be read: ${messageOf(error)}`, blame.remedy);
  });

  return async (cases) => {
    const submissions = [...new Set(cases.map(({ predictions }) => predictions))];
    const request = {
      columns: [scoring.idColumn, ...scoring.targets],
      ...key,
      submissions,
      cases: cases.map(({ predictions, rows }) => ({ submission: submissions.indexOf(predictions), rows })),
    };
    const { verdicts } = await runMetricJob({
      ...blame,
      executor,
      signal,
      module: "custom_metric",
      input: { "cases.json": JSON.stringify(request) },
      files: { "metric.py": metric },
      cases: cases.length,
      seconds: SECONDS,
    });
    return verdicts.map((verdict) => {
      if (verdict.kind === "crashed") throw crashFault(blame, verdict);
      return verdict.kind === "scored" ? { valid: true, score: verdict.score } : refusedByMetric(verdict.complaint);
    });
  };
}
