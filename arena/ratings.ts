import { inputError } from "../runtime/errors.ts";
import { centred, fitStrengths } from "./bradley-terry.ts";
import { type Field, fitWarnings, flagsOf, whyNoIntervals, whySomeLackIntervals } from "./caveats.ts";
import { hasPlainFit } from "./connection.ts";
import { jackknifeMargins, type Margin } from "./intervals.ts";
import { type Matrix, sum } from "./matrix.ts";
import type { Anchor, Difference, Effort, Rating, RatingReport } from "./report.ts";
import { battlesBetween, type Round, tallyWins } from "./rounds.ts";

const BASE_ELO = 1000;
const ELO_PER_LOG_ODDS = 400 / Math.LN10;
/** Each refit costs the cube of this. */
const MAX_CONTESTANTS = 500;

const NO_EFFORT: Effort = { runs: null, validRate: null, meanReward: null, usage: null, executionSeconds: null };

export interface Results {
  rounds: Round[];
  /** Everyone who entered, with what is known of their runs. */
  contestants: Map<string, Partial<Effort>>;
}

/** Bradley-Terry ratings on the Elo scale, with their intervals and caveats. */
export function rateResults({ rounds, contestants }: Results, anchor?: Anchor): RatingReport {
  const contested = rounds.filter(({ entrants }) => entrants.length > 1);
  const { field, datasets } = surveyField(contested);
  const { names, wins } = field;
  const pinned = anchor && findAnchor(anchor, names);

  const battles = { wins, padded: names.length > 0 && !hasPlainFit(wins) };
  const strengths = fitStrengths(battles);
  const noIntervals = whyNoIntervals(field);
  const margin: Margin = noIntervals ? () => null : jackknifeMargins(battles, strengths, datasets, field.datasetCounts);

  const gaps = centred(strengths);
  const gap = (a: number, b?: number) => (gaps[a] ?? 0) - (b === undefined ? 0 : (gaps[b] ?? 0));
  const estimate = (a: number, b?: number, base = 0) => inElo(base, gap(a, b), margin(a, b));
  const flags = flagsOf(field);
  const placed = names
    .map((contestant, index) => ({ contestant, index, ...estimate(index, pinned, anchor?.elo ?? BASE_ELO) }))
    .sort((a, b) => b.elo - a.elo);

  const ratings = placed.map(({ index, ...rating }): Rating => {
    const leads = names.map((_, other) => estimate(index, other));
    const ranged = rating.low !== null;
    return {
      ...rating,
      rank: 1 + placed.filter(({ elo }) => elo > rating.elo).length,
      bestRank: ranged ? 1 + leads.filter(({ high }) => high !== null && high < 0).length : null,
      worstRank: ranged ? names.length - leads.filter(({ low }) => low !== null && low > 0).length : null,
      battles: sum(names.map((_, other) => battlesBetween(wins, index, other))),
      points: sum(names.map((_, other) => wins.get(index, other))),
      datasets: field.datasetCounts[index] ?? 0,
      flags: flags[index] ?? [],
      ...NO_EFFORT,
      ...contestants.get(rating.contestant),
    };
  });
  const unrated = [...contestants.keys()].filter((name) => !names.includes(name)).sort();

  return {
    ratings,
    unrated,
    intervalReason: noIntervals ?? whySomeLackIntervals(field),
    warnings: [...fitWarnings(field), ...unrated.map((name) => `${name} met no other contestant, and has no rating.`)],
    plainFit: !battles.padded,
    differences: placed.flatMap((a, place) =>
      placed
        .slice(place + 1)
        .map((b): Difference => ({ a: a.contestant, b: b.contestant, ...estimate(a.index, b.index) })),
    ),
    winMatrix: placed.map((a) => placed.map((b) => winShare(wins, a.index, b.index))),
    datasets: field.datasets,
    tasks: new Set(contested.flatMap(({ task }) => task ?? [])).size,
    battles: sum(ratings.map(({ points }) => points)),
    leftOut: [],
    budgetReached: false,
    confined: null,
  };
}

/** Names and datasets are sorted, so that the order of the results cannot change even the rounding. */
function surveyField(rounds: Round[]): { field: Field; datasets: (() => Matrix)[] } {
  const namesIn = (some: Round[]) =>
    new Set(some.flatMap(({ entrants }) => entrants.map(({ contestant }) => contestant)));
  const names = [...namesIn(rounds)].sort();
  if (names.length > MAX_CONTESTANTS) {
    const message = `The results name ${names.length} contestants, and at most ${MAX_CONTESTANTS} can be rated.`;
    throw inputError("too-many-contestants", message, "Check that the contestants' column holds their names.");
  }
  const indexes = new Map(names.map((name, index) => [name, index]));
  const byDataset = Map.groupBy(rounds, ({ dataset }) => dataset);
  const datasets = byDataset.has(null) ? [] : [...byDataset.keys()].sort().map((name) => byDataset.get(name) ?? []);
  const present = datasets.map(namesIn);
  const datasetCounts = names.map((name) => present.filter((entrants) => entrants.has(name)).length);
  return {
    field: { names, wins: tallyWins(rounds, indexes), datasets: datasets.length, datasetCounts },
    datasets: datasets.map((some) => () => tallyWins(some, indexes)),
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
