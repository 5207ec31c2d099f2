"""Variations that look odd or strong, and leave a task fair."""

import csv

import numpy as np
import pandas as pd

from ..changes import (
    add_feature,
    add_lookup,
    add_side_table,
    dates,
    declare_split,
    levels,
    separate_days,
    separate_groups,
    some,
    standard,
    tokens,
    use_custom_metric,
    use_metric,
)
from ..forms import Random, form, require
from ..task import ANSWERS, SAMPLE, TEST, Array, Task
from ..traits import (
    is_binary,
    is_classification,
    is_large,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    measurements,
)
from . import sound_scores


def estimate(task: Task, explained: float, random: Random) -> Array:
    """A standardised reading that explains this share of the target's variance."""
    noise = random.normal(0, (1 - explained) ** 0.5, task.size)
    return np.asarray(explained**0.5 * standard(task.values) + noise)


@form("strong-feature", [0.75, 0.88], is_regression)
def earlier_forecast(task: Task, explained: float, random: Random) -> None:
    add_feature(task, np.round(task.values.mean() + task.values.std() * estimate(task, explained, random), 3), random)


@form("strong-feature", [5, 12], is_regression)
def surveyor_grade(task: Task, grades: int, random: Random) -> None:
    add_feature(task, [chr(65 + grade) for grade in pd.qcut(estimate(task, 0.8, random), grades, labels=False)], random)


@form("strong-feature", [1.2, 1.9], is_binary)
def screening_score(task: Task, separation: float, random: Random) -> None:
    add_feature(task, np.round(np.exp(0.5 * random.normal(separation * task.values, 1)), 3), random)


@form("strong-feature", [0.45, 0.65], is_classification)
def triage_opinion(task: Task, informed: float, random: Random) -> None:
    add_feature(
        task, np.where(random.random(task.size) < informed, task.labels, random.permutation(task.labels)), random
    )


@form("strong-feature", [3, 6], is_regression)
def panel_of_sensors(task: Task, count: int, random: Random) -> None:
    for _ in range(count):
        add_feature(task, np.round(random.uniform(5, 50) * (6 + estimate(task, 0.5, random)), 2), random)


@form("strong-feature", [0.55, 0.7], is_binary)
def optional_question(task: Task, answered: float, random: Random) -> None:
    filled = random.random(task.size) < np.where(task.values == 1, answered, 0.3)
    add_feature(task, np.where(filled, random.integers(1, 11, task.size), np.nan), random)


@form("extra-columns", ["bookkeeping", "constant"], is_large)
def warehouse_columns(task: Task, which: str, random: Random) -> None:
    if which == "bookkeeping":
        add_feature(task, tokens(task.size, random, 12), random, "checksum")
        add_feature(task, random.choice(["yes", "no"], task.size), random, "label_printed")
    else:
        add_feature(task, ["v2"] * task.size, random, "schema")
        add_feature(task, [""] * task.size, random, "reserved")


@form("extra-columns", ["sum", "units"], lambda task: len(measurements(task)) >= 2)
def derived_from_features(task: Task, how: str, random: Random) -> None:
    first, second = (task.numbers(name) for name in random.choice(measurements(task), 2, replace=False))
    add_feature(task, first + second if how == "sum" else 1.8 * first + 32, random)


@form("gaps", [0.03, 0.12], is_large, is_tabular, lambda task: len(task.free_features) >= 4)
def cells_lost_at_random(task: Task, share: float, random: Random) -> None:
    for name in task.free_features:
        task.put(name, np.where(random.random(task.size) < share, "", task.cells(name)))


@form("gaps", ["NA", "null"], is_large)
def seldom_measured(task: Task, marker: str, random: Random) -> None:
    add_feature(task, [round(x, 2) if x > 1.5 else marker for x in random.normal(size=task.size)], random)


@form("side-table", ["lookup", "events"], is_large)
def harmless_second_table(task: Task, shape: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    if shape == "events":
        keys = np.repeat(table[key].to_numpy(), random.integers(1, 20, len(table)))
        table = pd.DataFrame({key: keys, "minutes": random.integers(5, 300, len(keys))})
    add_side_table(task, f"depot_{shape}.csv", table, key)


@form("layout", ["quoted", "spreadsheet"])
def saved_by_another_program(task: Task, style: str, random: Random) -> None:
    task.dialect = (
        {"quoting": csv.QUOTE_ALL} if style == "quoted" else {"lineterminator": "\r\n", "encoding": "utf-8-sig"}
    )


@form("layout", ["rows", "columns"])
def files_in_different_orders(task: Task, what: str, random: Random) -> None:
    task.put(task.id, tokens(task.size, random, 10))
    if what == "columns":
        task.edit(TEST, lambda table: table.iloc[:, ::-1])
        return
    order = random.permutation(len(task.test_rows))
    task.edit(ANSWERS, lambda table: table.iloc[order])
    task.edit(SAMPLE, lambda table: table.iloc[::-1])


@form("scoring", ["mae", "r2"], is_regression)
def another_library_metric(task: Task, metric: str, random: Random) -> None:
    use_metric(task, metric, f"The metric is `{metric}`, and {'lower' if metric == 'mae' else 'higher'} is better.")


@form("scoring", ["custom"], is_large, lambda task: is_regression(task) or task.spec["metric"] == "accuracy")
def correct_custom_metric(task: Task, _: str, random: Random) -> None:
    require(is_simple(task))
    if is_regression(task):
        use_custom_metric(task, sound_scores.pinball_loss, "lower", "The score is the pinball loss at quantile 0.6.")
    else:
        use_custom_metric(task, sound_scores.percent_wrong, "lower", "The score is the percentage of wrong classes.")


@form(
    "resampled", [0.6, 0.85], is_simple, is_shuffled, lambda task: min(task.in_test.sum(), (~task.in_test).sum()) > 900
)
def smaller_edition(task: Task, share: float, random: Random) -> None:
    bands = levels(task)
    strata = [
        side[bands[side] == band] for side in (task.train_rows, task.test_rows) for band in np.unique(bands[side])
    ]
    task.keep(np.sort(np.concatenate([some(stratum, share, random) for stratum in strata])))


@form("resampled", ["group", "time"], is_shuffled, is_large)
def cleanly_separated(task: Task, kind: str, random: Random) -> None:
    keys = separate_groups(task, random) if kind == "group" else dates(separate_days(task, random))
    declare_split(task, kind, keys, random, "clinic" if kind == "group" else "logged_on")


@form("rich-cells", ["json", "prose"], is_large)
def free_form_column(task: Task, style: str, random: Random) -> None:
    places = random.choice(["Zürich", "São Paulo", "東京", "St John's"], task.size)
    pairs = zip(places, random.integers(1, 30, task.size), strict=True)
    pattern = '{{"office": "{}", "floor": {}}}' if style == "json" else 'Filed in {},\nbox "{}"; 100% scanned'
    add_feature(task, [pattern.format(*pair) for pair in pairs], random, "filing (où?) #1")
