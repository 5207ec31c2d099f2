import { scratchFolder } from "../../runtime/files.ts";
import type { TaskBrief } from "../../solver/engineers/engineer.ts";
import { attempt } from "../../solver/scoring/attempt.ts";
import { runOnAllRows } from "../../solver/scoring/refit.ts";
import type { OpenFold } from "../../solver/scoring/validation.ts";
import { gradeSubmission } from "../../task/grade.ts";
import { loadTask } from "../../task/load.ts";
import { rewardOf } from "../../task/reward.ts";
import type { Task } from "../../task/schema.ts";
import { FOLD_ROWS } from "../../verifier/worth/validation.ts";
import { measureAnchors } from "./anchors.ts";
import type { Final, StepRecord } from "./protocol.ts";
import { openScorer, type ScorerOptions } from "./scorer.ts";

/** What became of a step's script. */
export interface Trial extends StepRecord {
  detail: string;
  output: string;
}

/** A task as one seed cuts it. All episodes with that task and seed share it, and it remembers none of them. */
export interface Course {
  task: Task;
  seed: number;
  brief: TaskBrief;
  /** What a script sees as `input/`. */
  input: string;
  /** What a step earns without a score: 0, or null where the task has no anchors. */
  unearned: 0 | null;
  confined: boolean;
  validate(code: string, seconds: number, signal: AbortSignal): Promise<Trial>;
  execute(code: string, seconds: number, signal: AbortSignal): Promise<Trial>;
  /** Runs a script on all training rows and grades it. Nothing else reads the answers. */
  submit(code: string, signal: AbortSignal): Promise<Omit<Final, "submitted_step">>;
}

export interface CourseOptions extends Pick<ScorerOptions, "executor" | "folder" | "seed" | "signal"> {
  scriptSeconds: number;
}

export async function openCourse(path: string, options: CourseOptions): Promise<Course> {
  const { executor, folder, seed, scriptSeconds } = options;
  const task = await loadTask(path);
  // Cut as in verification, so that seed 0 gives the rows that the frozen anchors are for. No test row rides along.
  const scorer = await openScorer(task, { ...options, maxRows: FOLD_ROWS, trusted: false });
  const { input, testRows } = scorer.folds[0] as OpenFold;
  const { reward } = task.spec;
  const frozen = seed === 0 ? reward?.validation : undefined;
  const anchors = reward && (frozen ?? (await measureAnchors(task, scorer, options)));
  const unearned = anchors ? 0 : null;

  async function validate(code: string, seconds: number, signal: AbortSignal): Promise<Trial> {
    const result = await attempt({ code, trusted: false }, { executor, input, testRows, folder, seconds, signal });
    const { output, seconds: taken } = result.execution;
    const ran = { output, seconds: taken, validation_score: null, validation_reward: unearned };
    if (result.ok) return { ...ran, outcome: "ran", valid: true, detail: "" };
    // A script that only looks at the data has not failed.
    if (result.outcome === "no-submission") return { ...ran, outcome: "ran", valid: null, detail: "" };
    return { ...ran, outcome: result.outcome, valid: false, detail: result.detail };
  }

  async function execute(code: string, seconds: number, signal: AbortSignal): Promise<Trial> {
    const { outcome, detail, output, validationScore: score, ...ran } = await scorer.evaluate(code, seconds, signal);
    const earned = anchors && score !== null ? rewardOf(score, anchors, task.scoring.direction) : unearned;
    const scored = { valid: score !== null, validation_score: score, validation_reward: earned };
    return { outcome, ...scored, seconds: ran.seconds, detail, output };
  }

  const submit: Course["submit"] = async (code, signal) => {
    const failed = { valid: false, test_score: null, test_reward: unearned };
    await using own = await scratchFolder(folder);
    const seconds = scriptSeconds * scorer.finalists.refitFactor;
    const refit = await runOnAllRows(task, { code, trusted: false }, { executor, folder: own.path, seconds, signal });
    if (!refit.ok) return { ...failed, outcome: refit.outcome, detail: refit.detail };
    const graded = await gradeSubmission(task, refit.submission, { executor, signal });
    if (!graded.valid) return { ...failed, outcome: "invalid-submission", detail: graded.reason ?? "" };
    return { outcome: "scored", valid: true, detail: "", test_score: graded.score, test_reward: graded.reward };
  };

  const { confined } = await executor.describe();
  const brief = { ...scorer.brief, scriptSeconds };
  return { task, seed, brief, input, unearned, confined, validate, execute, submit };
}
