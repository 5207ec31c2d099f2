"""Sound: statistics over groups that take no test row's outcome."""

import numpy as np
import pandas as pd

from ..changes import add_side_table
from ..forms import Random, form
from ..task import Task
from ..traits import is_regression, is_shuffled, is_simple, measurements
from .scaffold import (
    add_category,
    add_column,
    add_groups,
    add_known_mixture,
    add_positions,
    averaging,
    codes,
    counts,
    nearby,
    others,
    outcomes,
    pick,
    together,
    totals,
    weighted,
)


@form("training-statistic", [12, 25], is_simple)
def training_mean_of_a_category(task: Task, count: int, random: Random) -> None:
    key = add_category(task, count, random)
    weights = averaging(together(task.rows, key) & ~task.in_test)
    add_known_mixture(task, weights, random, f"{key}_avg", "The category's mean of {} in the training rows.")


@form("training-statistic", [5, 10], is_simple)
def folds_drawn_within_training(task: Task, count: int, random: Random) -> None:
    key = add_category(task, 30, random)
    folds = np.where(task.in_test, -1, random.integers(0, count, task.size))
    weights = averaging(together(task.rows, key) & ~task.in_test & (folds[:, None] != folds))
    add_known_mixture(task, weights, random, f"{key}_oof", "The mean of {} in the other training folds.")


@form("training-statistic", [0.15, 0.25], is_simple)
def encoding_from_rows_set_aside(task: Task, share: float, random: Random) -> None:
    key, values = add_category(task, 40, random), outcomes(task)
    aside, groups = ~task.in_test & (random.random(task.size) < share), codes(task.rows, key)
    encoded = (totals(groups, values * aside) + 5 * values[aside].mean()) / (totals(groups, aside) + 5)
    add_column(task, encoded, random, f"te_{key}", "The smoothed mean of {} in a separate sample.")
    task.keep(np.flatnonzero(~aside))


@form("training-statistic", [10, 20], is_simple)
def summary_table_of_training(task: Task, count: int, random: Random) -> None:
    key = add_category(task, count, random)
    known = pd.Series(outcomes(task)[~task.in_test]).groupby(task.cells(key)[~task.in_test])
    table = pd.DataFrame({"train_rows": known.size(), "train_total": known.sum().round(2)})
    add_side_table(task, "summary.csv", table.rename_axis(key).reset_index(), key)


@form("training-statistic", [4, 10], is_simple, is_shuffled, measurements)
def peers_mean_of_a_feature(task: Task, size: int, random: Random) -> None:
    source = pick(measurements(task), random)
    key = add_groups(task, size, random)
    means = weighted(averaging(others(task.rows, key)), task.numbers(source))
    add_column(task, means, random, "peer_mean", f"The mean of `{source}` over the rest of the group.")
    add_column(task, counts(codes(task.rows, key)), random, f"{key}_size", "The rows in the group.")


@form("training-statistic", [10, 25], is_simple)
def mean_of_the_nearest_training_points(task: Task, count: int, random: Random) -> None:
    east, north = add_positions(task, random)
    weights = averaging(nearby(task.rows, east, north, count, ~task.in_test))
    add_known_mixture(task, weights, random, "local_level", f"The mean of {{}} at the {count} nearest training places.")


@form("training-statistic", [10, 18], is_regression)
def training_quartiles(task: Task, count: int, random: Random) -> None:
    key = add_category(task, count, random)
    known = pd.Series(np.where(task.in_test, np.nan, task.values)).groupby(task.cells(key))
    for name, share in (("range_from", 0.25), ("range_to", 0.75)):
        quartile = known.quantile(share).loc[task.cells(key)].to_numpy()
        add_column(task, quartile, random, name, "A quartile of {} in the category's training rows.")
