from collections import defaultdict
from collections.abc import Callable, Iterable
from math import fsum

from ..scoring import Comparison

Metric = Callable[[Comparison], float]


def ratio(numerator: float, denominator: float, when_undefined: float = 0) -> float:
    return numerator / denominator if denominator else when_undefined


def mean(values: Iterable[float], when_empty: float = 0) -> float:
    listed = list(values)
    return ratio(fsum(listed), len(listed), when_empty)


def tied_runs(pairs: Iterable[tuple[float, float]]) -> list[list[float]]:
    """The second of each pair, in runs whose firsts are equal, highest first. File order cannot break a tie."""
    runs = defaultdict(list)
    for prediction, value in pairs:
        runs[prediction].append(value)
    return [runs[prediction] for prediction in sorted(runs, reverse=True)]
