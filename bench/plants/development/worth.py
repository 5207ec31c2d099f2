"""Tasks on which contestants cannot be told apart."""

import numpy as np

from ..changes import add_feature, levels, ranks, set_numeric_target, some, standard
from ..forms import Random, form, require
from ..task import Array, Task
from ..traits import (
    has_few_classes,
    is_binary,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    measurements,
    stands_alone,
)


def move_targets(task: Task, onto: Array, sources: Array) -> None:
    task.rows.loc[onto, task.targets] = task.rows.loc[sources, task.targets].to_numpy()


@form("no-signal", ["all", "training"])
def labels_shuffled(task: Task, which: str, random: Random) -> None:
    for rows in [task.train_rows, task.test_rows] if which == "all" else [task.train_rows]:
        move_targets(task, rows, random.permutation(rows))


@form("no-signal", [2, 12], is_shuffled, is_tabular)
def only_irrelevant_columns(task: Task, count: int, random: Random) -> None:
    task.rows = task.rows.drop(columns=task.features)
    for _ in range(count):
        add_feature(task, random.gamma(2, 5, task.size).round(3), random)


@form("no-signal", ["each"], is_shuffled, is_tabular)
def columns_shuffled(task: Task, _: str, random: Random) -> None:
    for column in task.features:
        task.put(column, random.permutation(task.cells(column)))


@form("too-easy", [0.0, 0.002, 0.01], is_regression, lambda task: len(measurements(task)) >= 3)
def target_is_a_formula(task: Task, noise: float, random: Random) -> None:
    total = np.sum([random.uniform(1, 2) * standard(task.numbers(name)) for name in measurements(task)[:6]], axis=0)
    set_numeric_target(task, standard(total) + random.normal(0, noise, task.size))


@form("too-easy", [1, 2], is_binary, lambda task: len(measurements(task)) >= 2)
def class_is_a_rule(task: Task, count: int, random: Random) -> None:
    columns = [task.numbers(name) for name in random.choice(measurements(task), count, replace=False)]
    chosen = np.all([column > np.quantile(column, 0.4) for column in columns], axis=0)
    require(all(0.15 < chosen[rows].mean() < 0.85 for rows in (task.train_rows, task.test_rows)))
    task.put(task.target, np.unique(task.labels)[chosen.astype(int)])


@form("too-easy", [6, 12], has_few_classes, is_tabular)
def classes_far_apart(task: Task, count: int, random: Random) -> None:
    centres = random.normal(size=(levels(task).max() + 1, count))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    points = 10 * centres[levels(task)] / gaps[gaps > 0].min() + random.normal(size=(task.size, count))
    for column in points.T:
        add_feature(task, column.round(3), random)


@form("small-test", [3, 8, 15], stands_alone)
def few_test_rows(task: Task, count: int, random: Random) -> None:
    task.keep(np.concatenate([task.train_rows, np.sort(random.choice(task.test_rows, count, replace=False))]))


@form("small-test", [1, 2], is_binary, stands_alone)
def few_positives(task: Task, count: int, random: Random) -> None:
    rare = levels(task) == np.bincount(levels(task)).argmin()
    test = [np.flatnonzero(task.in_test & rare)[:count], np.flatnonzero(task.in_test & ~rare)[:80]]
    task.keep(np.sort(np.concatenate([task.train_rows, *test])))


@form("wrong-answers", [1.0, 0.6])
def answers_shuffled(task: Task, share: float, random: Random) -> None:
    rows = some(task.test_rows, share, random)
    move_targets(task, rows, random.permutation(rows))


@form("wrong-answers", ["shifted", "reversed"], is_shuffled)
def answers_pasted_out_of_line(task: Task, how: str, random: Random) -> None:
    rows = task.test_rows
    move_targets(task, rows, np.roll(rows, 1) if how == "shifted" else rows[::-1])


@form("wrong-answers", ["rotated"], has_few_classes)
def classes_decoded_wrongly(task: Task, _: str, random: Random) -> None:
    task.put(task.target, np.where(task.in_test, np.roll(np.unique(task.labels), 1)[levels(task)], task.labels))


@form("wrong-answers", [0.01, 1000.0], is_regression)
def answers_in_other_units(task: Task, factor: float, random: Random) -> None:
    # A correlation would not notice.
    require(task.scoring["metric"] not in ("pearson", "spearman"))
    task.put(task.target, np.where(task.in_test, factor * task.values, task.values))


@form("wrong-answers", ["by-feature"], is_simple, is_shuffled, measurements)
def features_sorted_without_their_ids(task: Task, _: str, random: Random) -> None:
    rows = task.test_rows
    order = np.argsort(ranks(task.numbers(measurements(task)[0])[rows], random))
    task.rows.loc[rows, task.features] = task.rows.loc[rows[order], task.features].to_numpy()
