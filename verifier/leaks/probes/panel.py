"""What a panel's training labels already say of its other rows: nearly all, where entities differ hugely in size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .signals import Array, Signal
from .skill import FEWEST_ROWS, correlation, cross_fit, line, number_score

FEWEST_ENTITIES = 5
# How many of an entity's last training labels are averaged.
WINDOWS = (1, 3, 12)
# The usual lengths of a season, in time points.
SEASONS = (1, 4, 7, 12, 24, 52, 168, 364)
# A signal tells more than the entity's own labels once it leaves less than this share of their error.
ERROR_LEFT = 0.6
# A signal this close to the target is a leak however steady the entities are.
HIGHEST_BAR = 0.999


@dataclass(frozen=True)
class Bar:
    """The R² that a signal needs to tell more than earlier labels do: on the test rows, and on any others."""

    tested: float = 0.0
    anywhere: float = 0.0


def is_entity(column: Signal, times: Array) -> bool:
    """Whether the column's values each have one row at most time points, and never two."""
    if len(column.levels) < FEWEST_ENTITIES or not column.filled.all():
        return False
    points = int(times.max()) + 1
    is_dense = len(times) >= 0.5 * len(column.levels) * points
    return is_dense and len(np.unique(column.codes * points + times)) == len(times)


def bar_of(values: Array, entities: list[Signal], times: Array, is_test: Array) -> Bar:
    """`times` numbers the time points in order."""
    tested = trained = 0.0
    for entity in entities:
        # The target's rank within its period has one row at each time too, and must not excuse itself.
        if entity.numbers is not None and abs(correlation(entity.ranks, values)) > 0.5:
            continue
        for guess in guesses(np.where(is_test, np.nan, values), entity.codes, times, is_test):
            tested = max(tested, skill_of(guess[is_test], values[is_test]))
            trained = max(trained, skill_of(guess[~is_test], values[~is_test]))
    return Bar(raised(tested), raised(max(tested, trained)))


def guesses(labels: Array, entities: Array, times: Array, is_test: Array) -> Iterator[Array]:
    """Forecasts from each entity's training labels: its latest level, and its value whole seasons before."""
    known = pd.Series(labels, index=entities).dropna()
    for window in WINDOWS:
        levels = known.groupby(level=0).tail(window).groupby(level=0).mean()
        yield np.where(is_test, levels.reindex(entities).to_numpy(), np.nan)
    grid = np.full((entities.max() + 1, times.max() + 1), np.nan)
    grid[entities, times] = labels
    horizon = len(np.unique(times[is_test]))
    for lag in {-(-horizon // season) * season for season in SEASONS}:
        yield np.where(times >= lag, grid[entities, np.maximum(times - lag, 0)], np.nan)


def skill_of(guess: Array, values: Array) -> float:
    rows = np.flatnonzero(~np.isnan(guess + values))
    if len(rows) < max(FEWEST_ROWS, len(values) / 2):
        return 0.0
    return number_score(cross_fit(line(guess, values), rows), values[rows]).skill


def raised(skill: float) -> float:
    return min(HIGHEST_BAR, 1 - ERROR_LEFT * (1 - skill)) if skill > 0 else 0.0
