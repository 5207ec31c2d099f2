import type { ArenaDocument } from "../../documents.ts";
import { Badge } from "../parts/badge.tsx";
import {
  compact,
  decimal,
  dollars,
  duration,
  interval,
  NONE,
  percent,
  points,
  tokensOf,
  whole,
} from "../parts/format.ts";
import { Card } from "../parts/page.tsx";
import { type Column, Table } from "../parts/table.tsx";

/** The overall table, or one modality's. */
export type RatingTable = Omit<ArenaDocument["report"]["modalities"][number], "modality">;
export type Rating = RatingTable["ratings"][number];

export function Standings({ table: { ratings, differences } }: { table: RatingTable }) {
  /** A column of numbers, shown only if some contestant has one. */
  const figures = (title: string, pick: (rating: Rating) => number | null | undefined, show: typeof whole) =>
    ratings.some(pick) && ({ title, kind: "number", cell: (rating) => show(pick(rating)) } satisfies Column<Rating>);
  const hasIntervals = ratings.some(({ low }) => low !== null);
  const strategies = new Set(ratings.flatMap(({ strategy }) => strategy ?? []));
  const gapBelow = (rating: Rating) => {
    const next = ratings[ratings.indexOf(rating) + 1];
    const gap = differences.find(({ a, b }) => a === rating.contestant && b === next?.contestant);
    return gap && gap.low !== null ? `${points(gap.elo)} (${interval(gap.low, gap.high)})` : points(gap?.elo);
  };

  return (
    <Card
      title="Standings"
      note="Tell two contestants apart by the interval of their gap, not by whether their own intervals overlap. Tokens, cost and time are totals."
    >
      <Table
        label="Standings"
        rows={ratings}
        columns={[
          { title: "Contestant", cell: (rating) => <Name rating={rating} /> },
          strategies.size > 1 && { title: "Strategy", cell: ({ strategy }) => strategy ?? NONE },
          { title: "Elo", kind: "number", cell: ({ elo }) => <strong>{points(elo)}</strong> },
          hasIntervals && { title: "95% interval", kind: "number", cell: ({ low, high }) => interval(low, high) },
          hasIntervals && { title: "Could rank", kind: "number", cell: rankRange },
          { title: "Gap to next", kind: "number", cell: gapBelow },
          figures("Battles", ({ battles }) => battles, whole),
          { title: "Valid", kind: "number", cell: ({ validRate }) => percent(validRate) },
          figures("Mean reward", ({ meanReward }) => meanReward, decimal),
          figures("People beaten", ({ humans }) => humans?.beatRatio, percent),
          figures("Medals", ({ humans }) => humans?.anyMedal, percent),
          figures("Tokens", ({ usage }) => usage && tokensOf(usage), compact),
          figures("Cost", ({ usage }) => usage?.costUsd, dollars),
          figures("Script time", ({ executionSeconds }) => executionSeconds, duration),
        ]}
      />
    </Card>
  );
}

function Name({ rating: { rank, contestant, flags, designedTasks } }: { rating: Rating }) {
  return (
    <span className="contestant">
      <span className="muted">{rank}</span>
      {contestant}
      {flags.map((flag) => (
        <Badge key={flag} state={flag} tone="caution" />
      ))}
      {designedTasks ? <Badge state={`designed ${designedTasks}`} tone="caution" /> : null}
    </span>
  );
}

function rankRange({ bestRank, worstRank }: Rating): string {
  return bestRank === worstRank ? points(bestRank) : interval(bestRank, worstRank);
}
