import { type Random, seededRandom, shuffled } from "../../runtime/random.ts";
import { mean, sum } from "../../task/metrics/columns.ts";
import { battlesOf, fitStrengths, settled } from "../rating/bradley-terry.ts";
import { separateGroups } from "../rating/connection.ts";
import type { Dataset, Field } from "../rating/field.ts";
import type { Matrix } from "../rating/matrix.ts";
import type { SplitHalf } from "../rating/report.ts";
import { tallyWins } from "../rating/rounds.ts";
import { type Column, isConstant, kendallTauB, LEAST_CONTESTANTS, pearson, spearman } from "./statistics.ts";

/** One split is luck. A fit costs the cube of the contestants, so a very large field gets fewer. */
const splitsFor = (contestants: number) => (contestants <= 100 ? 100 : 10);
/** Enough to find every split of a few datasets. */
const DRAWS = 1000;
/** More datasets than this are first dealt into bundles, so that a split costs the same however many there are. */
const MAX_BUNDLES = 64;

/** Rates each half of the datasets apart, and says how well the halves agree. */
export function splitHalfOf(field: Field, seed: number): SplitHalf {
  const none = { splits: 0, seed, pearson: null, spearman: null, kendallTauB: null, leastSpearman: null };
  if (field.datasets.length < 2) return { ...none, reason: "It needs results from at least 2 datasets." };
  if (field.names.length < LEAST_CONTESTANTS) {
    return { ...none, reason: `It needs at least ${LEAST_CONTESTANTS} contestants.` };
  }
  const random = seededRandom("halves", seed);
  const dealt = Map.groupBy(shuffled(inNamelessOrder(field), random), (_, index) => index % MAX_BUNDLES);
  const bundles = [...dealt.values()].map((datasets) => datasets.flatMap(({ rounds }) => rounds));
  const tallies = bundles.map((rounds) => tallyWins(rounds, field.indexes));
  const pairs = drawHalves(tallies, splitsFor(field.names.length), random).flatMap((half) => {
    const wins = half.reduce((total, tally) => total.plus(tally));
    return comparable(strengthsFrom(wins), strengthsFrom(field.wins.plus(wins, -1)));
  });
  if (pairs.length === 0) {
    return { ...none, reason: `In no split do both halves rank ${LEAST_CONTESTANTS} of the same contestants.` };
  }
  const each = (statistic: typeof pearson) => pairs.map(({ a, b }) => statistic(a, b));
  return {
    splits: pairs.length,
    seed,
    pearson: settled(mean(each(pearson))),
    spearman: settled(mean(each(spearman))),
    kendallTauB: settled(mean(each(kendallTauB))),
    leastSpearman: settled(Math.min(...each(spearman))),
    reason: null,
  };
}

/** Datasets sorted by the points that each contestant won there, so that no renaming can change a split. */
function inNamelessOrder({ datasets, strengths }: Field): Dataset[] {
  // Contestants of equal strength are told apart by the kind of dataset on which they won their points.
  const kinds = datasets.map(({ points }) => sum(points.map((won, index) => won * Math.exp(strengths[index] ?? 0))));
  const order = strengths
    .map((strength, index) => {
      const profile = mean(datasets.map(({ points }, at) => (points[index] ?? 0) * Math.log1p(kinds[at] ?? 0)));
      return { index, strength: settled(strength), profile: settled(profile) };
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

/** By contestant, for those who have a battle. Empty if their results do not connect. */
function strengthsFrom(wins: Matrix): Map<number, number> {
  const [met = [], ...others] = separateGroups(wins).filter((group) => group.length > 1);
  if (others.length > 0) return new Map();
  const strengths = fitStrengths(battlesOf(wins.among(met)));
  return new Map(met.map((contestant, index) => [contestant, settled(strengths[index] ?? 0)]));
}

function comparable(first: Map<number, number>, second: Map<number, number>): { a: Column; b: Column }[] {
  const shared = [...first.keys()].filter((contestant) => second.has(contestant));
  const among = (strengths: Map<number, number>) => shared.map((contestant) => strengths.get(contestant) ?? 0);
  const [a, b] = [among(first), among(second)];
  return shared.length < LEAST_CONTESTANTS || isConstant(a) || isConstant(b) ? [] : [{ a, b }];
}
