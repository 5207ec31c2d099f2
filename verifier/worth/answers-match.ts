import { existsSync } from "node:fs";
import { join } from "node:path";
import { mean, standardDeviation } from "../../runtime/statistics.ts";
import { type Finding, Secret } from "../../task/finding.ts";
import type { Grader } from "../../task/grade.ts";
import { type Scoring, TASK_FILES } from "../../task/schema.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { chanceOfExcess } from "../statistics.ts";
import { type Agreement, agreementOf } from "./agreement.ts";
import type { Scored } from "./blind.ts";
import { driftingFeature } from "./drift.ts";
import * as findings from "./findings.ts";
import { resample } from "./noise.ts";
import { poolingFactor } from "./signal.ts";
import type { Solution, SolutionOnFold, Validation } from "./validation.ts";

/** A fall from validation to test counts past this many standard errors, which repeated rows make a little too small. */
const FALL_DEVIATIONS = 3.6;
/** From here, a fall is measured again on other folds, where there are any. */
const DOUBT_DEVIATIONS = 1.2;
/** The share of its skill that a model may lose on test rows drawn like the training rows. */
const ALLOWED_LOSS = 0.1;
/** The most that it may lose on later rows or new groups. A weak model depends most on its period, so it gets nearest to this. */
const MOST_DRIFT_LOSS = 0.7;
const FEW_GROUPS = 10;
/** How far each label must agree with the next in a smooth series, and how much of that the answers must keep. */
const SMOOTH = { least: 0.7, kept: 0.9 };
/** Under drift, how far the answers' spread may change before it is taken for another unit. */
const MOST_RESCALING = 1.8;
/** Under drift, how many of their own standard deviations the answers may lie from the predictions. */
const MOST_OFFSET = 3;
const LAGS = 48;
const LAG_ROWS = 3000;
const SWAP_CHANCE = 1e-6;

/** One script's results on the test set. */
export interface Tested extends Scored {
  grader: Grader;
}

/** The answers belong to the test rows if a model does about as well on them as it did on validation. */
export async function checkAnswersMatch(
  context: GateContext,
  validation: Validation,
  solution: Solution,
  test: Tested,
  otherFolds: () => Promise<SolutionOnFold[]>,
): Promise<Partial<GateResult>> {
  const { scoring, spec } = context.task;
  const after = agreementOf(scoring, test.predictions, test.grader.perfect());
  const everyRow = [...test.predictions.keys()];
  const found = after(everyRow) || 0;
  const { resampling } = validation;
  const { expected, loss } = await lossOfSkill(scoring, [{ validation, solution }], found, everyRow.length, otherFolds);
  const fall = {
    script: solution.name,
    validationScore: solution.score,
    testScore: test.score,
    validationAgreement: expected,
    testAgreement: found,
  };

  // The builder cannot misplace an answer, and the rebuild gate shows that its files are as it made them.
  const isBuilt = existsSync(join(context.task.path, TASK_FILES.recipe));
  const lag = loss > 0 && !isBuilt ? betterLag(after, everyRow) : undefined;
  if (lag) return { defects: [findings.answersShifted({ ...fall, rows: Math.abs(lag) })] };
  const swap =
    scoring.prediction === "class"
      ? swappedClass(fall, solution.predictions, validation.grader.answers, test)
      : undefined;
  // Agreement is blind to a change of scale, which only the score shows.
  const scaled = scoring.prediction === "number" || scoring.prediction === "custom";
  const fell = loss > ALLOWED_LOSS || swap !== undefined || (scaled && (await scoreFell(validation, solution, test)));
  if (!fell) return {};

  // A publisher's test set of annotations is often from another source, and has no feature column to show that by.
  const isOtherSource = spec.split?.given !== undefined && scoring.kind !== undefined;
  const declared = spec.split?.kind === "time" || spec.split?.kind === "group" || isOtherSource;
  const drifting = declared ? undefined : await driftingFeature(context);
  if (!declared && drifting === undefined) return { defects: [swap ?? findings.unexplainedFall(fall)] };
  const predictable =
    declared && !isBuilt && resampling.units >= FEW_GROUPS && !stillSmooth(scoring, validation.grader, test.grader);
  const allowed = predictable
    ? Math.min(MOST_DRIFT_LOSS, ALLOWED_LOSS + Math.max(0.05, 1 - expected))
    : MOST_DRIFT_LOSS;
  const steepFall = isBuilt ? findings.skillLost : findings.fallBeyondDrift;
  if (loss > allowed) return { defects: [steepFall({ ...fall, loss, allowedLoss: allowed })] };
  if (swap && predictable) return { defects: [swap] };
  const units =
    scoring.prediction === "number"
      ? otherUnits(fall, solution.predictions, validation.grader.answers, test)
      : undefined;
  if (units) return { defects: [units] };
  const splitKind = isOtherSource ? "publisher's" : spec.split?.kind;
  return { warnings: [findings.testHarder({ ...fall, column: drifting, splitKind })] };
}

/** Misplaced answers would break up a smooth series, so a fall on one that is still smooth is put down to drift. */
function stillSmooth(scoring: Scoring, before: Grader, after: Grader): boolean {
  const [known = 0, tested = 0] = [before, after].map((grader) => {
    const answers = grader.perfect();
    return agreementOf(scoring, answers, answers)([...answers.keys()], 1);
  });
  return known >= SMOOTH.least && tested >= SMOOTH.kept * known;
}

