import sys
from collections import Counter
from collections.abc import Callable
from math import log1p, sqrt

from .arithmetic import Metric, mean, ratio

Column = Callable[[list[float], list[float]], float]


def each_target(score: Column) -> Metric:
    return lambda comparison: mean(
        score(list(map(float, actual)), list(map(float, predicted))) for actual, predicted in comparison.columns()
    )


def mean_error(error: Callable[[float, float], float]) -> Column:
    return lambda actual, predicted: mean(map(error, actual, predicted))


squared_error = mean_error(lambda actual, predicted: (actual - predicted) ** 2)
squared_log_error = mean_error(lambda actual, predicted: (log1p(actual) - log1p(predicted)) ** 2)


def relative_error(actual: float, predicted: float) -> float:
    return abs(actual - predicted) / max(abs(actual), sys.float_info.epsilon)


def centred(values: list[float]) -> list[float]:
    """Values minus their mean. One value is subtracted first, so that equal values give exact zeros."""
    offset = mean(value - values[0] for value in values)
    return [value - values[0] - offset for value in values]


def variance(values: list[float]) -> float:
    return mean(value**2 for value in centred(values))


def r2(actual: list[float], predicted: list[float]) -> float:
    error = squared_error(actual, predicted)
    return 1 - ratio(error, variance(actual), error > 0)


def correlation(first: list[float], second: list[float]) -> float:
    covariance = mean(x * y for x, y in zip(centred(first), centred(second), strict=True))
    result = ratio(covariance, sqrt(variance(first)) * sqrt(variance(second)))
    # Rounding must not keep perfect answers from the perfect score, or carry them past it.
    return round(result) if abs(result) > 1 - 1e-14 else result


def mid_ranks(values: list[float]) -> list[float]:
    """Tied rows share the middle of their ranks."""
    ranks, below = {}, 0
    for value, count in sorted(Counter(values).items()):
        ranks[value] = below + count / 2
        below += count
    return [ranks[value] for value in values]


METRICS: dict[str, Metric] = {
    "rmse": each_target(lambda actual, predicted: sqrt(squared_error(actual, predicted))),
    "mse": each_target(squared_error),
    "mae": each_target(mean_error(lambda actual, predicted: abs(actual - predicted))),
    "rmsle": each_target(lambda actual, predicted: sqrt(squared_log_error(actual, predicted))),
    "r2": each_target(r2),
    "mape": each_target(mean_error(relative_error)),
    "spearman": each_target(lambda actual, predicted: correlation(mid_ranks(actual), mid_ranks(predicted))),
    "pearson": each_target(correlation),
}
