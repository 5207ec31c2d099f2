import { faultError } from "../../runtime/errors.ts";
import { mean } from "../../task/metrics/columns.ts";
import { hasPlainFit } from "./connection.ts";
import { Matrix, solverFor } from "./matrix.ts";
import { battlesBetween } from "./rounds.ts";

const MAX_ITERATIONS = 500;
/** Newton's method squares its error at each step, so after a step this small the rest is far below what is shown. */
const TOLERANCE = 1e-6;
/** In log odds. Far from the maximum, a full Newton step can overshoot. */
const MAX_STEP = 1;

export interface Battles {
  wins: Matrix;
  /** Gives each contestant one extra tie with an imaginary opponent of strength zero, which makes any fit finite. */
  padded: boolean;
}

/** Padded only where there is no other way to a finite fit. */
export function battlesOf(wins: Matrix): Battles {
  return { wins, padded: wins.size > 0 && !hasPlainFit(wins) };
}

/** Maximum-likelihood strengths in log odds: a beats b with probability 1 / (1 + exp(b − a)). */
export function fitStrengths(battles: Battles, start?: readonly number[]): number[] {
  let strengths = start ?? new Array<number>(battles.wins.size).fill(0);
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const { gradient, information } = derivatives(battles, strengths);
    const step = solverFor(information)(gradient);
    const longest = Math.max(...step.map(Math.abs));
    const share = Math.min(1, MAX_STEP / longest);
    const next = strengths.map((strength, index) => strength + share * (step[index] ?? 0));
    if (longest < TOLERANCE) return next;
    strengths = next;
  }
  throw faultError("fit-diverged", "The Bradley-Terry fit did not converge.", "Report this, with the results file.");
}

/** The covariance that strengths, less their mean, would have if every battle were independent. */
export function independentCovariance(battles: Battles, strengths: readonly number[]): Matrix {
  const solve = solverFor(derivatives(battles, strengths).information);
  const columns = strengths.map((_, column) => centred(solve(centred(strengths.map((_, row) => +(row === column))))));
  return new Matrix(strengths.length, (row, column) => columns[column]?.[row] ?? 0);
}

export function centred(values: readonly number[]): number[] {
  const centre = mean(values);
  return values.map((value) => value - centre);
}

/** Without the last digits of a fit, so that contestants with equal results are equal whatever their names. */
export function settled(strength: number): number {
  return Math.round(strength * 1e7) / 1e7;
}

function derivatives({ wins, padded }: Battles, strengths: readonly number[]) {
  const odds = strengths.map(Math.exp);
  // Unpadded, only gaps are determined. A constant in every cell holds the mean where it starts.
  const information = new Matrix(wins.size, () => (padded ? 0 : 1));
  const gradient = odds.map((own, a) => {
    const againstZero = own / (own + 1);
    let surplus = padded ? 0.5 - againstZero : 0;
    if (padded) information.add(a, a, againstZero * (1 - againstZero));
    for (let b = 0; b < odds.length; b++) {
      const battles = battlesBetween(wins, a, b);
      const chance = own / (own + (odds[b] ?? 0));
      const variance = battles * chance * (1 - chance);
      surplus += wins.get(a, b) - battles * chance;
      information.add(a, a, variance);
      information.add(a, b, -variance);
    }
    return surplus;
  });
  return { gradient, information };
}
