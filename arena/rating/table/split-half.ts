import { type Random, seededRandom, shuffled } from "../../../runtime/random.ts";
import { mean, sum } from "../../../runtime/statistics.ts";
import {
  type Column,
  isConstant,
  kendallTauB,
  MIN_CONTESTANTS,
  pearson,
  spearman,
} from "../../agreement/statistics.ts";
import { fitStrengths, roundOff, winTableOf } from "../fit/bradley-terry.ts";
import { separateGroups } from "../fit/connectivity.ts";
import type { Fit, FitDataset } from "../fit/fit.ts";
import type { Matrix } from "../fit/matrix.ts";
import type { SplitHalf } from "../report.ts";
import { tallyWins } from "../results/rounds.ts";

/** Many splits are averaged, since one is noisy. A fit costs the cube of the contestants, so over 100 get fewer. */
const splitsFor = (contestants: number) => (contestants <= 100 ? 100 : 10);
/** How many random splits are tried. It is enough to find every distinct split of a few datasets. */
const DRAWS = 1000;
/** More datasets than this are first dealt into bundles, so that a split costs the same however many there are. */
const MAX_BUNDLES = 64;

/** Rates each half of the datasets apart, and says how well the halves agree. */
export function splitHalfOf(fit: Fit, seed: number): SplitHalf {
  const none = { splits: 0, seed, pearson: null, spearman: null, kendallTauB: null, leastSpearman: null };
  if (fit.datasets.length < 2) return { ...none, reason: "It needs results from at least 2 datasets." };
  if (fit.names.length < MIN_CONTESTANTS) {
    return { ...none, reason: `It needs at least ${MIN_CONTESTANTS} contestants.` };
  }
  const random = seededRandom("halves", seed);
  const dealt = Map.groupBy(shuffled(sortedByResults(fit), random), (_, index) => index % MAX_BUNDLES);
  const bundles = [...dealt.values()].map((datasets) => datasets.flatMap(({ rounds }) => rounds));
  const tallies = bundles.map((rounds) => tallyWins(rounds, fit.indexes));
  const pairs = drawHalves(tallies, splitsFor(fit.names.length), random).flatMap((half) => {
    const wins = half.reduce((total, tally) => total.plus(tally));
    return comparable(strengthsFrom(wins), strengthsFrom(fit.wins.plus(wins, -1)));
  });
  if (pairs.length === 0) {
    return { ...none, reason: `In no split do both halves rank ${MIN_CONTESTANTS} of the same contestants.` };
  }
  const each = (statistic: typeof pearson) => pairs.map(({ a, b }) => statistic(a, b));
  return {
    splits: pairs.length,
    seed,
    pearson: roundOff(mean(each(pearson))),
    spearman: roundOff(mean(each(spearman))),
    kendallTauB: roundOff(mean(each(kendallTauB))),
    leastSpearman: roundOff(Math.min(...each(spearman))),
    reason: null,
  };
}

/** Datasets sorted by the points that each contestant won there, so that no renaming can change a split. */
function sortedByResults({ datasets, strengths }: Fit): FitDataset[] {
  // Contestants of equal strength need an order that ignores names too. Each dataset gets a signature from who won
  // its points, and each contestant a profile from the signatures of the datasets on which it won its own.
  const signatures = datasets.map(({ points }) =>
    sum(points.map((won, index) => won * Math.exp(strengths[index] ?? 0))),
  );
  const order = strengths
    .map((strength, index) => {
      const profile = mean(datasets.map(({ points }, at) => (points[index] ?? 0) * Math.log1p(signatures[at] ?? 0)));
      return { index, strength: roundOff(strength), profile: roundOff(profile) };
    })
    .sort((a, b) => b.strength - a.strength || b.profile - a.profile);
  return datasets.toSorted(({ points: a }, { points: b }) => {
    const { index = 0 } = order.find(({ index }) => a[index] !== b[index]) ?? {};
    return (a[index] ?? 0) - (b[index] ?? 0);
  });
}

/** One half of each of several different splits. */
function drawHalves(tallies: Matrix[], most: number, random: Random): Matrix[][] {
  const halves = new Map<string, Matrix[]>();
  const sides = tallies.map((_, index) => index % 2);
  for (let draw = 0; draw < DRAWS && halves.size < most; draw++) {
    const drawn = shuffled(sides, random);
    const inHalf = drawn.map((side) => side === drawn[0]);
    halves.set(
      inHalf.join(),
      tallies.filter((_, index) => inHalf[index]),
    );
  }
  return [...halves.values()];
}

/** Strengths by contestant, for those who have a battle. Empty if their results do not connect. */
function strengthsFrom(wins: Matrix): Map<number, number> {
  const [met = [], ...others] = separateGroups(wins).filter((group) => group.length > 1);
  if (others.length > 0) return new Map();
  const strengths = fitStrengths(winTableOf(wins.among(met)));
  return new Map(met.map((contestant, index) => [contestant, roundOff(strengths[index] ?? 0)]));
}

function comparable(first: Map<number, number>, second: Map<number, number>): { a: Column; b: Column }[] {
  const shared = [...first.keys()].filter((contestant) => second.has(contestant));
  const among = (strengths: Map<number, number>) => shared.map((contestant) => strengths.get(contestant) ?? 0);
  const [a, b] = [among(first), among(second)];
  return shared.length < MIN_CONTESTANTS || isConstant(a) || isConstant(b) ? [] : [{ a, b }];
}
