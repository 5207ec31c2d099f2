// Grades many submissions at once, reading and writing MLE-bench's formats.
import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { listed } from "../intake/wording.ts";
import { inputError, isOwnInputError, messageOf } from "../runtime/errors.ts";
import { writeJson } from "../runtime/files.ts";
import type { Resources } from "../runtime/resources.ts";
import { gradeSubmission, runsCode } from "./grade.ts";
import { type Medal, placeOn, readLeaderboard, thresholdsOf } from "./leaderboard.ts";
import { loadTask } from "./load.ts";
import type { Task } from "./schema.ts";

/** MLE-bench's fields, under its names, and then four more. Thresholds are null without a leaderboard. */
export interface CompetitionReport
  extends Record<`${Medal | "median"}_threshold`, number | null>,
    Record<`${Medal | "any"}_medal`, boolean> {
  competition_id: string;
  score: number | null;
  above_median: boolean;
  submission_exists: boolean;
  valid_submission: boolean;
  is_lower_better: boolean;
  created_at: string;
  submission_path: string | null;
  human_rank: number | null;
  reward: number | null;
  /** Why the submission is invalid. */
  reason: string | null;
  /** What is wrong with the task. The submission was then not judged. */
  task_fault: string | null;
}

export interface BatchReport extends Record<`total_${Medal}_medals`, number> {
  total_runs: number;
  total_runs_with_submissions: number;
  total_valid_submissions: number;
  total_medals: number;
  total_above_median: number;
  total_task_faults: number;
  competition_reports: CompetitionReport[];
}

const lineSchema = z.object({ competition_id: z.string(), submission_path: z.string().nullable() });
type Run = { task: Task } & z.infer<typeof lineSchema>;

/** `batch` is the file that `runs` were read from. With `out`, the report is also written in that folder. */
export async function gradeRuns(
  runs: Run[],
  batch: string,
  resources: Resources,
  options: { out?: string; workers?: number; signal?: AbortSignal },
): Promise<BatchReport> {
  const reports = await pLimit(options.workers ?? 1).map(runs, (run) =>
    reportOn(run, batch, resources, options.signal),
  );
  const count = (field: keyof CompetitionReport) => reports.filter((report) => report[field]).length;
  const report = {
    total_runs: reports.length,
    total_runs_with_submissions: count("submission_exists"),
    total_valid_submissions: count("valid_submission"),
    total_medals: count("any_medal"),
    total_gold_medals: count("gold_medal"),
    total_silver_medals: count("silver_medal"),
    total_bronze_medals: count("bronze_medal"),
    total_above_median: count("above_median"),
    total_task_faults: count("task_fault"),
    competition_reports: reports,
  };
  if (options.out !== undefined) await writeJson(join(options.out, "grading_report.json"), report);
  return report;
}

/** Every line is checked before any is graded. A competition is known by its folder's name, or else by its id. */
export async function readBatch(batch: string, paths: string[]): Promise<Run[]> {
  const remedy = 'Write one {"competition_id": ..., "submission_path": ...} on each line.';
  const text = await readFile(batch, "utf8").catch((error: unknown) => {
    throw inputError("bad-batch", `Cannot read ${batch}: ${messageOf(error)}`, remedy, error);
  });
  const tasks = await Promise.all(paths.map(loadTask));
  const runs = text.split("\n").flatMap((written, at) => {
    const line = written.trim();
    if (/^($|#|\/\/)/.test(line)) return [];
    const place = `${batch}, line ${at + 1}`;
    let entry: z.infer<typeof lineSchema>;
    try {
      entry = lineSchema.parse(JSON.parse(line));
    } catch (error) {
      const problem = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      throw inputError("bad-batch", `${place}: ${problem}`, remedy, error);
    }
    const id = entry.competition_id;
    const task = tasks.find(({ path }) => basename(path) === id) ?? tasks.find(({ spec }) => spec.id === id);
    if (task) return [{ ...entry, task }];
    const known = listed(tasks.map(({ spec }) => spec.id));
    throw inputError("task-not-found", `${place}: there is no task ${id} among ${known}.`, "Import it first.");
  });
  if (runs.length === 0) throw inputError("bad-batch", `${batch} lists no submissions.`, remedy);
  return runs;
}

/** As in MLE-bench, a relative path starts from the working folder, and a link is followed. A path relative to the batch file is tried next. */
async function findSubmission(path: string | null, batch: string): Promise<string | undefined> {
  const found = path ? [resolve(path), resolve(dirname(batch), path)].find(existsSync) : undefined;
  return found && realpath(found);
}

async function reportOn(
  run: Run,
  batch: string,
  resources: Resources,
  signal?: AbortSignal,
): Promise<CompetitionReport> {
  const { task, competition_id, submission_path } = run;
  const leaderboard = await readLeaderboard(task);
  const path = await findSubmission(submission_path, batch);
  const executor = runsCode(task.scoring) ? resources.executor : undefined;
  let task_fault: string | null = null;
  const graded = await gradeSubmission(task, path ?? "", { executor, signal }).catch((error: unknown) => {
    if (!isOwnInputError(error)) throw error;
    task_fault = error.message;
  });
  const placing = graded && leaderboard && placeOn(leaderboard, graded.score);
  const thresholds = leaderboard && thresholdsOf(leaderboard);
  return {
    competition_id,
    score: graded?.score ?? null,
    gold_threshold: thresholds?.gold ?? null,
    silver_threshold: thresholds?.silver ?? null,
    bronze_threshold: thresholds?.bronze ?? null,
    median_threshold: thresholds?.median ?? null,
    any_medal: Boolean(placing?.medal),
    gold_medal: placing?.medal === "gold",
    silver_medal: placing?.medal === "silver",
    bronze_medal: placing?.medal === "bronze",
    above_median: placing?.aboveMedian ?? false,
    submission_exists: path !== undefined,
    valid_submission: graded?.valid ?? false,
    is_lower_better: task.scoring.direction === "lower",
    created_at: new Date().toISOString(),
    submission_path,
    human_rank: placing?.humanRank ?? null,
    reward: graded?.reward ?? null,
    reason: graded?.reason ?? null,
    task_fault,
  };
}
