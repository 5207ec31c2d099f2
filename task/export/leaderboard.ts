import { inputError } from "../../runtime/errors.ts";
import type { Finding } from "../finding.ts";
import { readLeaderboard } from "../leaderboard.ts";
import { isBetter } from "../reward.ts";
import type { ExportableTask } from "./exportable.ts";
import { notVerified } from "./findings.ts";
import { ladderOf, type Rung } from "./ladder.ts";

/** A leaderboard, for a harness that cannot do without one. */
export interface ExportedLeaderboard {
  /** With its header, best first. The score is in the second column, where MLE-Dojo looks for it. */
  table: string[][];
  /** The public leaderboard of the competition, or the same as `table` if there was none. */
  publicTable: string[][];
  human: boolean;
  /** Says what the entries are, for every page on which a reader could mistake them. */
  notice: string;
  warnings: Finding[];
}

const NOT_HUMAN =
  "This task's leaderboard is not human. It holds the scores of heldout's automatic baselines, " +
  "so a medal, rank or position on it says nothing about how people would do.";

/** Scores must differ by this share to count as different, which is far more than a CSV reader's rounding. */
const LEAST_SPREAD = 1e-12;

/** MLE-bench takes the direction from the first and last scores, so they must differ. */
function showsDirection(entries: Rung[]): boolean {
  const first = entries[0]?.score ?? 0;
  return entries.some(({ score }) => Math.abs(score - first) > LEAST_SPREAD * Math.abs(first));
}

function tableOf(entries: Rung[], { scoring: { direction } }: ExportableTask, human: boolean): string[][] {
  const ranked = entries.toSorted(
    (a, b) => +isBetter(b.score, a.score, direction) - +isBetter(a.score, b.score, direction),
  );
  const rows = ranked.map(({ name, score }, place) => [place + 1, score, human ? name : `${name} (not human)`, human]);
  return [["rank", "score", "entrant", "human"], ...rows.map((row) => row.map(String))];
}

/** People's scores if the task has them, and otherwise its baseline ladder. */
export async function leaderboardOf(task: ExportableTask): Promise<ExportedLeaderboard> {
  const people = await readLeaderboard(task);
  const [final = [], shown = []] = [people?.scores, people?.publicScores ?? people?.scores].map((scores = []) =>
    scores.map((score) => ({ name: "team", score })),
  );
  if (showsDirection(final)) {
    const [table, publicTable] = [tableOf(final, task, true), tableOf(shown, task, true)];
    return { table, publicTable, human: true, notice: "", warnings: [] };
  }

  const { rungs, anchors, verified } = await ladderOf(task);
  const entries = showsDirection(rungs) ? rungs : [{ name: "perfect answers", score: anchors.perfect }, ...rungs];
  if (task.scoring.direction === "lower" && !showsDirection(entries)) {
    throw inputError(
      "no-headroom",
      `In ${task.path} a label-blind submission is already perfect, so no leaderboard can show that lower is better.`,
      "Find the fault with `heldout verify`.",
    );
  }
  const warnings = verified
    ? []
    : [notVerified({ consequence: "its leaderboard holds only a perfect and a label-blind submission" })];
  const table = tableOf(entries, task, false);
  return { table, publicTable: table, human: false, notice: NOT_HUMAN, warnings };
}