/** The share of its agreement on validation that a script lost on the test set; 0 where noise explains the fall. */
async function lossOfSkill(
  scoring: Scoring,
  folds: SolutionOnFold[],
  found: number,
  testRows: number,
  otherFolds?: () => Promise<SolutionOnFold[]>,
): Promise<{ expected: number; loss: number }> {
  const measured = folds.map(({ validation: { grader, resampling }, solution }) => {
    const agreement = agreementOf(scoring, solution.predictions, grader.perfect());
    const error = resampling.errorOf(resampling.resamples.map((rows) => agreement(rows)));
    return {
      value: agreement([...grader.ids.keys()]),
      error,
      testError: error * Math.sqrt(grader.ids.length / testRows),
    };
  });
  const meanOf = (key: "value" | "error" | "testError") => mean(measured.map((fold) => fold[key]));
  const expected = meanOf("value");
  // If the answers are sound, the test rows vary as the validation rows do.
  const deviations =
    (expected - found) / Math.hypot(meanOf("error") * poolingFactor(folds.length), meanOf("testError"));
  // One fold can flatter a script, above all the fold that chose it, so no fall is believed before others are tried.
  if (otherFolds && deviations > DOUBT_DEVIATIONS)
    return lossOfSkill(scoring, [...folds, ...(await otherFolds())], found, testRows);
  return { expected, loss: deviations > FALL_DEVIATIONS && expected > 0 ? 1 - found / expected : 0 };
}

async function scoreFell(
  { grader, resampling, blind }: Validation,
  solution: Solution,
  test: Tested,
): Promise<boolean> {
  const errorOf = async (
    judge: Grader,
    predictions: string[][],
    { resamples, errorOf } = resample(predictions.length),
  ) => errorOf(await judge.scoreMany(resamples.map((rows) => ({ predictions, rows }))));
  const gain = solution.score - blind.score;
  const fall = Math.sign(gain) * (solution.score - test.score);
  if (fall <= ALLOWED_LOSS * Math.abs(gain)) return false;
  const errors = [
    await errorOf(grader, solution.predictions, resampling),
    await errorOf(test.grader, test.predictions),
  ];
  return fall > (FALL_DEVIATIONS + 1) * Math.hypot(...errors);
}

/** Answers that slipped along rows in time order still agree a little, but much better at one offset. */
function betterLag(agreement: Agreement, everyRow: number[]): number | undefined {
  const rows = everyRow.filter((row) => row % Math.ceil(everyRow.length / LAG_ROWS) === 0);
  const lags = Array.from({ length: 2 * LAGS + 1 }, (_, at) => ({
    lag: at - LAGS,
    miss: 1 - agreement(rows, at - LAGS),
  }));
  const best = lags.reduce((a, b) => (b.miss < a.miss ? b : a));
  return best.miss < 0.6 * (lags[LAGS]?.miss ?? 0) ? best.lag : undefined;
}

/** One class that was mostly right on validation and is almost never right on the test set. */
function swappedClass(
  fall: findings.Fall,
  predictions: string[][],
  answers: string[][],
  test: Tested,
): Finding | undefined {
  const precision = (guesses: string[][], truth: string[][]) =>
    new Map(
      [...Map.groupBy(guesses.keys(), (row) => guesses[row]?.[0])].map(([name, rows]) => [
        name,
        { rows: rows.length, hits: rows.filter((row) => truth[row]?.[0] === name).length },
      ]),
    );
  const tested = precision(test.predictions, test.grader.answers);
  for (const [name, before] of precision(predictions, answers)) {
    const after = tested.get(name);
    if (
      !after ||
      before.hits < before.rows / 2 ||
      after.hits > after.rows / 6 ||
      chanceOfExcess(before, after) > SWAP_CHANCE
    )
      continue;
    return findings.classSwapped({
      ...fall,
      label: new Secret(name ?? ""),
      validationPrecision: before.hits / before.rows,
      testPrecision: after.hits / after.rows,
    });
  }
  return undefined;
}

/** Rescaling keeps the order of the answers, so it shows only in their spread and level. */
function otherUnits(
  fall: findings.Fall,
  predictions: string[][],
  answers: string[][],
  test: Tested,
): Finding | undefined {
  const most = MOST_RESCALING + 3 * (1 - fall.validationAgreement);
  for (const target of (answers[0] ?? []).keys()) {
    const [guessed, known, tested, given] = [predictions, answers, test.predictions, test.grader.answers].map((table) =>
      table.map((row) => Number(row[target])),
    ) as [number[], number[], number[], number[]];
    const spread = standardDeviation(given) / standardDeviation(known);
    const spreadOverPredictions = standardDeviation(given) / standardDeviation(tested);
    if ((spread > most && spreadOverPredictions > most) || (spread < 1 / most && spreadOverPredictions < 1 / most)) {
      return findings.answersRescaled({ ...fall, spreadRatio: spread });
    }
    const offset = (a: number[], b: number[]) =>
      Math.abs(mean(a) - mean(b)) / Math.max(standardDeviation(given), standardDeviation(known));
    if (offset(given, tested) > MOST_OFFSET && offset(known, guessed) < 1) {
      return findings.answersOffset({ ...fall, answerMean: mean(given), predictionMean: mean(tested) });
    }
  }
  return undefined;
}
