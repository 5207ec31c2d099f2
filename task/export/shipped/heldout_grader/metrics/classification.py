from collections.abc import Callable
from math import sqrt

from ..scoring import Comparison
from .arithmetic import Metric, mean, ratio
from .confusion import Tally, tallies_of

FromTallies = Callable[[list[Tally]], float]


def tallies_by_target(comparison: Comparison) -> list[dict[str, Tally]]:
    return [
        tallies_of(actual, predicted, (truth for truth, guess in zip(actual, predicted, strict=True) if truth == guess))
        for actual, predicted in comparison.columns()
    ]


def over_classes(score: FromTallies) -> Metric:
    return lambda comparison: mean(score(list(tallies.values())) for tallies in tallies_by_target(comparison))


def over_positives(score: FromTallies) -> Metric:
    """Applies `score` to the positive class's tally in each target."""
    return lambda comparison: score(
        [tallies[comparison.scoring.positive_class or ""] for tallies in tallies_by_target(comparison)]
    )


def averaged_f1(average: FromTallies) -> Metric:
    """Over the classes of a target or, where several targets have two classes, over those targets as labels."""

    def metric(comparison: Comparison) -> float:
        is_multi_label = len(comparison.scoring.targets) > 1 and len(comparison.scoring.classes) == 2
        return (over_positives if is_multi_label else over_classes)(average)(comparison)

    return metric


def rows_in(tallies: list[Tally]) -> int:
    return sum(tally.actual for tally in tallies)


def macro_f1(tallies: list[Tally]) -> float:
    return mean(tally.f1() for tally in tallies if tally.actual + tally.predicted)


def weighted_f1(tallies: list[Tally]) -> float:
    return ratio(sum(tally.actual * tally.f1() for tally in tallies), rows_in(tallies))


def excess_agreement(tallies: list[Tally]) -> int:
    """How far the right predictions exceed those expected by chance, times the number of rows."""
    rows = rows_in(tallies)
    return sum(tally.correct * rows - tally.actual * tally.predicted for tally in tallies)


def mcc(tallies: list[Tally]) -> float:
    actual_spread = rows_in(tallies) ** 2 - sum(tally.actual**2 for tally in tallies)
    predicted_spread = rows_in(tallies) ** 2 - sum(tally.predicted**2 for tally in tallies)
    return ratio(excess_agreement(tallies), sqrt(actual_spread * predicted_spread))


def cohen_kappa(tallies: list[Tally]) -> float:
    chance = sum(tally.actual * tally.predicted for tally in tallies)
    return ratio(excess_agreement(tallies), rows_in(tallies) ** 2 - chance)


def quadratic_kappa(comparison: Comparison) -> float:
    places = {name: place for place, name in enumerate(comparison.scoring.classes)}

    def kappa(actual: list[int], predicted: list[int]) -> float:
        cost = sum((truth - guess) ** 2 for truth, guess in zip(actual, predicted, strict=True))
        # The cost summed over every pairing of a true with a predicted class.
        chance = len(actual) * sum(place**2 for place in actual + predicted) - 2 * sum(actual) * sum(predicted)
        return 1 - ratio(len(actual) * cost, chance, 1)

    return mean(kappa(*([places[name] for name in cells] for cells in pair)) for pair in comparison.columns())


METRICS: dict[str, Metric] = {
    "accuracy": over_classes(lambda tallies: sum(tally.correct for tally in tallies) / rows_in(tallies)),
    "balanced_accuracy": over_classes(
        lambda tallies: mean(tally.correct / tally.actual for tally in tallies if tally.actual)
    ),
    "f1": over_positives(macro_f1),
    "f1_macro": averaged_f1(macro_f1),
    "f1_weighted": averaged_f1(weighted_f1),
    "mcc": over_classes(mcc),
    "cohen_kappa": over_classes(cohen_kappa),
    "qwk": quadratic_kappa,
}
