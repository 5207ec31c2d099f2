import { mean, ratio, sum } from "../../runtime/statistics.ts";
import type { Scoring } from "../schema.ts";
import { columnOf, meanOverRows, numbersOf, tiedRuns } from "./columns.ts";
import { type Comparison, type Metric, perTargetNote, type Scorer } from "./metric.ts";

/** For each submission column, 1 on the rows where the event that it predicts took place. */
export function outcomesOf(scoring: Scoring, answers: string[][]): Float64Array[] {
  const indicator = (column: number, name?: string) => new Float64Array(answers.map((row) => +(row[column] === name)));
  return scoring.prediction === "probability"
    ? scoring.targets.map((_, column) => indicator(column, scoring.positiveClass))
    : scoring.submissionColumns.map((name) => indicator(0, name));
}

function forecastsOf({ scoring, answers, predictions }: Comparison) {
  return outcomesOf(scoring, answers).map((outcomes, column) => ({
    outcomes,
    probabilities: numbersOf(columnOf(predictions, column)),
  }));
}

/**
 * What metrics for predicted probabilities share.
 * @public
 */
export const PROBABILITIES = {
  target: "classes",
  range: { min: 0, max: 1 },
  prediction({ targets, classes }) {
    if (classes === 2) return "probability";
    return targets === 1 ? "class-probabilities" : undefined;
  },
  constant: (scoring, targets) => outcomesOf(scoring, targets).map((outcomes) => String(mean(outcomes))),
} satisfies Partial<Metric>;

const AREA = { ...PROBABILITIES, direction: "higher", perfect: 1 } as const;
const LOSS = { ...PROBABILITIES, direction: "lower", perfect: 0 } as const;

/** How many positive and negative rows share one prediction. */
type Step = (positives: number, negatives: number) => void;

/** The area under a curve, given a walk over the predictions from highest to lowest; undefined if it has none. */
type Area = (walk: (step: Step) => void) => number | undefined;

/** The mean area over the columns that have one, so that a class that is absent neither helps nor hurts. */
function meanArea(comparison: Comparison, area: Area, whenUndefined: number): Scorer {
  const columns = forecastsOf(comparison).map(({ outcomes, probabilities }) => ({
    outcomes,
    runs: tiedRuns(probabilities),
  }));
  return (weights) => {
    const areas = columns.flatMap(({ outcomes, runs }) => {
      const walk = (step: Step) => {
        for (const run of runs) {
          let [rows, positives] = [0, 0];
          for (const row of run) {
            rows += weights[row] as number;
            positives += (weights[row] as number) * (outcomes[row] as number);
          }
          step(positives, rows - positives);
        }
      };
      return area(walk) ?? [];
    });
    return mean(areas, whenUndefined);
  };
}

const rocArea: Area = (walk) => {
  let [positives, negatives, wellOrdered] = [0, 0, 0];
  walk((tiedPositives, tiedNegatives) => {
    wellOrdered += tiedNegatives * (positives + tiedPositives / 2);
    positives += tiedPositives;
    negatives += tiedNegatives;
  });
  return positives > 0 && negatives > 0 ? wellOrdered / (positives * negatives) : undefined;
};

const precisionArea: Area = (walk) => {
  let [positives, rows, total] = [0, 0, 0];
  walk((tiedPositives, tiedNegatives) => {
    positives += tiedPositives;
    rows += tiedPositives + tiedNegatives;
    total += tiedPositives * ratio(positives, rows);
  });
  return positives > 0 ? total / positives : undefined;
};

/** The mean loss over rows: summed over the columns of one target's classes, averaged over separate targets. */
function meanLoss(comparison: Comparison, loss: (outcome: number, probability: number) => number): Scorer {
  const scorers = forecastsOf(comparison).map(({ outcomes, probabilities }) =>
    meanOverRows(outcomes.map((outcome, row) => loss(outcome, probabilities[row] as number))),
  );
  return (weights) => sum(scorers.map((scorer) => scorer(weights))) / comparison.scoring.targets.length;
}

/** Only a probability of 0 is moved, so that the loss is finite and perfect answers still score exactly 0. */
const surprise = (probability: number) => Math.log(1 / Math.min(Math.max(probability, Number.EPSILON), 1));

function classLogLoss({ scoring, answers, predictions }: Comparison): Scorer {
  const columns = new Map(scoring.submissionColumns.map((name, column) => [name, column]));
  const losses = predictions.map((cells, row) => {
    const probabilities = cells.map(Number);
    const ofTruth = probabilities[columns.get(answers[row]?.[0] ?? "") ?? -1] ?? 0;
    return surprise(ratio(ofTruth, sum(probabilities), 1 / cells.length));
  });
  return meanOverRows(losses);
}

function explainCurve(sentence: string): Metric["explain"] {
  return (scoring) =>
    scoring.prediction === "probability"
      ? `${sentence} The positive class is \`${scoring.positiveClass}\`.${perTargetNote(scoring)}`
      : `${sentence} Each class in turn is the positive one, and the results are averaged with equal weights.`;
}

export const rocAuc: Metric = {
  ...AREA,
  name: "roc_auc",
  aliases: ["auc", "auroc", "auc_roc", "roc_auc_ovr"],
  label: "area under the ROC curve",
  explain: explainCurve(
    "The score is the chance that a positive row is given a higher probability than a negative one; a tie counts as half.",
  ),
  prepare: (comparison) => meanArea(comparison, rocArea, 0.5),
};

export const gini: Metric = {
  ...AREA,
  name: "gini",
  aliases: ["normalized_gini"],
  label: "normalised Gini coefficient",
  advisedForTwoClasses: true,
  explain: explainCurve("The score is twice the area under the ROC curve, minus 1."),
  prepare(comparison) {
    const area = rocAuc.prepare(comparison);
    return (weights) => 2 * area(weights) - 1;
  },
};

export const averagePrecision: Metric = {
  ...AREA,
  name: "average_precision",
  aliases: ["ap", "pr_auc", "auprc"],
  label: "average precision",
  advisedForTwoClasses: true,
  explain: explainCurve(
    "The score is the mean, over positive rows, of the precision among the rows given at least as high a probability.",
  ),
  prepare: (comparison) => meanArea(comparison, precisionArea, 0),
};

export const logLoss: Metric = {
  ...LOSS,
  name: "log_loss",
  aliases: ["cross_entropy", "binary_logloss", "multi_logloss", "mlogloss"],
  label: "log loss",
  explain: (scoring) =>
    "The score is the mean of `-ln(p)`, where `p` is the probability given to the true class, taken as at least 2.2e-16." +
    (scoring.prediction === "probability" ? perTargetNote(scoring) : " Each row is first divided by its sum."),
  prepare: (comparison) =>
    comparison.scoring.prediction === "probability"
      ? meanLoss(comparison, (outcome, probability) => surprise(outcome ? probability : 1 - probability))
      : classLogLoss(comparison),
};

export const brier: Metric = {
  ...LOSS,
  name: "brier",
  aliases: ["brier_score_loss"],
  label: "Brier score",
  advisedForTwoClasses: true,
  explain: (scoring) =>
    scoring.prediction === "probability"
      ? `The score is the mean of \`(p - y)^2\`, where \`y\` is 1 for \`${scoring.positiveClass}\` and 0 otherwise.${perTargetNote(scoring)}`
      : "The score is the mean over rows of `(p - y)^2` summed over the classes, where `y` is 1 for the true class and 0 for the rest.",
  prepare: (comparison) => meanLoss(comparison, (outcome, probability) => (outcome - probability) ** 2),
};
