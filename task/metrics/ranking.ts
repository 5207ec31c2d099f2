import { mean, ratio, sum } from "../../runtime/statistics.ts";
import type { Scoring } from "../schema.ts";
import { columnOf, numbersOf, tiedRuns } from "./columns.ts";
import { ANY_NUMBER, type Metric, type Naming } from "./metric.ts";

/** One query's relevances in predicted order, in runs that the prediction ties. */
type Ranking = number[][];

interface Definition extends Naming {
  explanation: string;
  /** The mean over every order of the tied rows, so that a tie gains nothing from the order of the file. */
  expected(ranking: Ranking, k: number): number;
}

function explainRanking(explanation: string, { queryColumn, k }: Scoring): string {
  return (
    `Rows with the same \`${queryColumn}\` are ranked by prediction, highest first` +
    `${k === undefined ? "" : `, and only the first ${k} places count`}. ${explanation} ` +
    "Tied rows score the mean over all their orders. The score is the mean over the queries that have a relevant row."
  );
}

/**
 * A metric that is the mean of one score for each query.
 * @public
 */
export function rankingMetric({ explanation, expected, ...facts }: Definition): Metric {
  return {
    ...facts,
    direction: "higher",
    perfect: 1,
    target: "relevance",
    range: ANY_NUMBER,
    cutOff: {},
    prediction: ({ targets }) => (targets === 1 ? "rank-score" : undefined),
    explain: (scoring) => explainRanking(explanation, scoring),
    constant: () => ["0"],
    prepare({ scoring, answers, predictions, queries }) {
      const relevance = numbersOf(columnOf(answers, 0));
      const predicted = numbersOf(columnOf(predictions, 0));
      const scoreOf = (rows: number[]) => {
        if (!rows.some((row) => (relevance[row] as number) > 0)) return undefined;
        const ranking = tiedRuns(predicted, rows).map((run) => run.map((row) => relevance[row] as number));
        return expected(ranking, scoring.k ?? Number.POSITIVE_INFINITY);
      };
      const groups = [...Map.groupBy(answers.keys(), (row) => queries?.[row]).values()];
      const whole = groups.map(scoreOf);
      return (weights) => {
        let [total, count] = [0, 0];
        for (const [index, rows] of groups.entries()) {
          const drawn = rows.filter((row) => (weights[row] as number) > 0);
          const score = drawn.length === rows.length ? whole[index] : scoreOf(drawn);
          if (score === undefined) continue;
          // A query that a resample draws twice counts twice. It does not become one query of twice the length.
          const weight = mean(drawn.map((row) => weights[row] as number));
          total += weight * score;
          count += weight;
        }
        return ratio(total, count);
      };
    },
  };
}

const relevantIn = (run: number[]) => run.filter((relevance) => relevance > 0).length;

const discounted = (gains: number[], k: number) =>
  sum(gains.slice(0, k).map((gain, place) => gain / Math.log2(place + 2)));

export const ndcg = rankingMetric({
  name: "ndcg",
  aliases: ["ndcg_at_k"],
  label: "normalised discounted cumulative gain",
  explanation: "A query scores the sum of `relevance / log2(1 + place)`, divided by that of the best order.",
  expected(ranking, k) {
    const gains = ranking.flatMap((run) => new Array<number>(run.length).fill(mean(run)));
    const best = ranking.flat().sort((a, b) => b - a);
    return discounted(gains, k) / discounted(best, k);
  },
});

export const map = rankingMetric({
  name: "map",
  label: "mean average precision",
  explanation:
    "A row is relevant if its target is above 0. A query scores the sum of the precision at each relevant row, " +
    "divided by the most relevant rows that could be placed.",
  expected(ranking, k) {
    let [above, hitsAbove, total] = [0, 0, 0];
    for (const run of ranking) {
      const hits = relevantIn(run);
      const chanceOfAnother = ratio(hits - 1, run.length - 1);
      for (let before = 0; before < Math.min(run.length, k - above); before++) {
        total += ((hits / run.length) * (hitsAbove + 1 + before * chanceOfAnother)) / (above + before + 1);
      }
      above += run.length;
      hitsAbove += hits;
    }
    return total / Math.min(hitsAbove, k);
  },
});

export const mrr = rankingMetric({
  name: "mrr",
  label: "mean reciprocal rank",
  explanation: "A row is relevant if its target is above 0. A query scores 1 over the place of its first relevant row.",
  expected(ranking, k) {
    const first = ranking.findIndex((run) => relevantIn(run) > 0);
    const run = ranking[first] ?? [];
    const [above, hits] = [ranking.slice(0, first).flat().length, relevantIn(run)];
    let [chanceOfNoneYet, total] = [1, 0];
    for (let before = 0; before <= run.length - hits && above + before < k; before++) {
      const chanceHere = (chanceOfNoneYet * hits) / (run.length - before);
      total += chanceHere / (above + before + 1);
      chanceOfNoneYet -= chanceHere;
    }
    return total;
  },
});
