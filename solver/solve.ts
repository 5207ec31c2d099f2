import { rm } from "node:fs/promises";
import { writeAtomic } from "../runtime/files.ts";
import { gradeSubmission } from "../task/grade.ts";
import { requireUnchangedGrader, taskVersion } from "../task/hashes.ts";
import type { Task } from "../task/schema.ts";
import { reportOn } from "./finish/report.ts";
import { finishedSolution, saveSolution } from "./finish/solution.ts";
import type { RefitEffort, Winner } from "./finish/winner.ts";
import { type Method, onFolds } from "./method.ts";
import { checkOptions, fixedSettings, type SearchOptions } from "./options.ts";
import {
  openSearchFolder,
  RESULT_FILES,
  removeResult,
  type Solution,
  solutionFile,
  stagingFolder,
  submissionFile,
  writeAbout,
  writeReport,
} from "./run-folder.ts";
import { selfReporting } from "./scoring/self-report/method.ts";
import { type SearchNode, totalUsage } from "./search/node.ts";
import { secondsRun } from "./search/timetable.ts";

export type { Solution };

/** What becomes of the submission, where it is not simply graded as it stands. */
export interface Delivery {
  /** False for a task that has no answers. */
  graded: boolean;
  /** Rewrites the file, after any grading. */
  reformat?(submission: string): Promise<void>;
  /** Sentences for the report. */
  notes?: string[];
}

/** Searches, refits the best node or blend and grades it once. Repeating the call resumes; a finished folder returns at once. */
export async function solveTask(
  task: Task,
  options: SearchOptions,
  delivery: Delivery = { graded: true },
): Promise<Solution> {
  const { folder } = options;
  await checkOptions(options);
  await requireUnchangedGrader(task);
  const settings = { task: await taskVersion(task), ...fixedSettings(options) };
  await using _lock = await openSearchFolder(folder, "solve", settings);
  const { metric, direction } = task.scoring;
  await writeAbout(folder, { task: task.spec.id, path: options.taskPath ?? task.path, metric, direction });
  const method = task.spec.layout === "free" ? selfReporting : onFolds;
  await method.settle(task, options);
  try {
    const finished = finishedSolution(options);
    return finished ?? (await saveSolution(await solve(task, method, delivery, options), options));
  } finally {
    await rm(stagingFolder(folder), { recursive: true, force: true });
  }
}

async function solve(task: Task, method: Method, delivery: Delivery, options: SearchOptions): Promise<Solution> {
  const { nodes, findings, winner, refits, scoredBy } = await method.search(task, options);
  const effort = countEffort(nodes, refits);

  // An earlier, shorter run's result must not outlive the files that it describes.
  await removeResult(options.folder);
  const nothing = { score: null, validationScore: null, submission: null, solution: null, winner: null };
  const solution: Solution = {
    ...(winner
      ? await submit(task, winner, delivery, options)
      : { ...nothing, reward: task.spec.reward ? 0 : null, reason: whyUnsolved(nodes, effort) }),
    report: RESULT_FILES.report,
    ...(!delivery.graded && { graded: false }),
    ...scoredBy,
    ...effort,
    hardware: (await options.executor.describe()).hardware,
    ...(Object.keys(findings).length > 0 && { findings }),
  };
  const report = reportOn(task, nodes, solution, options, delivery.notes);
  await writeReport(options.folder, report);
  return solution;
}

async function submit(task: Task, winner: Winner, delivery: Delivery, options: SearchOptions) {
  const { node, blend, refitted } = winner;
  const { submission, solution } = RESULT_FILES;
  await writeAtomic(solutionFile(options.folder), winner.code);
  const file = submissionFile(options.folder);
  await winner.writeSubmission(file);
  const { score, reward, reason } = delivery.graded
    ? await gradeSubmission(task, file, options)
    : { score: null, reward: null, reason: "There are no answers to grade the submission on." };
  await delivery.reformat?.(file);
  const { validationScore } = blend ?? node;
  const ensemble = blend && {
    members: blend.members.map(({ node, weight }) => ({ index: node.index, weight })),
    singleScore: blend.singleScore,
  };
  const chosen = { winner: { index: node.index, refitted }, ...(ensemble && { ensemble }) };
  return { score, reward, validationScore, submission, solution, ...chosen, reason };
}

function countEffort(nodes: SearchNode[], refits: RefitEffort) {
  const usage = totalUsage(nodes);
  const outcomes: Record<string, number> = {};
  for (const { outcome } of nodes) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  return {
    nodes: nodes.length,
    modelCalls: usage.calls,
    usage,
    outcomes,
    executionSeconds: secondsRun(nodes) + refits.seconds,
    gpuSeconds: nodes.reduce((sum, { gpuSeconds = 0 }) => sum + gpuSeconds, refits.gpuSeconds),
    confined: nodes.every((node) => node.confined),
  };
}

function whyUnsolved([first]: SearchNode[], { outcomes }: Pick<Solution, "outcomes">): string {
  if (!first) return "The search ended before its first node was finished.";
  if (first.outcome === "unsupported-task") return first.detail;
  if (outcomes.scored) return "No scored script gave a valid submission when run on all training rows.";
  const counts = Object.entries(outcomes).map(([outcome, count]) => `${count} ${outcome}`);
  return `No node was scored: ${counts.join(", ")}.`;
}
