"""The other columns as a matrix, to ask what a task looks like without the ones under suspicion."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from .judge import NoiseTest
from .signals import Array, Signal
from .skill import group_means, standardised
from .task_rows import Rows, Target

MOST_TERMS = 80
MOST_LEVELS = 12
# Other columns explain a real measurement's errors: 10% and more in the datasets tried. They explain no added noise.
EXPLAINED_BY_CHANCE = 0.03
# How many times more the other columns explain of a target's errors than of those of a noisy record of it.
RECORD_RATIO = 4
MOST_CLASSES = 100


class OtherColumns:
    def __init__(self, rows: Rows, target: Target) -> None:
        self.rows, self.target = rows, target

    @cached_property
    def terms(self) -> tuple[Array, Array]:
        """Ranks of the numeric columns and indicators of the categories, and the column that each comes from."""
        found: list[tuple[str, Array]] = [("", np.zeros(len(self.rows)))]
        for name, signal in self.rows.columns.items():
            if signal.numbers is not None:
                found.append((name, signal.ranks))
            elif len(signal.levels) <= MOST_LEVELS:
                found += [(name, signal.codes == level) for level in range(1, len(signal.levels))]
        matrix = standardised(np.column_stack([values for _, values in found]).astype(float))
        return np.array([name for name, _ in found], dtype=object), matrix

    def without(self, names: Collection[str], rows: Array) -> Array:
        owners, matrix = self.terms
        kept = np.flatnonzero([owner not in names for owner in owners])[: min(MOST_TERMS, len(rows) // 5)]
        return np.asarray(matrix[np.ix_(rows, kept)])

    def noise_test(self, names: Collection[str]) -> NoiseTest:
        def is_noise(rows: Array, errors: Array) -> bool:
            matrix = self.given_target(np.column_stack([errors, self.without(names, rows)]), rows)
            explained = explained_share(matrix[:, 1:], matrix[:, 0])
            return bool(explained < EXPLAINED_BY_CHANCE + by_chance(matrix))

        return is_noise

    def comes_from_target(self, name: str, left_out: Collection[str]) -> bool:
        column, target = self.rows.column(name), self.target.signal
        rows = np.flatnonzero(column.filled & target.filled)
        rest = self.without({name, *left_out}, rows)
        if (mine := terms_of(column, rows)) is None or (theirs := terms_of(target, rows)) is None:
            return False
        return is_record_of(mine, theirs, rest)

    def given_target(self, matrix: Array, rows: Array) -> Array:
        """Each column less what the target says about it."""
        matrix = np.nan_to_num(matrix)
        if self.target.kind == "number" and self.target.numbers is not None:
            ranks = self.target.signal.ranks[rows]
            basis = standardised(np.column_stack([self.target.numbers[rows], ranks, ranks**2, ranks**3]))
            matrix = matrix - matrix.mean(axis=0)
            return np.asarray(matrix - basis @ np.linalg.lstsq(basis, matrix, rcond=None)[0])
        classes = self.target.codes[rows]
        return np.column_stack([column - group_means(classes, column, 0)[classes] for column in matrix.T])

    def skill_without(self, names: Collection[str]) -> float:
        """The adjusted R² of a linear model of the remaining columns."""
        if self.target.numbers is None:
            return 0.0
        rows = np.flatnonzero(~np.isnan(self.target.numbers))
        return explained_share(self.without(names, rows), self.target.numbers[rows])


def is_record_of(column: Array, target: Array, rest: Array) -> bool:
    """Whether a column is the target plus noise: the other columns add to what it says of the target, but not to
    what the target says of it. Of a cause, or a measure of one, they explain as much or more."""
    added, explained = partial_share(target, rest, column), partial_share(column, rest, target)
    return added > max(2 * by_chance(rest), RECORD_RATIO * explained)


def by_chance(matrix: Array) -> float:
    """Three standard errors of the share that these columns explain of pure noise."""
    return float(3 * np.sqrt(2 * matrix.shape[1]) / len(matrix))


def terms_of(signal: Signal, rows: Array) -> Array | None:
    """A curve in a number's ranks, or an indicator for each class."""
    if signal.numbers is not None and len(signal.levels) > MOST_LEVELS:
        ranks = np.nan_to_num(signal.ranks[rows] - 0.5)
        return np.column_stack([ranks**power for power in range(1, 6)])
    return np.eye(len(signal.levels))[signal.codes[rows]] if len(signal.levels) <= MOST_CLASSES else None


def partial_share(responses: Array, matrix: Array, given: Array) -> float:
    """The adjusted share of the responses' variance that the matrix explains, of what `given` leaves."""

    def left(basis: Array) -> float:
        basis = np.column_stack([np.ones(len(basis)), basis])
        weights, _, rank, _ = np.linalg.lstsq(basis, responses, rcond=1e-8)
        return float(((responses - basis @ weights) ** 2).sum() / max(1, len(basis) - rank))

    return 1 - left(np.column_stack([given, matrix])) / (left(given) or 1)


def explained_share(matrix: Array, values: Array) -> float:
    values, matrix = values - values.mean(), matrix - matrix.mean(axis=0)
    if values @ values < 1e-12:
        return 0.0
    weights = np.linalg.lstsq(matrix.T @ matrix, matrix.T @ values, rcond=1e-10)[0]
    left = ((values - matrix @ weights) ** 2).sum() / (values @ values)
    return float(1 - left * (len(values) - 1) / max(1, len(values) - matrix.shape[1] - 1))
