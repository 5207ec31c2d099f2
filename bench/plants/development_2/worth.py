"""Tasks on which contestants cannot be ranked."""

import numpy as np
import pandas as pd

from ..changes import set_numeric_target, some, standard
from ..forms import Random, form, require
from ..task import ANSWERS, Array, Task, as_text
from ..traits import (
    has_few_classes,
    is_binary,
    is_large,
    is_regression,
    is_shuffled,
    is_simple,
    is_tabular,
    measurements,
    stands_alone,
)


def replace_answers(task: Task, cells: Array) -> None:
    task.edit(ANSWERS, lambda rows: rows.assign(**{task.target: cells}))


def keep_test_rows(task: Task, rows: Array) -> None:
    task.keep(np.sort(np.concatenate([task.train_rows, rows])))


@form("no-signal", ["all-rows", "training-rows"])
def labels_joined_by_position(task: Task, scope: str, random: Random) -> None:
    rows: Array = np.arange(task.size) if scope == "all-rows" else task.train_rows
    for name, cells in task.rows[task.targets].iloc[random.permutation(rows)].items():
        task.rows.loc[rows, str(name)] = cells.to_numpy()


@form("no-signal", ["columnwise"], is_shuffled)
def features_anonymised_by_shuffling(task: Task, _: str, random: Random) -> None:
    for name in task.features:
        task.put(name, random.permutation(task.cells(name)))


@form("no-signal", [3, 40], is_shuffled, is_tabular)
def only_irrelevant_columns_published(task: Task, count: int, random: Random) -> None:
    task.rows = task.rows.drop(columns=task.features)
    for number in range(count):
        task.put(f"var_{number}", random.gamma(1 + number % 5, 10, task.size).round(2))


@form("too-easy", [0.0, 0.005], is_regression, lambda task: len(measurements(task)) >= 2)
def target_is_a_formula(task: Task, noise: float, random: Random) -> None:
    terms = [random.uniform(0.6, 1.4) * standard(task.numbers(name)) for name in measurements(task)[:4]]
    set_numeric_target(task, standard(np.sum(terms, axis=0)) + random.normal(0, noise, task.size))


@form("too-easy", [1, 2], has_few_classes, lambda task: len(measurements(task)) >= 2)
def class_is_a_business_rule(task: Task, count: int, random: Random) -> None:
    classes = np.unique(task.labels)
    score = np.zeros(task.size, dtype=int)
    for name in random.choice(measurements(task), count, replace=False):
        values = task.numbers(name)
        edges = np.quantile(values, np.linspace(0, 1, len(classes) + 1)[1:-1])
        score = np.maximum(score, np.digitize(values, edges, right=True))
    require(np.bincount(score[task.train_rows], minlength=len(classes)).min() >= 20)
    task.put(task.target, classes[score])


@form("too-easy", [4, 10], has_few_classes, is_tabular)
def classes_far_apart(task: Task, count: int, random: Random) -> None:
    require(np.bincount(task.values[task.train_rows].astype(int)).min() >= 20)
    centres = random.normal(size=(len(set(task.labels)), count))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    points = (9 / gaps[gaps > 0].min() * centres)[task.values.astype(int)] + random.normal(size=(task.size, count))
    for number in range(count):
        task.put(f"assay_{number}", points[:, number].round(3))


@form("small-test", [6, 14, 25], stands_alone)
def a_handful_of_test_rows(task: Task, count: int, random: Random) -> None:
    keep_test_rows(task, random.choice(task.test_rows, count, replace=False))


@form("small-test", [1, 3], is_binary, lambda task: task.scoring["metric"] in ("roc_auc", "average_precision", "f1"))
def almost_no_positives_to_find(task: Task, count: int, random: Random) -> None:
    positive = task.labels[task.test_rows] == task.scoring["positiveClass"]
    keep_test_rows(task, np.concatenate([task.test_rows[~positive][:300], task.test_rows[positive][:count]]))


@form("small-test", [5, 12], is_shuffled)
def few_test_rows_multiplied_by_a_join(task: Task, count: int, random: Random) -> None:
    keep_test_rows(task, np.repeat(random.choice(task.test_rows, count, replace=False), 25))
    task.put(task.id, 1 + random.permutation(task.size))
    task.keep(np.argsort(task.numbers(task.id)))


@form("wrong-answers", ["off-by-one", "sorted", "reversed"], is_shuffled)
def answers_pasted_beside_the_ids(task: Task, slip: str, random: Random) -> None:
    cells = task.labels[task.in_test]
    replace_answers(task, {"off-by-one": np.roll(cells, 1), "sorted": np.sort(cells), "reversed": cells[::-1]}[slip])


@form("wrong-answers", [0.6, 0.85], is_large)
def most_answers_misaligned(task: Task, share: float, random: Random) -> None:
    cells = task.labels[task.in_test]
    rows = some(np.arange(len(cells)), share, random)
    cells[rows] = cells[random.permutation(rows)]
    replace_answers(task, cells)


@form("wrong-answers", ["recoded"], is_simple)
def answers_in_another_coding(task: Task, _: str, random: Random) -> None:
    if is_regression(task):
        require(task.values.min() >= 0 and task.values.mean() > 10)
        replace_answers(task, as_text(np.log1p(task.values[task.in_test])))
    else:
        classes = pd.unique(task.labels)
        following = dict(zip(classes, np.roll(classes, 1), strict=True))
        replace_answers(task, np.array([following[label] for label in task.labels[task.in_test]], dtype=object))
