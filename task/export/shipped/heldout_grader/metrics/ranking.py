"""Each score is the mean over every order of the tied rows, so that a tie gains nothing from the order of the file."""

from collections import defaultdict
from collections.abc import Callable
from math import log2

from ..scoring import Comparison
from .arithmetic import Metric, mean, ratio, tied_runs

# One query's relevances in predicted order, in runs that the prediction ties.
Ranking = list[list[float]]


def each_query(expected: Callable[[Ranking, int], float]) -> Metric:
    def metric(comparison: Comparison) -> float:
        [(relevances, predictions)] = comparison.columns()
        queries = defaultdict(list)
        for query, relevance, prediction in zip(comparison.queries, relevances, predictions, strict=True):
            queries[query].append((float(prediction), float(relevance)))
        return mean(
            expected(tied_runs(rows), comparison.scoring.k or len(rows))
            for rows in queries.values()
            if any(relevance > 0 for _, relevance in rows)
        )

    return metric


def relevant_in(run: list[float]) -> int:
    return sum(relevance > 0 for relevance in run)


def ndcg(ranking: Ranking, k: int) -> float:
    def discounted(gains: list[float]) -> float:
        return sum(gain / log2(place + 2) for place, gain in enumerate(gains[:k]))

    best = sorted((relevance for run in ranking for relevance in run), reverse=True)
    return discounted([gain for run in ranking for gain in [mean(run)] * len(run)]) / discounted(best)


def average_precision(ranking: Ranking, k: int) -> float:
    above, hits_above, total = 0, 0, 0.0
    for run in ranking:
        hits = relevant_in(run)
        chance_of_another = ratio(hits - 1, len(run) - 1)
        for before in range(min(len(run), k - above)):
            total += hits / len(run) * (hits_above + 1 + before * chance_of_another) / (above + before + 1)
        above += len(run)
        hits_above += hits
    return total / min(hits_above, k)


def reciprocal_rank(ranking: Ranking, k: int) -> float:
    first = next(place for place, run in enumerate(ranking) if relevant_in(run))
    above, size, hits = sum(map(len, ranking[:first])), len(ranking[first]), relevant_in(ranking[first])
    chance_of_none_yet, total = 1.0, 0.0
    for before in range(min(size - hits + 1, k - above)):
        chance_here = chance_of_none_yet * hits / (size - before)
        total += chance_here / (above + before + 1)
        chance_of_none_yet -= chance_here
    return total


METRICS: dict[str, Metric] = {
    "ndcg": each_query(ndcg),
    "map": each_query(average_precision),
    "mrr": each_query(reciprocal_rank),
}
