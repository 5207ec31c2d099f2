import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { keyword } from "../../intake/delimited/sheet.ts";
import { openLeaderboardFile } from "../leaderboard.ts";
import type { ImportedLeaderboard } from "./format.ts";

/** Scores are in the column `score` or else, as MLE-Dojo reads them, in the second. */
export async function importLeaderboard(path: string | undefined): Promise<ImportedLeaderboard> {
  if (path === undefined || !existsSync(path)) return { missing: "it has no leaderboard" };
  const text = await readFile(path, "utf8");
  if (text.startsWith("version https://git-lfs")) {
    return { missing: `${path} is a Git LFS pointer (run \`git lfs pull\` in its checkout)` };
  }
  const empty = { missing: `${path} has no scores` };
  if (text.trim() === "") return empty;
  const { header, lines } = await openLeaderboardFile(path);
  if (lines.some((line) => keyword(line.cell("human")) === "false")) {
    return { missing: `${path} holds baselines, not people's scores` };
  }
  const column = header.includes("score") ? "score" : (header[1] ?? "score");
  const scores = lines.flatMap((line) => line.figure(column, "score") ?? []);
  return scores.length > 0 ? { scores } : empty;
}
