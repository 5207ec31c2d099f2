import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomic } from "../runtime/files.ts";
import { openRunFolder } from "../runtime/run-folder.ts";
import { gradeSubmission } from "../task/grade.ts";
import { requireUnchangedGrader, taskVersion } from "../task/hashes.ts";
import type { Task } from "../task/schema.ts";
import { stagingFolder } from "./harness.ts";
import { rankNodes, type SearchNode, totalUsage } from "./node.ts";
import { checkOptions, fixedSettings, type SearchOptions } from "./options.ts";
import { growTree } from "./runner.ts";
import { finishedSolution, RESULT_FILES, type Solution, saveSolution } from "./solution.ts";
import { chooseWinner } from "./winner.ts";

export type { Solution };

/** Searches, refits the winner and grades it once. Repeating the call resumes; a finished folder returns at once. */
export async function solveTask(task: Task, options: SearchOptions): Promise<Solution> {
  await checkOptions(options);
  await requireUnchangedGrader(task);
  const settings = { task: await taskVersion(task), ...fixedSettings(options) };
  await using _lock = await openRunFolder(options.folder, { kind: "solve", settings });
  try {
    return (await finishedSolution(options)) ?? (await saveSolution(await solve(task, options), options));
  } finally {
    await rm(stagingFolder(options.folder), { recursive: true, force: true });
  }
}

async function solve(task: Task, options: SearchOptions): Promise<Solution> {
  const { nodes, timetable } = await growTree(task, options);
  const ranked = rankNodes(nodes, task.scoring.direction);
  const { winner, refitSeconds } = await chooseWinner(task, ranked, timetable, options);

  const effort = countEffort(nodes, refitSeconds);
  if (!winner) {
    const nothing = { score: null, validationScore: null, submission: null, solution: null, winner: null };
    return { ...nothing, ...effort, reward: task.spec.reward ? 0 : null, reason: whyUnsolved(effort) };
  }

  const { submission, solution, result } = RESULT_FILES;
  // An earlier, shorter run's result must not outlive the files that it describes.
  await rm(join(options.folder, result), { force: true });
  await writeAtomic(join(options.folder, solution), winner.node.code);
  await writeAtomic(join(options.folder, submission), await readFile(winner.submission));
  const { score, reward, reason } = await gradeSubmission(task, join(options.folder, submission), options);
  const { index, validationScore } = winner.node;
  const chosen = { index, refitted: winner.refitted };
  return { score, reward, validationScore, submission, solution, winner: chosen, ...effort, reason };
}

function countEffort(nodes: SearchNode[], refitSeconds: number) {
  const usage = totalUsage(nodes);
  const outcomes: Record<string, number> = {};
  for (const { outcome } of nodes) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  return {
    nodes: nodes.length,
    modelCalls: usage.calls,
    usage,
    outcomes,
    executionSeconds: nodes.reduce((sum, node) => sum + node.seconds, refitSeconds),
    confined: nodes.every((node) => node.confined),
  };
}

function whyUnsolved({ nodes, outcomes }: Pick<Solution, "nodes" | "outcomes">): string {
  if (nodes === 0) return "The search ended before its first node was finished.";
  if (outcomes.scored) return "No scored script gave a valid submission when run on all training rows.";
  const counts = Object.entries(outcomes).map(([outcome, count]) => `${count} ${outcome}`);
  return `No node was scored: ${counts.join(", ")}.`;
}
