import type { Exchange } from "./exchanges.ts";
import type { Rewards } from "./rewards.ts";
import type { StoredRun } from "./runs.ts";

/** One line of the file: a request for a script, the reply, and what the reply earned. */
export interface TrajectoryRow {
  format: 1;
  messages: { role: string; content: string }[];
  /** What the server gave apart from the reply, or nothing. */
  reasoning: string;
  outcome: string;
  /** On the run's validation rows. */
  reward: number | null;
  parentReward: number | null;
  /** The run's, on the winning line only. */
  testReward: number | null;
  validationScore: number | null;
  submitted: boolean;
  winningLine: boolean;
  model: string;
  task: string | null;
  run: string;
  strategy: string;
  seed: number;
  node: number;
  parent: number | null;
  operator: string;
  attempt: number;
}

export interface Filters {
  /** Keeps the rows whose reward is at least this. */
  minReward?: number;
  /** Keeps the replies that were submitted, and those that they were made from. */
  winningLine?: boolean;
  /** Keeps the replies whose reward is above their parent's, or for a draft above 0. */
  improved?: boolean;
}

export async function rowsOf(run: StoredRun, exchanges: Exchange[], rewards: Rewards): Promise<TrajectoryRow[]> {
  const { submitted, line } = winners(run);
  const rows: TrajectoryRow[] = [];
  for (const { node, used, messages, reasoning, outcome, model, attempt } of exchanges) {
    const parent = run.nodes.find(({ index }) => index === node.parent);
    const validationScore = used && !node.selfReported ? node.validationScore : null;
    const winningLine = used && line.has(node.index);
    rows.push({
      format: 1,
      messages,
      reasoning,
      outcome,
      reward: await rewards.of({ validationScore }),
      parentReward: parent ? await rewards.of(parent) : null,
      testReward: winningLine ? rewards.test : null,
      validationScore,
      submitted: used && submitted.has(node.index),
      winningLine,
      model,
      task: rewards.taskId,
      run: run.name,
      strategy: run.strategy,
      seed: run.seed,
      node: node.index,
      parent: node.parent,
      operator: node.operator,
      attempt,
    });
  }
  return rows;
}

export function isWanted({ reward, parentReward, winningLine }: TrajectoryRow, options: Filters): boolean {
  if (options.winningLine && !winningLine) return false;
  if (options.improved && (reward === null || reward <= (parentReward ?? 0))) return false;
  return options.minReward === undefined || (reward !== null && reward >= options.minReward);
}

/** The nodes whose scripts were submitted, alone or blended; and those together with all that they were made from. */
function winners({ nodes, solution }: StoredRun): { submitted: Set<number>; line: Set<number> } {
  const members = solution?.ensemble?.members ?? (solution?.winner ? [solution.winner] : []);
  const submitted = new Set(members.map(({ index }) => index));
  const line = new Set(submitted);
  // A node is later than those that it was made from.
  for (const { index, parent, otherParents = [] } of nodes.toReversed()) {
    if (!line.has(index)) continue;
    for (const ancestor of parent === null ? otherParents : [parent, ...otherParents]) line.add(ancestor);
  }
  return { submitted, line };
}
