import type { ArenaResult, Rating, RatingReport } from "../../api/index.ts";
import { counted, sections, table, typed, whole } from "./text.ts";

const elo = (value: number) => String(Math.round(value));

function row(rating: Rating): string[] {
  const { rank, bestRank, worstRank, low, high, validRate, meanReward, usage } = rating;
  const paid = usage !== null && usage.calls > 0;
  return [
    String(rank),
    rating.contestant,
    elo(rating.elo),
    low === null || high === null ? "" : `${elo(low)} to ${elo(high)}`,
    bestRank === null ? "" : bestRank === worstRank ? String(bestRank) : `${bestRank} to ${worstRank}`,
    validRate === null ? "" : `${Math.round(validRate * 100)}%`,
    meanReward?.toFixed(2) ?? "",
    paid ? whole(usage.inputTokens + usage.outputTokens) : "",
    paid ? (usage.costUsd === null ? "unknown" : `$${usage.costUsd.toFixed(2)}`) : "",
    rating.flags.join(", ").replaceAll("-", " "),
  ];
}

export function renderRatings(report: RatingReport): string {
  const { ratings, intervalReason, warnings, leftOut } = report;
  const header = [
    "rank",
    "contestant",
    "Elo",
    "95% interval",
    "rank range",
    "valid",
    "reward",
    "tokens",
    "cost",
    "note",
  ];
  const absent = [...Map.groupBy(leftOut, ({ contestant, reason }) => `${contestant} (${reason})`)];
  return sections(
    ratings.length > 0 ? table(header, ratings.map(row)) : "There are no battles to rate.",
    [
      `${counted(report.battles, "battle")} on ${counted(report.tasks, "task")} from ${counted(report.datasets, "dataset")}.`,
      ...(intervalReason ? [intervalReason] : []),
      ...warnings,
      ...absent.map(([who, matches]) => `Left out: ${counted(matches.length, "run")} of ${who}. ${matches[0]?.detail}`),
    ].join("\n"),
  );
}

export function renderArena(result: ArenaResult): string {
  return `${renderRatings(result)}\nEvery search, script and submission is in ${typed(result.folder)}.`;
}
