from ..scoring import Comparison
from ..spelling import pieces_of
from .arithmetic import Metric, mean, ratio
from .confusion import Tally, tallies_of


def label_sets(comparison: Comparison) -> list[tuple[set[str], set[str]]]:
    """Each row's true and predicted labels: the words of its one target, or the targets that are positive."""
    scoring = comparison.scoring

    def labels_in(row: list[str]) -> set[str]:
        if len(row) == 1:
            return set(pieces_of(row[0]))
        return {target for target, cell in zip(scoring.targets, row, strict=True) if cell == scoring.positive_class}

    return list(zip(map(labels_in, comparison.answers), map(labels_in, comparison.predictions), strict=True))


def f1_micro(comparison: Comparison) -> float:
    rows = label_sets(comparison)
    named = sum(len(actual) + len(predicted) for actual, predicted in rows)
    return ratio(2 * sum(len(actual & predicted) for actual, predicted in rows), named, 1)


def f1_samples(comparison: Comparison) -> float:
    return mean(
        Tally(len(actual), len(predicted), len(actual & predicted)).f1(1)
        for actual, predicted in label_sets(comparison)
    )


def f1_labels(comparison: Comparison) -> float:
    rows = label_sets(comparison)
    tallies = tallies_of(
        (label for actual, _ in rows for label in actual),
        (label for _, predicted in rows for label in predicted),
        (label for actual, predicted in rows for label in actual & predicted),
    )
    return mean((tally.f1() for tally in tallies.values()), 1)


def precision_at_hits(answer: str, prediction: str, k: int | None) -> float:
    """A repeated label takes up a place and earns nothing."""
    unfound = set(pieces_of(answer))
    findable = min(len(unfound), k or len(unfound))
    hits, total = 0, 0.0
    for place, label in enumerate(pieces_of(prediction)[:k], start=1):
        if label in unfound:
            unfound.remove(label)
            hits += 1
            total += hits / place
    return ratio(total, findable, 1)


def map_at_k(comparison: Comparison) -> float:
    [(answers, predictions)] = comparison.columns()
    return mean(precision_at_hits(*pair, comparison.scoring.k) for pair in zip(answers, predictions, strict=True))


METRICS: dict[str, Metric] = {
    "f1_micro": f1_micro,
    "f1_samples": f1_samples,
    "f1_labels": f1_labels,
    "map_at_k": map_at_k,
}
