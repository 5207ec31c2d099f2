// From the predictions of a task's honest solutions to what task.json freezes.
import { identifier } from "../../runtime/sql.ts";
import type { Grader } from "../../task/grade.ts";
import { isBetter } from "../../task/reward.ts";
import { type Calibrated, type Direction, splitColumns } from "../../task/schema.ts";
import { columnsOf } from "../context.ts";
import type { GateContext } from "../gate.ts";
import { bestOf, type Scored } from "../worth/blind.ts";
import { blocksOf, type Resampling, resample } from "../worth/noise.ts";
import { anchorsFor, difficultyOf, type Scores } from "./anchors.ts";

export const LABEL_BLIND = "label-blind";
/** Stands for a gap that no resample varies, since JSON has no infinity. */
const MOST_HEADROOM = 99;

type Side = "validation" | "test";

/** A score from an earlier verification has no predictions, so no gap to it can be shown to be real. */
type Result = Pick<Scored, "score"> & Partial<Scored>;

/** One solution's results on the fold of seed 0 and on the test set. */
export type Entrant = { name: string } & Record<Side, Result>;

export interface ScoredRows {
  grader: Grader;
  resampling: Resampling;
}

interface Entrants {
  blind: Entrant;
  yardsticks: Entrant[];
  /** The winners of searches. */
  others: Entrant[];
}

export async function measureCalibration(
  { blind, yardsticks, others }: Entrants,
  rows: Record<Side, ScoredRows>,
  direction: Direction,
): Promise<Calibrated> {
  const leader = (entrants: Entrant[], side: Side) =>
    bestOf(
      entrants.map((entrant) => ({ entrant, score: entrant[side].score })),
      direction,
    ).entrant;
  // A yardstick that lost on validation may win on the test rows, and would then be paid as if it showed skill.
  const baselineOn = (side: Side) => leader([blind, ...yardsticks], side);
  const best = leader([blind, ...yardsticks, ...others], "test");

  async function measure(side: Side): Promise<{ scores: Scores; headroom: number }> {
    const { grader } = rows[side];
    const baseline = baselineOn(side);
    const top = isBetter(best[side].score, baseline[side].score, direction) ? best : baseline;
    const errorAgainst = await pairedErrors(rows[side], top[side]);
    const gap = Math.abs(top[side].score - baseline[side].score);
    // In the schema's order, so that a rebuild that keeps these anchors writes the same bytes.
    const scores = {
      blind: blind[side].score,
      baseline: baseline[side].score,
      perfect: await grader.score(grader.perfect()),
      best: top[side].score,
      gainError: (await errorAgainst(blind[side])) ?? 0,
    };
    return { scores, headroom: gap === 0 ? 0 : gap / ((await errorAgainst(baseline[side])) ?? Infinity) };
  }
  const [validation, test] = [await measure("validation"), await measure("test")];
  // The search chose on the validation rows and `best` on the test rows, so either gap alone may be luck.
  const headroom = Math.floor(100 * Math.min(validation.headroom, test.headroom, MOST_HEADROOM)) / 100;
  return {
    reward: {
      formula: 2,
      validation: anchorsFor(validation.scores, headroom, direction),
      test: anchorsFor(test.scores, headroom, direction),
    },
    calibration: {
      headroom: others.length > 0 ? headroom : null,
      difficulty: others.length > 0 ? difficultyOf(test.scores, headroom) : null,
      baseline: baselineOn("test").name,
      best: best.name,
      ladder: [blind, ...yardsticks, ...others].map(({ name, validation, test }) => ({
        name,
        validation: validation.score,
        test: test.score,
      })),
    },
  };
}

/** Gives the standard error of the difference between one result and any other, on the same resamples. */
export async function pairedErrors({ grader, resampling }: ScoredRows, one: Result) {
  async function resampled({ predictions }: Result): Promise<number[] | undefined> {
    const grades = predictions && (await grader.judge(resampling.resamples.map((rows) => ({ predictions, rows }))));
    return grades?.map((grade) => (grade.valid ? grade.score : Number.NaN));
  }
  const own = await resampled(one);
  return async (other: Result) => {
    const theirs = own && (await resampled(other));
    const differences = (theirs && own.map((score, at) => score - (theirs[at] as number))) ?? [];
    // An imported grader may refuse every resample, which would otherwise pass for an error of 0.
    return differences.filter(Number.isFinite).length > 1 ? resampling.errorOf(differences) : undefined;
  };
}

/** Test rows are resampled as they were split: by group, by query or in runs of time. */
export async function resampleTestRows(
  { task, database }: GateContext,
  grader: Grader,
  secret?: string,
): Promise<ScoredRows> {
  const { split } = task.spec;
  const rows = grader.ids.length;
  const columns = split?.kind === "group" || split?.kind === "time" ? splitColumns(split) : [];
  const [shown, hidden] = [await columnsOf(database, "test"), await columnsOf(database, "split_keys")];
  const keys = columns
    .filter((name) => shown.includes(name) || hidden.includes(name))
    .map((name) => `${shown.includes(name) ? "test" : "split_keys"}.${identifier(name)}`);
  const { queries } = grader;
  if (keys.length === 0) return { grader, resampling: resample(rows, queries && ((row) => queries[row]), secret) };

  const id = identifier(task.scoring.idColumn);
  const order = keys.map((key) => `TRY_CAST(${key} AS DOUBLE), TRY_CAST(${key} AS TIMESTAMP), ${key}`);
  const ranks = await database.rows(`
    SELECT rank() OVER (ORDER BY ${order.join(", ")}) - 1 AS place
    FROM answers LEFT JOIN test USING (${id}) ${hidden.length > 0 ? `LEFT JOIN split_keys USING (${id})` : ""}
    ORDER BY answers."#row"`);
  const unitAt = split?.kind === "time" ? blocksOf(rows) : (place: number) => place;
  return { grader, resampling: resample(rows, (row) => unitAt(Number(ranks[row]?.place)), secret) };
}
