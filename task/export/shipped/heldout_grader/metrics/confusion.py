from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from .arithmetic import ratio


@dataclass(frozen=True)
class Tally:
    """The margins and diagonal of a confusion matrix, for one class."""

    actual: int = 0
    predicted: int = 0
    correct: int = 0

    def f1(self, when_empty: float = 0) -> float:
        return ratio(2 * self.correct, self.actual + self.predicted, when_empty)


def tallies_of(actual: Iterable[str], predicted: Iterable[str], correct: Iterable[str]) -> defaultdict[str, Tally]:
    """A tally for each class that is true or predicted on some row."""
    truths, guesses, hits = Counter(actual), Counter(predicted), Counter(correct)
    return defaultdict(Tally, {name: Tally(truths[name], guesses[name], hits[name]) for name in truths | guesses})
