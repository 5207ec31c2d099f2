import { mean, ratio } from "../../runtime/statistics.ts";
import type { Scoring } from "../schema.ts";
import { columnOf, meanOverRows, meanOverTargets } from "./columns.ts";
import { encodeClasses, f1Of, type Tally, tallier, totalOf } from "./confusion.ts";
import { commonestOfEach, eachTarget } from "./constants.ts";
import { type Comparison, type Metric, perTargetNote, type Scorer } from "./metric.ts";

/**
 * What metrics for a predicted class share.
 * @public
 */
export const CLASSES = {
  direction: "higher",
  perfect: 1,
  target: "classes",
  prediction: () => "class",
  constant: commonestOfEach,
} satisfies Partial<Metric>;

/**
 * Applies `score` to the tallies of each target's classes, and averages over the targets.
 * @public
 */
export function fromTallies(score: (tallies: Tally[]) => number): Metric["prepare"] {
  return (comparison) =>
    meanOverTargets(comparison, (actual, predicted) => {
      const tally = tallier(comparison.scoring.classes ?? [], actual, predicted);
      return (weights) => score(tally(weights));
    });
}

/**
 * Applies `score` to the positive class's tally in each target.
 * @public
 */
export function fromPositives(score: (tallies: Tally[]) => number): Metric["prepare"] {
  return ({ scoring, answers, predictions }: Comparison): Scorer => {
    const talliers = scoring.targets.map((_, column) =>
      tallier([scoring.positiveClass ?? ""], columnOf(answers, column), columnOf(predictions, column)),
    );
    return (weights) => score(talliers.map((tally) => tally(weights)[0] as Tally));
  };
}

const allPositive = eachTarget((_, { positiveClass }) => positiveClass ?? "");

/** Several two-class targets are the labels of one multi-label problem. */
const isMultiLabel = ({ targets, classes }: Scoring) => targets.length > 1 && classes?.length === 2;

const macroF1 = (tallies: Tally[]) =>
  mean(tallies.filter(({ actual, predicted }) => actual + predicted > 0).map((tally) => f1Of(tally)));

const rowsIn = (tallies: Tally[]) => totalOf(tallies, ({ actual }) => actual);

const F1 = "F1 is `2 TP / (2 TP + FP + FN)`.";

/** An F1 averaged over the classes of a target or, as in scikit-learn, over the labels of a multi-label task. */
function averagedF1(average: (tallies: Tally[]) => number, how: string) {
  return {
    explain: (scoring) =>
      isMultiLabel(scoring)
        ? `${F1} It is taken for \`${scoring.positiveClass}\` in each target, and averaged ${how}.`
        : `${F1} It is taken for each class, and averaged ${how}.${perTargetNote(scoring)}`,
    prepare: (comparison) => (isMultiLabel(comparison.scoring) ? fromPositives : fromTallies)(average)(comparison),
    constant: (scoring, targets) => (isMultiLabel(scoring) ? allPositive : commonestOfEach)(scoring, targets),
  } satisfies Partial<Metric>;
}

/** How far the right predictions exceed those expected by chance, times the number of rows. */
function excessAgreement(tallies: Tally[]): number {
  const rows = rowsIn(tallies);
  return totalOf(tallies, ({ actual, predicted, correct }) => correct * rows - actual * predicted);
}

export const accuracy: Metric = {
  ...CLASSES,
  name: "accuracy",
  aliases: ["acc"],
  label: "accuracy",
  favoursCommonClasses: true,
  explain: (scoring) => `The score is the share of rows whose class is predicted correctly.${perTargetNote(scoring)}`,
  prepare: fromTallies((tallies) => totalOf(tallies, ({ correct }) => correct) / rowsIn(tallies)),
};

export const balancedAccuracy: Metric = {
  ...CLASSES,
  name: "balanced_accuracy",
  label: "balanced accuracy",
  explain: (scoring) =>
    `The score is the share of each class's rows that are predicted correctly, averaged over the classes.${perTargetNote(scoring)}`,
  prepare: fromTallies((tallies) =>
    mean(tallies.filter(({ actual }) => actual > 0).map(({ actual, correct }) => correct / actual)),
  ),
};

