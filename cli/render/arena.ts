import type { EstimateResult } from "../../api/estimate.ts";
import type { ReplayResult } from "../../api/replay.ts";
import { table } from "../../runtime/text-table.ts";
import { leftOutLines, sections, shellPath, whole } from "./text.ts";

const dollars = (usd: number | null) => (usd === null ? "unknown" : `$${usd.toFixed(2)}`);

function duration(seconds: number): string {
  if (seconds < 120) return `${whole(seconds)} s`;
  return seconds < 7200 ? `${whole(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function renderEstimate(estimate: EstimateResult) {
  const { contestants, costUsd, wallSeconds, margin, assumptions, folder, unselected } = estimate;
  const rows = contestants.map((each) => [
    each.contestant,
    whole(each.matches),
    whole(each.inputTokens + each.outputTokens),
    dollars(each.costUsd),
    duration(each.seconds),
    each.measuredMatches > 0 ? `${whole(each.measuredMatches)} finished` : "a guess",
  ]);
  const margins = margin && [...new Set([margin.least, margin.most].map((elo) => `±${whole(elo)}`))].join(" to ");
  return sections(
    leftOutLines(unselected),
    table(["contestant", "matches to play", "tokens", "cost", "time", "from"], rows),
    `Cost: ${dollars(costUsd)}. Time: ${duration(wallSeconds)}. 95% intervals: ${margins ? `${margins} Elo` : "none"}.`,
    [...assumptions, `Nothing was run. The arena's folder would be ${shellPath(folder)}.`].join("\n"),
  );
}

export function renderReplay({ matches, withoutScript }: ReplayResult): string {
  const differing = matches.filter(({ same }) => !same);
  const rows = differing.map(({ task, contestant, seed, stored, replayed, reason }) => [
    ...[task, contestant, String(seed), String(stored), String(replayed ?? "none")],
    reason?.slice(0, 160) ?? "",
  ]);
  return sections(
    differing.length > 0 && table(["task", "contestant", "seed", "stored", "replayed", "note"], rows),
    [
      `${matches.length - differing.length} of ${matches.length} scripts gave the stored score.`,
      ...(withoutScript > 0 ? [`Matches with no valid submission, and so no script to run: ${withoutScript}.`] : []),
      "No stored result was changed.",
    ].join(" "),
  );
}
