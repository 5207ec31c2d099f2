import sys
from collections.abc import Callable
from math import log

from ..scoring import Comparison
from .arithmetic import Metric, mean, ratio, tied_runs

# For each row, the probability given to an event and whether it took place.
Forecasts = list[tuple[float, bool]]


def forecasts_of(comparison: Comparison) -> list[Forecasts]:
    scoring = comparison.scoring
    rows = list(zip(comparison.predictions, comparison.answers, strict=True))
    if scoring.prediction == "probability":
        events = [(target, scoring.positive_class) for target in range(len(scoring.targets))]
    else:
        events = [(0, name) for name in scoring.submission_columns]
    return [
        [(float(prediction[column]), answer[target] == name) for prediction, answer in rows]
        for column, (target, name) in enumerate(events)
    ]


def mean_area(area: Callable[[Forecasts], float | None], when_undefined: float) -> Metric:
    """The mean over the columns that have an area, so that a class that is absent neither helps nor hurts."""
    return lambda comparison: mean(
        (value for value in map(area, forecasts_of(comparison)) if value is not None), when_undefined
    )


def roc_area(forecasts: Forecasts) -> float | None:
    positives = negatives = well_ordered = 0.0
    for run in tied_runs(forecasts):
        hits = sum(run)
        well_ordered += (len(run) - hits) * (positives + hits / 2)
        positives += hits
        negatives += len(run) - hits
    return well_ordered / (positives * negatives) if positives and negatives else None


def precision_area(forecasts: Forecasts) -> float | None:
    positives = rows = total = 0.0
    for run in tied_runs(forecasts):
        positives += sum(run)
        rows += len(run)
        total += sum(run) * positives / rows
    return total / positives if positives else None


def mean_loss(comparison: Comparison, loss: Callable[[float, bool], float]) -> float:
    """Summed over the columns of one target's classes, and averaged over separate targets."""
    losses = (mean(loss(*forecast) for forecast in column) for column in forecasts_of(comparison))
    return sum(losses) / len(comparison.scoring.targets)


def surprise(probability: float) -> float:
    return log(1 / min(max(probability, sys.float_info.epsilon), 1))


def log_loss(comparison: Comparison) -> float:
    if comparison.scoring.prediction == "probability":
        return mean_loss(
            comparison, lambda probability, happened: surprise(probability if happened else 1 - probability)
        )
    columns = {name: column for column, name in enumerate(comparison.scoring.submission_columns)}
    return mean(
        surprise(ratio(float(cells[columns[answer]]), sum(map(float, cells)), 1 / len(cells)))
        for cells, [answer] in zip(comparison.predictions, comparison.answers, strict=True)
    )


roc_auc = mean_area(roc_area, 0.5)

METRICS: dict[str, Metric] = {
    "roc_auc": roc_auc,
    "average_precision": mean_area(precision_area, 0),
    "log_loss": log_loss,
    "brier": lambda comparison: mean_loss(comparison, lambda probability, happened: (happened - probability) ** 2),
    "gini": lambda comparison: 2 * roc_auc(comparison) - 1,
}
