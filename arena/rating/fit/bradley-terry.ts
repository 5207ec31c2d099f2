import { faultError } from "../../../runtime/errors.ts";
import { mean } from "../../../runtime/statistics.ts";
import { battlesBetween } from "../results/rounds.ts";
import { hasFiniteFit } from "./connectivity.ts";
import { choleskySolver, Matrix } from "./matrix.ts";

const MAX_ITERATIONS = 500;
/** Newton's method squares its error at each step, so after a step this small the rest is far below what is shown. */
const TOLERANCE = 1e-6;
/** In log odds. Far from the maximum, a full Newton step can overshoot. */
const MAX_STEP = 1;

export interface WinTable {
  wins: Matrix;
  /** Gives each contestant one extra tie with an imaginary opponent of strength zero, which makes any fit finite. */
  padded: boolean;
}

/** Pads the wins only if they give no finite fit as they are. */
export function winTableOf(wins: Matrix): WinTable {
  return { wins, padded: wins.size > 0 && !hasFiniteFit(wins) };
}

/** Maximum-likelihood strengths in log odds: a beats b with probability 1 / (1 + exp(b − a)). */
export function fitStrengths(table: WinTable, start?: readonly number[]): number[] {
  let strengths = start ?? new Array<number>(table.wins.size).fill(0);
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const { gradient, information } = derivatives(table, strengths);
    const step = choleskySolver(information)(gradient);
    const longest = Math.max(...step.map(Math.abs));
    const damping = Math.min(1, MAX_STEP / longest);
    const next = strengths.map((strength, index) => strength + damping * (step[index] ?? 0));
    if (longest < TOLERANCE) return next;
    strengths = next;
  }
  throw faultError("fit-diverged", "The Bradley-Terry fit did not converge.", "Report this, with the results file.");
}

/** The covariance that strengths, less their mean, would have if every battle were independent. */
export function independentCovariance(table: WinTable, strengths: readonly number[]): Matrix {
  const solve = choleskySolver(derivatives(table, strengths).information);
  const columns = strengths.map((_, column) => centred(solve(centred(strengths.map((_, row) => +(row === column))))));
  return new Matrix(strengths.length, (row, column) => columns[column]?.[row] ?? 0);
}

export function centred(values: readonly number[]): number[] {
  const centre = mean(values);
  return values.map((value) => value - centre);
}

/** Drops a fit's rounding noise, so that contestants with equal results come out equal whatever their order. */
export function roundOff(strength: number): number {
  return Math.round(strength * 1e7) / 1e7;
}

function derivatives({ wins, padded }: WinTable, strengths: readonly number[]) {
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
