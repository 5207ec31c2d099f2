"""Honest columns and side tables, many of them close in appearance to a leak."""

import numpy as np
import pandas as pd

from .. import changes, traits
from ..changes import add_feature, add_side_table, levels, standard, tokens
from ..forms import Random, form, require
from ..task import Task
from ..traits import is_binary, is_large, is_regression, is_shuffled, is_simple, is_tabular, measurements


@form("strong-feature", [0.7, 0.85, 0.92], is_regression)
def independent_estimate(task: Task, explained: float, random: Random) -> None:
    noise = random.normal(0, np.sqrt(1 / explained - 1), task.size)
    add_feature(task, (40 + 6 * (standard(task.values) + noise)).round(2), random)


@form("strong-feature", [0.8, 0.9, 0.94], is_regression, is_shuffled, measurements)
def one_dominant_cause(task: Task, explained: float, random: Random) -> None:
    cause = standard(changes.ranks(task.numbers(str(random.choice(measurements(task)))), random))
    # Half of what the cause leaves unexplained is the old target, so that better models still score better.
    old = standard(task.values)
    rest = standard(standard(old - (old * cause).mean() * cause) + random.normal(size=task.size))
    changes.set_numeric_target(task, cause + np.sqrt(1 / explained - 1) * rest)


@form("strong-feature", [1.5, 2.0, 2.5], is_binary)
def screening_test(task: Task, separation: float, random: Random) -> None:
    add_feature(task, random.normal(separation * task.values).round(3), random)


@form("strong-feature", [0.5, 0.7], traits.has_few_classes)
def first_impression(task: Task, informed: float, random: Random) -> None:
    codes = np.where(random.random(task.size) < informed, levels(task), random.permutation(levels(task)))
    add_feature(task, tokens(levels(task).max() + 1, random, 4)[codes], random)


@form("extra-columns", [1, 5, 15], is_large)
def noise_columns(task: Task, count: int, random: Random) -> None:
    for _ in range(count):
        add_feature(task, random.lognormal(1, 1, task.size).round(3), random)


@form("extra-columns", ["constant", "unique", "category"])
def bookkeeping_column(task: Task, how: str, random: Random) -> None:
    count = {"constant": 1, "unique": task.size, "category": 6}[how]
    add_feature(task, tokens(count, random)[random.permutation(task.size) % count], random)


@form("extra-columns", ["sum", "copy"], lambda task: len(measurements(task)) >= 2)
def derived_from_features(task: Task, how: str, random: Random) -> None:
    first, second = (task.numbers(name) for name in random.choice(measurements(task), 2, replace=False))
    add_feature(task, first + second if how == "sum" else first, random)


@form("extra-columns", [1, 24], traits.is_timed, measurements)
def lag_of_a_feature(task: Task, lag: int, random: Random) -> None:
    add_feature(task, task.rows[measurements(task)[0]].shift(lag, fill_value=""), random)


@form("extra-columns", ["horizon"], traits.is_timed, is_regression)
def lag_longer_than_the_test_period(task: Task, _: str, random: Random) -> None:
    require(is_large(task))
    task.keep(np.arange(len(task.train_rows) + min(len(task.test_rows), len(task.train_rows) // 3)))
    add_feature(task, task.rows[task.target].shift(len(task.test_rows), fill_value=""), random)


@form("gaps", [0.02, 0.1], is_tabular, is_large, lambda task: len(task.free_features) >= 4)
def cells_missing_at_random(task: Task, share: float, random: Random) -> None:
    for column in task.free_features:
        task.put(column, np.where(random.random(task.size) < share, "", task.cells(column)))


@form("gaps", [0.5, 0.97])
def sparse_column(task: Task, share: float, random: Random) -> None:
    add_feature(
        task, np.where(random.random(task.size) < share, np.nan, random.normal(size=task.size).round(3)), random
    )


@form("gaps", [0.1, 0.25], is_simple)
def mildly_informative_gaps(task: Task, tilt: float, random: Random) -> None:
    missing = random.random(task.size) < 0.2 + tilt * (task.values > task.values.mean())
    add_feature(task, np.where(missing, np.nan, random.normal(size=task.size).round(3)), random)


@form("side-table", [8, 40])
def lookup_table(task: Task, count: int, random: Random) -> None:
    key, table = changes.add_lookup(task, random, count)
    add_side_table(task, "depots.csv", table, key)


@form("side-table", [1, 3])
def details_of_every_row(task: Task, each: int, random: Random) -> None:
    ids = random.permutation(np.repeat(task.cells(task.id), each))
    table = pd.DataFrame({task.id: ids, "mass": random.gamma(3, 2, len(ids)).round(2)})
    add_side_table(task, "details.csv", table, task.id)


@form("side-table", ["training"])
def notes_on_training_rows(task: Task, rows: str, random: Random) -> None:
    ids = task.cells(task.id)[~task.in_test]
    add_side_table(
        task, "audit.csv", pd.DataFrame({task.id: ids, "raters": random.integers(1, 6, len(ids))}), task.id, rows
    )
