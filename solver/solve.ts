import { rm } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomic } from "../runtime/files.ts";
import { openRunFolder } from "../runtime/run-folder.ts";
import { gradeSubmission } from "../task/grade.ts";
import { requireUnchangedGrader, taskVersion } from "../task/hashes.ts";
import type { Task } from "../task/schema.ts";
import { stagingFolder } from "./harness.ts";
import { rankNodes, type SearchNode, totalUsage } from "./node.ts";
import { checkOptions, fixedSettings, type SearchOptions } from "./options.ts";
import { reportOn } from "./report.ts";
import { growTree } from "./runner.ts";
import { finishedSolution, RESULT_FILES, type Solution, saveSolution } from "./solution.ts";
import { secondsRun } from "./timetable.ts";
import { settleFolds } from "./validation.ts";
import { chooseWinner, type RefitEffort, type Winner } from "./winner.ts";

export type { Solution };

/** Searches, refits the best node or blend and grades it once. Repeating the call resumes; a finished folder returns at once. */
export async function solveTask(task: Task, options: SearchOptions): Promise<Solution> {
  await checkOptions(options);
  await requireUnchangedGrader(task);
  const settings = { task: await taskVersion(task), ...fixedSettings(options) };
  await using _lock = await openRunFolder(options.folder, { kind: "solve", settings });
  await settleFolds(task, options);
  try {
    return (await finishedSolution(options)) ?? (await saveSolution(await solve(task, options), options));
  } finally {
    await rm(stagingFolder(options.folder), { recursive: true, force: true });
  }
}

async function solve(task: Task, options: SearchOptions): Promise<Solution> {
  const { engineer, strategy = "default", ensemble = strategy === "default" } = options;
  const { nodes, findings, ...search } = await growTree(task, { ...options, ensemble: ensemble && !engineer.single });
  const { winner, refits } = await chooseWinner(task, rankNodes(nodes, task.scoring.direction), search, options);
  const effort = countEffort(nodes, refits);

  // An earlier, shorter run's result must not outlive the files that it describes.
  await rm(join(options.folder, RESULT_FILES.result), { force: true });
  const nothing = { score: null, validationScore: null, submission: null, solution: null, winner: null };
  const solution: Solution = {
    ...(winner
      ? await submit(task, winner, options)
      : { ...nothing, reward: task.spec.reward ? 0 : null, reason: whyUnsolved(effort) }),
    report: RESULT_FILES.report,
    validation: { folds: search.harness.brief.folds, rows: search.harness.validationRows },
    ...effort,
    hardware: (await options.executor.describe()).hardware,
    ...(Object.keys(findings).length > 0 && { findings }),
  };
  await writeAtomic(join(options.folder, RESULT_FILES.report), reportOn(task, nodes, solution, options));
  return solution;
}

async function submit(task: Task, winner: Winner, options: SearchOptions) {
  const { node, blend, refitted } = winner;
  const { submission, solution } = RESULT_FILES;
  await writeAtomic(join(options.folder, solution), winner.code);
  await winner.writeSubmission(join(options.folder, submission));
  const { score, reward, reason } = await gradeSubmission(task, join(options.folder, submission), options);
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

function whyUnsolved({ nodes, outcomes }: Pick<Solution, "nodes" | "outcomes">): string {
  if (nodes === 0) return "The search ended before its first node was finished.";
  if (outcomes.scored) return "No scored script gave a valid submission when run on all training rows.";
  const counts = Object.entries(outcomes).map(([outcome, count]) => `${count} ${outcome}`);
  return `No node was scored: ${counts.join(", ")}.`;
}
