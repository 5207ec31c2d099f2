import { join } from "node:path";
import { type AnswerKey, perfectPredictions, readAnswers } from "./grading/answers.ts";
import { type CustomMetricOptions, customJudge } from "./grading/custom-judge.ts";
import { type Grade, libraryJudge, type ScoringCase } from "./grading/judge.ts";
import { graderFault } from "./grading/refusal.ts";
import { type Reading, readSubmission } from "./grading/submission.ts";
import { requireUnchangedGrader } from "./hashes.ts";
import { requireMetric } from "./metrics/index.ts";
import { rewardOf } from "./reward.ts";
import { type Scoring, TASK_FILES, type Task } from "./schema.ts";

export interface Grader extends AnswerKey {
  /** Checks a submission, and gives its predictions in the order of `ids`. */
  read(path: string): Promise<Reading>;
  score(predictions: string[][], rows?: number[]): Promise<number>;
  /** For a custom metric, this is one sandbox job however many cases there are. */
  scoreMany(cases: ScoringCase[]): Promise<number[]>;
  grade(path: string): Promise<Grade>;
  /** The answers, as predictions. */
  perfect(): string[][];
}

export interface GradedSubmission {
  valid: boolean;
  score: number | null;
  reward: number | null;
  reason: string | null;
  code: string | null;
}

type GraderOptions = Omit<CustomMetricOptions, "metricScript">;

/** A bad submission is an outcome. Broken answers or a broken metric throw `grader-fault`. */
export async function openGrader(
  scoring: Scoring,
  answersPath: string,
  options: CustomMetricOptions = {},
): Promise<Grader> {
  const key = await readAnswers(scoring, answersPath);
  const isCustom = scoring.prediction === "custom";
  const judge = isCustom
    ? await customJudge(scoring, key, options)
    : libraryJudge(requireMetric(scoring.metric), scoring, key);

  function scoreOf(grade: Grade): number {
    if (grade.valid && Number.isFinite(grade.score)) return grade.score;
    const problem = grade.valid ? `The metric ${scoring.metric} gave ${grade.score}.` : grade.reason;
    throw graderFault(problem, "Check that the task's metric suits its targets.");
  }

  const judgeOne = async (predictions: string[][], rows?: number[]) =>
    (await judge([{ predictions, rows }]))[0] as Grade;

  return {
    ...key,
    async read(path) {
      const reading = await readSubmission(path, scoring, key.ids);
      if (!reading.valid || !isCustom) return reading;
      // Only a custom metric knows which cells it accepts.
      const grade = await judgeOne(reading.predictions);
      return grade.valid ? reading : grade;
    },
    score: async (predictions, rows) => scoreOf(await judgeOne(predictions, rows)),
    scoreMany: async (cases) => (await judge(cases)).map(scoreOf),
    async grade(path) {
      const reading = await readSubmission(path, scoring, key.ids);
      const grade = reading.valid ? await judgeOne(reading.predictions) : reading;
      return grade.valid ? { valid: true, score: scoreOf(grade) } : grade;
    },
    perfect: () => perfectPredictions(scoring, key.answers),
  };
}

export function graderFor(task: Task, options: GraderOptions = {}): Promise<Grader> {
  const metricScript = join(task.path, TASK_FILES.metric);
  return openGrader(task.scoring, join(task.path, TASK_FILES.answers), { ...options, metricScript });
}

/** Grades a file on a task's test set. An invalid one has no score, and earns 0 where the task gives rewards. */
export async function gradeSubmission(task: Task, path: string, options?: GraderOptions): Promise<GradedSubmission> {
  await requireUnchangedGrader(task);
  const grade = await (await graderFor(task, options)).grade(path);
  const anchors = task.spec.reward?.test;
  if (!grade.valid)
    return { valid: false, score: null, reward: anchors ? 0 : null, reason: grade.reason, code: grade.code };
  const reward = anchors ? rewardOf(grade.score, anchors, task.scoring.direction) : null;
  return { valid: true, score: grade.score, reward, reason: null, code: null };
}
