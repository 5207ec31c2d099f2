import { inputError } from "../../../runtime/errors.ts";
import { sum } from "../../../runtime/statistics.ts";
import type { Fit } from "../fit/fit.ts";
import { jackknifeMargins, type Margin } from "../fit/intervals.ts";
import type { Matrix } from "../fit/matrix.ts";
import type { Anchor, Difference, Rating, RatingTable } from "../report.ts";
import { battlesBetween, type Results } from "../results/rounds.ts";
import { fitWarnings, flagsOf, whyNoIntervals, whySomeLackIntervals } from "./caveats.ts";
import { summariseRuns } from "./run-summary.ts";

const BASE_ELO = 1000;
const ELO_PER_LOG_ODDS = 400 / Math.LN10;

/** Puts a fit's strengths on the Elo scale, with their intervals and caveats. */
export function eloTable(fit: Fit, { contestants, runs }: Results, anchor?: Anchor): RatingTable {
  const { names, wins, strengths } = fit;
  const pinned = anchor && findAnchor(anchor, names);
  const noIntervals = whyNoIntervals(fit);
  const margin: Margin = noIntervals ? () => null : jackknifeMargins(fit);

  const gap = (a: number, b?: number) => (strengths[a] ?? 0) - (b === undefined ? 0 : (strengths[b] ?? 0));
  const estimate = (a: number, b?: number, base = 0) => inElo(base, gap(a, b), margin(a, b));
  const ranked = names
    .map((contestant, index) => ({ contestant, index, ...estimate(index, pinned, anchor?.elo ?? BASE_ELO) }))
    .sort((a, b) => b.elo - a.elo);

  const flags = flagsOf(fit);
  const runsOf = Map.groupBy(runs, ({ contestant }) => contestant);
  const ratings = ranked.map(({ index, ...rating }): Rating => {
    const leads = names.map((_, other) => estimate(index, other));
    const hasInterval = rating.low !== null;
    return {
      ...rating,
      rank: 1 + ranked.filter(({ elo }) => elo > rating.elo).length,
      bestRank: hasInterval ? 1 + leads.filter(({ high }) => high !== null && high < 0).length : null,
      worstRank: hasInterval ? names.length - leads.filter(({ low }) => low !== null && low > 0).length : null,
      battles: sum(names.map((_, other) => battlesBetween(wins, index, other))),
      points: sum(wins.row(index)),
      datasets: fit.datasetCounts[index] ?? 0,
      flags: flags[index] ?? [],
      ...summariseRuns(runsOf.get(rating.contestant) ?? []),
    };
  });
  const unrated = contestants.filter((name) => !fit.indexes.has(name)).sort();

  return {
    ratings,
    unrated,
    intervalReason: noIntervals ?? whySomeLackIntervals(fit),
    warnings: [...fitWarnings(fit), ...unrated.map((name) => `${name} met no other contestant, and has no rating.`)],
    plainFit: !fit.padded,
    differences: ranked.flatMap((a, position) =>
      ranked
        .slice(position + 1)
        .map((b): Difference => ({ a: a.contestant, b: b.contestant, ...estimate(a.index, b.index) })),
    ),
    winMatrix: ranked.map((a) => ranked.map((b) => winShare(wins, a.index, b.index))),
    datasets: fit.datasets.length,
    tasks: new Set(fit.rounds.flatMap(({ task }) => task ?? [])).size,
    battles: sum(ratings.map(({ points }) => points)),
  };
}

function findAnchor({ contestant, elo = BASE_ELO }: Anchor, names: string[]): number {
  if (!Number.isFinite(elo))
    throw inputError("bad-anchor", `${contestant} cannot be pinned at ${elo}.`, "Give a number.");
  if (names.includes(contestant)) return names.indexOf(contestant);
  throw inputError("bad-anchor", `"${contestant}" has no rating to pin.`, `Choose one of: ${names.join(", ")}.`);
}

function inElo(base: number, logOdds: number, margin: number | null): Pick<Rating, "elo" | "low" | "high"> {
  // Rounded, so that contestants with equal results share a rank whatever their names.
  const elo = (value: number) => Math.round((base + value * ELO_PER_LOG_ODDS) * 1e4) / 1e4 + 0;
  if (margin === null) return { elo: elo(logOdds), low: null, high: null };
  return { elo: elo(logOdds), low: elo(logOdds - margin), high: elo(logOdds + margin) };
}

function winShare(wins: Matrix, a: number, b: number): number | null {
  const battles = battlesBetween(wins, a, b);
  return battles === 0 ? null : wins.get(a, b) / battles;
}
