import { mean, ratio } from "../../runtime/statistics.ts";
import type { Scoring } from "../schema.ts";
import { byFrequency, labelsOf, meanOverRows } from "./columns.ts";
import { f1Of, type Tally } from "./confusion.ts";
import { bestCandidate } from "./constants.ts";
import type { Comparison, Metric, Naming } from "./metric.ts";

/** A row's labels: the words of its one target, or the names of the targets that are positive. */
function labelsIn({ targets, positiveClass }: Scoring, row: string[]): string[] {
  return targets.length === 1 ? labelsOf(row[0] ?? "") : targets.filter((_, column) => row[column] === positiveClass);
}

function rowWith({ targets, classes, positiveClass }: Scoring, labels: string[]): string[] {
  if (targets.length === 1) return [labels.join(" ")];
  const negativeClass = classes?.find((name) => name !== positiveClass);
  return targets.map((target) => (labels.includes(target) ? positiveClass : negativeClass) ?? "");
}

function overlaps({ scoring, answers, predictions }: Comparison): Tally[] {
  return answers.map((answer, row) => {
    const actual = new Set(labelsIn(scoring, answer));
    const predicted = labelsIn(scoring, predictions[row] ?? []);
    return { actual: actual.size, predicted: predicted.length, correct: predicted.filter((l) => actual.has(l)).length };
  });
}

function commonestLabels(scoring: Scoring, targets: string[][]): string[] {
  return byFrequency(targets.flatMap((row) => labelsIn(scoring, row))).map(([label]) => label);
}

/** The search for a constant stops at sets of this size. */
const LARGEST_CONSTANT_SET = 100;

/**
 * A metric that compares each row's set of labels with the true set.
 * @public
 */
export function labelSetMetric(facts: Naming & Pick<Metric, "explain" | "prepare">): Metric {
  return {
    ...facts,
    direction: "higher",
    perfect: 1,
    target: "labels",
    prediction({ targets, classes }) {
      if (targets === 1) return "label-set";
      return classes === 2 ? "class" : undefined;
    },
    constant(scoring, targets) {
      const labels = commonestLabels(scoring, targets).slice(0, LARGEST_CONSTANT_SET);
      const sets = [...labels.map((_, last) => labels.slice(0, last + 1)), []];
      const candidates = sets.map((set) => rowWith(scoring, set));
      return bestCandidate(facts.prepare, scoring, targets, candidates);
    },
  };
}

export const f1Micro = labelSetMetric({
  name: "f1_micro",
  aliases: ["micro_f1"],
  label: "micro-averaged F1 score",
  explain: () => "The score is `2 TP / (2 TP + FP + FN)`, with every label of every row counted together.",
  prepare(comparison) {
    const tallies = overlaps(comparison);
    const correct = meanOverRows(tallies.map((tally) => tally.correct));
    const named = meanOverRows(tallies.map((tally) => tally.actual + tally.predicted));
    return (weights) => ratio(2 * correct(weights), named(weights), 1);
  },
});

export const f1Samples = labelSetMetric({
  name: "f1_samples",
  aliases: ["samples_f1", "mean_f1"],
  label: "mean F1 score over rows",
  explain: () =>
    "Each row scores `2 TP / (2 TP + FP + FN)` over its own labels, or 1 if it has none and none is predicted. " +
    "The score is the mean over rows.",
  prepare: (comparison) => meanOverRows(overlaps(comparison).map((tally) => f1Of(tally, 1))),
});

export const f1Labels = labelSetMetric({
  name: "f1_labels",
  aliases: ["labelwise_f1"],
  label: "mean F1 score over labels",
  hint: "the macro average",
  explain: () =>
    "Each label scores `2 TP / (2 TP + FP + FN)` over all rows. " +
    "The score is the mean over the labels that are true or predicted on some row.",
  prepare({ scoring, answers, predictions }) {
    const [actual, predicted] = [answers, predictions].map((rows) => rows.map((row) => labelsIn(scoring, row)));
    return (weights) => {
      const tallies = new Map<string, Tally>();
      const tallyOf = (label: string) =>
        tallies.get(label) ?? (tallies.set(label, { actual: 0, predicted: 0, correct: 0 }).get(label) as Tally);
      for (const [row, weight] of weights.entries()) {
        if (weight === 0) continue;
        for (const label of actual?.[row] ?? []) tallyOf(label).actual += weight;
        for (const label of predicted?.[row] ?? []) {
          tallyOf(label).predicted += weight;
          if (actual?.[row]?.includes(label)) tallyOf(label).correct += weight;
        }
      }
      return mean([...tallies.values()].map((tally) => f1Of(tally)).sort(), 1);
    };
  },
});

/** A repeated label takes up a place and earns nothing. */
function precisionAtHits(answer: string, prediction: string, k: number): number {
  const unfound = new Set(labelsOf(answer));
  const findable = Math.min(unfound.size, k);
  let [hits, total] = [0, 0];
  for (const [place, label] of (prediction.match(/\S+/g) ?? []).slice(0, k).entries()) {
    if (unfound.delete(label)) total += ++hits / (place + 1);
  }
  return ratio(total, findable, 1);
}

export const mapAtK: Metric = {
  name: "map_at_k",
  aliases: ["mapk"],
  label: "mean average precision at k",
  direction: "higher",
  perfect: 1,
  target: "labels",
  cutOff: { default: 3 },
  prediction: ({ targets }) => (targets === 1 ? "ranked-labels" : undefined),
  explain: ({ k }) =>
    `Only a row's first ${k} labels count. Each right one earns the share of right labels up to its place, and the ` +
    `sum is divided by the number of true labels or by ${k}, whichever is less. The score is the mean over rows.`,
  prepare: ({ scoring, answers, predictions }) =>
    meanOverRows(
      answers.map(([answer = ""], row) => precisionAtHits(answer, predictions[row]?.[0] ?? "", scoring.k ?? Infinity)),
    ),
  constant: (scoring, targets) => [commonestLabels(scoring, targets).slice(0, scoring.k).join(" ")],
};
