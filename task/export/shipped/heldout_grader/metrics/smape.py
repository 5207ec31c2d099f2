from .arithmetic import Metric, ratio
from .regression import each_target, mean_error


def symmetric_error(actual: float, predicted: float) -> float:
    return ratio(2 * abs(actual - predicted), abs(actual) + abs(predicted))


METRICS: dict[str, Metric] = {"smape": each_target(mean_error(symmetric_error))}
