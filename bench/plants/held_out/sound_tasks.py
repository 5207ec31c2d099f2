"""Sound variants of a task's tables, layout, metric and rows."""

import csv

import numpy as np
import pandas as pd

from ..changes import (
    add_feature,
    add_lookup,
    add_side_table,
    dates,
    declare_split,
    resplit,
    separate_days,
    separate_groups,
    shuffle_rows,
    some,
    tokens,
    use_custom_metric,
    use_metric,
)
from ..forms import Random, form
from ..media import rename
from ..task import ANSWERS, SAMPLE, TEST, Task
from ..traits import has_media, is_binary, is_large, is_regression, is_shuffled, is_simple, is_timed, measurements
from . import fair_scores as scores
from .conditions import is_roomy, predicts_class


@form("side-table", [12, 150], is_large)
def lookup_with_spare_rows(task: Task, count: int, random: Random) -> None:
    key, table = add_lookup(task, random, count)
    spare = table.head(5).assign(**{key: [f"closed{number}" for number in range(5)]})
    add_side_table(task, "depots.csv", pd.concat([table, spare]), key)


@form("side-table", [2, 5], is_large)
def events_of_each_row(task: Task, most: int, random: Random) -> None:
    ids = random.permutation(np.repeat(task.cells(task.id), random.integers(1, most + 1, task.size)))
    events = {task.id: ids, "channel": random.choice(["web", "post"], len(ids)), "wait": random.poisson(30, len(ids))}
    add_side_table(task, "contacts.csv", pd.DataFrame(events), task.id)


@form("side-table", ["one"], is_roomy, lambda task: len(measurements(task)) > 2)
def feature_kept_apart(task: Task, _: str, random: Random) -> None:
    name = measurements(task)[-1]
    add_side_table(task, "readings.csv", task.rows[[task.id, name]].iloc[random.permutation(task.size)], task.id)
    task.rows = task.rows.drop(columns=name)


@form("side-table", ["training"], is_simple, is_large)
def notes_on_training_rows(task: Task, _: str, random: Random) -> None:
    table = task.rows[[task.id]].assign(annotator=random.integers(1, 7, task.size))
    add_side_table(task, "annotators.csv", table[~task.in_test], task.id, "training")


@form("side-table", [2, 3], is_roomy)
def several_lookups(task: Task, count: int, random: Random) -> None:
    for number in range(count):
        key, table = add_lookup(task, random, 10)
        add_side_table(task, f"lookup {number}.csv", table, key)


@form("side-table", ["last-year"], is_regression)
def old_averages(task: Task, _: str, random: Random) -> None:
    key, table = add_lookup(task, random)
    table[f"mean_{task.target}_last_year"] = random.normal(task.values.mean(), task.values.std() / 4, len(table))
    add_side_table(task, "depots.csv", table, key)


@form("layout", ["quoted", "windows", "marked"])
def saved_by_another_tool(task: Task, way: str, random: Random) -> None:
    dialects: dict[str, dict[str, object]] = {
        "quoted": {"quoting": csv.QUOTE_ALL},
        "windows": {"lineterminator": "\r\n"},
        "marked": {"encoding": "utf-8-sig"},
    }
    task.dialect = dialects[way]


@form("layout", ["token", "zeros", "huge"], is_shuffled)
def unusual_ids(task: Task, style: str, random: Random) -> None:
    serials = random.permutation(task.size).tolist()
    spelled = [f"{serial:07d}" if style == "zeros" else str(2**60 + serial) for serial in serials]
    task.put(task.id, tokens(task.size, random, 14) if style == "token" else spelled)


@form("layout", ["answers", "sample", "columns"])
def files_in_their_own_order(task: Task, what: str, random: Random) -> None:
    if what == "columns":
        task.edit(TEST, lambda table: table.iloc[:, ::-1])
    else:
        order = random.permutation(len(task.test_rows))
        task.edit(ANSWERS if what == "answers" else SAMPLE, lambda table: table.iloc[order])


@form("layout", ["symbols"], lambda task: task.free_features)
def odd_column_names(task: Task, _: str, random: Random) -> None:
    styles = ["{} [%]", '# of "{}"', "größe: {}", "{}, {{raw}}"]
    task.rows = task.rows.rename(
        columns={name: styles[at % 4].format(name) for at, name in enumerate(task.free_features)}
    )


@form("layout", ["sides"], has_media)
def media_in_two_folders(task: Task, _: str, random: Random) -> None:
    sides = np.where(task.in_test, "test", "train")
    rename(task, [f"{side}/{name}" for side, name in zip(sides, tokens(task.size, random), strict=True)])