/**
 * What the metrics share that score only the positive class of two.
 * @public
 */
export const TWO_CLASSES = {
  ...CLASSES,
  target: "two-classes",
  prediction: ({ classes }) => (classes === 2 ? "class" : undefined),
  constant: allPositive,
} satisfies Partial<Metric>;

export const f1: Metric = {
  ...TWO_CLASSES,
  name: "f1",
  aliases: ["f1_binary", "binary_f1"],
  label: "F1 score",
  explain: (scoring) => `${F1} The positive class is \`${scoring.positiveClass}\`.${perTargetNote(scoring)}`,
  prepare: fromPositives(macroF1),
};

export const f1Macro: Metric = {
  ...CLASSES,
  name: "f1_macro",
  aliases: ["macro_f1"],
  label: "macro-averaged F1 score",
  ...averagedF1(macroF1, "with equal weights"),
};

export const f1Weighted: Metric = {
  ...CLASSES,
  name: "f1_weighted",
  aliases: ["weighted_f1"],
  label: "weighted F1 score",
  ...averagedF1((tallies) => {
    const weighted = totalOf(tallies, (tally) => tally.actual * f1Of(tally));
    return ratio(weighted, rowsIn(tallies));
  }, "in proportion to the number of rows that truly have it"),
};

export const mcc: Metric = {
  ...CLASSES,
  name: "mcc",
  aliases: ["matthews", "matthews_corrcoef"],
  label: "Matthews correlation coefficient",
  explain: (scoring) =>
    `The score is the correlation of predicted and true classes, from -1 to 1. A constant prediction scores 0.${perTargetNote(scoring)}`,
  prepare: fromTallies((tallies) => {
    const spread = (side: keyof Tally) => rowsIn(tallies) ** 2 - totalOf(tallies, (tally) => tally[side] ** 2);
    return ratio(excessAgreement(tallies), Math.sqrt(spread("actual") * spread("predicted")));
  }),
};

export const cohenKappa: Metric = {
  ...CLASSES,
  name: "cohen_kappa",
  aliases: ["kappa"],
  label: "Cohen's kappa",
  explain: (scoring) =>
    `The score is \`(accuracy - chance) / (1 - chance)\`, where \`chance\` is the accuracy expected of the same predictions in random order.${perTargetNote(scoring)}`,
  prepare: fromTallies((tallies) => {
    const chance = totalOf(tallies, ({ actual, predicted }) => actual * predicted);
    return ratio(excessAgreement(tallies), rowsIn(tallies) ** 2 - chance);
  }),
};

export const qwk: Metric = {
  ...CLASSES,
  name: "qwk",
  aliases: ["quadratic_kappa"],
  label: "quadratic weighted kappa",
  target: "ordered-classes",
  explain: (scoring) =>
    `The classes are in the order ${scoring.classes?.map((name) => `\`${name}\``).join(", ")}. A mistake costs the ` +
    "square of the number of places between the predicted and the true class. The score is 1 minus the total cost " +
    `divided by that expected of the same predictions in random order.${perTargetNote(scoring)}`,
  prepare: (comparison) =>
    meanOverTargets(comparison, (actualCells, predictedCells) => {
      const classes = comparison.scoring.classes ?? [];
      const codes = new Map(classes.map((name, code) => [name, code]));
      const actual = Float64Array.from(encodeClasses(actualCells, codes));
      const predicted = encodeClasses(predictedCells, codes);
      const cost = meanOverRows(actual.map((place, row) => (place - (predicted[row] as number)) ** 2));
      const tally = tallier(classes, actualCells, predictedCells);
      return (weights) => {
        const tallies = tally(weights);
        const expected = totalOf(tallies, (truth, from) =>
          totalOf(tallies, (guess, to) => truth.actual * guess.predicted * (from - to) ** 2),
        );
        return 1 - ratio(cost(weights), expected / rowsIn(tallies) / rowsIn(tallies), 1);
      };
    }),
};
