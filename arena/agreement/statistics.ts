// jstat and simple-statistics are not used here: by theirs, a set's correlation with itself is often not exactly 1.

import { mean, standardDeviation, sum } from "../../runtime/statistics.ts";
import { tiedRuns } from "../../task/metrics/columns.ts";
import { centred } from "../rating/fit/bradley-terry.ts";

/** One rating for each contestant. Sets that are compared list the same contestants in the same order. */
export type Column = readonly number[];

/** With only two contestants, every correlation is 1 or −1. */
export const MIN_CONTESTANTS = 3;

/** A variance this much smaller than the sets' own is rounding. */
const NEGLIGIBLE = 1e-12;

export function isConstant(values: Column): boolean {
  return values.every((value) => value === values[0]);
}

export function pearson(a: Column, b: Column): number {
  const correlation = covariance(a, b) / Math.sqrt(variance(a) * variance(b));
  return Math.max(-1, Math.min(1, correlation));
}

export function spearman(a: Column, b: Column): number {
  const ranks = (values: Column) => byRank(values, (above, tied) => above + tied / 2);
  return pearson(ranks(a), ranks(b));
}

export function kendallTauB(a: Column, b: Column): number {
  let [surplus, untiedInA, untiedInB] = [0, 0, 0];
  for (let first = 1; first < a.length; first++) {
    for (let second = 0; second < first; second++) {
      const inA = Math.sign((a[first] ?? 0) - (a[second] ?? 0));
      const inB = Math.sign((b[first] ?? 0) - (b[second] ?? 0));
      surplus += inA * inB;
      untiedInA += Math.abs(inA);
      untiedInB += Math.abs(inB);
    }
  }
  return surplus / Math.sqrt(untiedInA * untiedInB);
}

/** Lin's coefficient, which unlike Pearson's falls when the sets differ in level or spread. */
export function concordance(a: Column, b: Column): number {
  return (2 * covariance(a, b)) / (variance(a) + variance(b) + (mean(a) - mean(b)) ** 2);
}

/** The mean of a − b, and the limits within which 95% of such differences should lie. */
export function blandAltman(a: Column, b: Column): { bias: number; low: number; high: number } {
  const differences = a.map((value, index) => value - (b[index] ?? 0));
  const [bias, margin] = [mean(differences), 1.96 * standardDeviation(differences)];
  return { bias, low: bias - margin, high: bias + margin };
}

/** The share of the top k that the sets have in common. Contestants who tie for the last places share them. */
export function topOverlap(a: Column, b: Column, k: number): number {
  const shares = (values: Column) => byRank(values, (above, tied) => Math.max(0, Math.min(1, (k - above) / tied)));
  const inB = shares(b);
  return sum(shares(a).map((share, index) => Math.min(share, inB[index] ?? 0))) / k;
}

/** Null if the sets cancel out, so that every contestant has the same total. */
export function cronbachAlpha(sets: readonly Column[]): number | null {
  const [apart, together] = [sum(sets.map(variance)), variance(totals(sets))];
  return together <= NEGLIGIBLE * apart ? null : (sets.length / (sets.length - 1)) * (1 - apart / together);
}

/** Shrout and Fleiss's ICC(2,1): two-way random effects, absolute agreement, one set. */
export function icc21(sets: readonly Column[]): number {
  const [n, k] = [sets[0]?.length ?? 0, sets.length];
  const contestantSquares = (n * variance(totals(sets))) / k;
  const setSquares = n * k * variance(sets.map((set) => mean(set)));
  const errorSquares = n * k * variance(sets.flat()) - contestantSquares - setSquares;
  const [between, bias, error] = [contestantSquares / (n - 1), setSquares / (k - 1), errorSquares / (n - 1) / (k - 1)];
  return (between - error) / (between + (k - 1) * error + (k * (bias - error)) / n);
}

function totals(sets: readonly Column[]): number[] {
  return (sets[0] ?? []).map((_, index) => sum(sets.map((set) => set[index] ?? 0)));
}

function covariance(a: Column, b: Column): number {
  const others = centred(b);
  return mean(centred(a).map((value, index) => value * (others[index] ?? 0)));
}

function variance(values: Column): number {
  return covariance(values, values);
}

/** A number for each contestant, from how many are above it and how many share its rating, itself included. */
function byRank(values: Column, valueAt: (above: number, tied: number) => number): number[] {
  const result = [...values];
  let above = 0;
  for (const tied of tiedRuns(Float64Array.from(values))) {
    for (const index of tied) result[index] = valueAt(above, tied.length);
    above += tied.length;
  }
  return result;
}