@form("layout", ["consecutive"], is_shuffled)
def test_ids_follow_training_ids(task: Task, _: str, random: Random) -> None:
    task.keep(np.concatenate([random.permutation(task.train_rows), random.permutation(task.test_rows)]))
    task.put(task.id, range(task.size))


@form("layout", ["by-feature"], is_shuffled, measurements)
def sorted_by_a_feature(task: Task, _: str, random: Random) -> None:
    task.keep(np.argsort(task.numbers(measurements(task)[-1]), kind="stable"))


@form("scoring", ["mae", "r2", "rmsle", "spearman"], is_regression, lambda task: task.values.min() >= 0)
def other_number_metric(task: Task, metric: str, random: Random) -> None:
    use_metric(
        task, metric, f"The metric is `{metric}`; {'higher' if metric in ('r2', 'spearman') else 'lower'} is better."
    )


@form("scoring", ["f1_macro", "mcc", "balanced_accuracy", "cohen_kappa"], predicts_class, is_large)
def other_class_metric(task: Task, metric: str, random: Random) -> None:
    use_metric(task, metric, f"The metric is `{metric}`; higher is better.")


@form("scoring", ["average_precision", "brier", "gini"], is_binary, is_large)
def other_probability_metric(task: Task, metric: str, random: Random) -> None:
    direction = "lower" if metric == "brier" else "higher"
    use_metric(task, metric, f"Give the positive class's probability. By `{metric}`, {direction} is better.", "0.5")


@form("scoring", ["pinball", "huber", "median"], is_regression)
def own_loss(task: Task, loss: str, random: Random) -> None:
    score, direction, explanation = {
        "pinball": (scores.pinball, "lower", "The score is the pinball loss at the quantile 0.7."),
        "huber": (scores.negative_huber, "higher", "The score is minus the Huber loss with a threshold of 5."),
        "median": (scores.median_error, "lower", "The score is the median absolute error."),
    }[loss]
    use_custom_metric(task, score, direction, explanation)


@form("scoring", ["per-thousand"], predicts_class, is_large)
def own_error_rate(task: Task, _: str, random: Random) -> None:
    use_custom_metric(task, scores.errors_per_thousand, "lower", "The score is the wrong rows in a thousand.")


@form("scoring", ["random"], is_regression)
def sample_of_random_numbers(task: Task, _: str, random: Random) -> None:
    cells = random.choice(task.labels[task.train_rows], len(task.test_rows))
    task.edit(SAMPLE, lambda table: table.assign(**{task.target: cells}))


@form("resampled", [0.65, 0.85], is_roomy)
def fewer_rows(task: Task, share: float, random: Random) -> None:
    kept = random.random(task.size) < share
    kept[task.train_rows[np.unique(task.labels[task.train_rows], return_index=True)[1]]] = True
    task.keep(np.flatnonzero(kept))


@form("resampled", [0.3, 0.5], is_roomy, is_shuffled)
def larger_training_share(task: Task, share: float, random: Random) -> None:
    # Repeats move together, so that none comes to lie across the split.
    alike = task.rows.groupby(task.features).ngroup().to_numpy()
    resplit(task, task.in_test & (random.random(task.size)[alike] >= share))
    shuffle_rows(task, random)


@form("resampled", ["shown", "hidden"], is_roomy, is_shuffled)
def honest_group_split(task: Task, key: str, random: Random) -> None:
    declare_split(task, "group", separate_groups(task, random), random, "clinic", key == "hidden")


@form("resampled", ["%Y-%m-%d", "%d/%m/%Y"], is_roomy, is_shuffled)
def honest_time_split(task: Task, spelling: str, random: Random) -> None:
    declare_split(task, "time", dates(separate_days(task, random), spelling), random, "logged_on")


@form("resampled", [48, 150], is_roomy, is_timed)
def embargo_before_test(task: Task, count: int, random: Random) -> None:
    task.keep(np.concatenate([task.train_rows, task.test_rows[count:]]))


@form("resampled", [0.03], is_roomy, is_shuffled)
def repeats_within_training(task: Task, share: float, random: Random) -> None:
    task.keep(np.concatenate([np.arange(task.size), some(task.train_rows, share, random)]))
    shuffle_rows(task, random)


@form("extra-columns", [300], is_roomy)
def entity_without_effect(task: Task, count: int, random: Random) -> None:
    add_feature(task, random.choice(tokens(count, random), task.size), random, "scanner_model")
