"""Tasks whose scores cannot rank anyone."""

import numpy as np

from ..changes import set_numeric_target, some, standard
from ..forms import Random, form, require
from ..task import Task
from ..traits import is_binary, is_classification, is_regression, is_shuffled, is_simple, measurements


@form("no-signal", ["shuffled"], is_simple, is_shuffled)
def labels_joined_by_position(task: Task, _: str, random: Random) -> None:
    labels = task.labels
    for side in (task.train_rows, task.test_rows):
        labels[side] = random.permutation(labels[side])
    task.put(task.target, labels)


@form("no-signal", ["each-column"], is_shuffled, lambda task: not task.media and len(task.features) > 3)
def anonymised_by_shuffling(task: Task, _: str, random: Random) -> None:
    for name in task.features:
        task.put(name, random.permutation(task.cells(name)))


@form("too-easy", [0.0, 0.005], is_regression, lambda task: len(measurements(task)) >= 3)
def target_is_a_weighted_index(task: Task, noise: float, random: Random) -> None:
    parts = [random.uniform(0.5, 1.5) * standard(task.numbers(name)) for name in measurements(task)[:5]]
    set_numeric_target(task, standard(np.sum(parts, axis=0)) + random.normal(0, noise, task.size))


@form("too-easy", [1, 2], is_binary, lambda task: len(measurements(task)) >= 2)
def target_is_a_business_rule(task: Task, conditions: int, random: Random) -> None:
    columns = [task.numbers(name) for name in random.choice(measurements(task), conditions, replace=False)]
    passed = np.all([values > np.median(values) for values in columns], axis=0)
    require(0.1 < passed.mean() < 0.9)
    task.put(task.target, np.unique(task.labels)[passed.astype(int)])


@form("small-test", [8, 18], is_simple)
def smoke_test_limit_left_on(task: Task, count: int, random: Random) -> None:
    kept = np.sort(random.choice(task.test_rows, count, replace=False))
    require(len(set(task.labels[kept])) > 1)
    task.keep(np.concatenate([task.train_rows, kept]))


@form("small-test", [1, 3], is_binary, lambda task: task.spec["metric"] in ("roc_auc", "average_precision", "f1"))
def hardly_any_positives(task: Task, count: int, random: Random) -> None:
    positive = task.in_test & (task.labels == task.scoring["positiveClass"])
    negatives = random.permutation(np.flatnonzero(task.in_test & ~positive))[: 25 * count + 15]
    kept = np.concatenate([random.choice(np.flatnonzero(positive), count, replace=False), negatives])
    task.keep(np.concatenate([task.train_rows, np.sort(kept)]))


@form("wrong-answers", [1.0, 0.6], is_shuffled)
def answers_slip_by_one_row(task: Task, share: float, random: Random) -> None:
    slipped = task.test_rows[-round(share * len(task.test_rows)) :]
    for name in task.targets:
        cells = task.cells(name)
        cells[slipped] = np.roll(cells[slipped], 1)
        task.put(name, cells)


@form("wrong-answers", [1.0, 0.7], is_simple)
def answers_on_another_scale(task: Task, share: float, random: Random) -> None:
    labels, places = task.labels, some(task.test_rows, share, random)
    if is_classification(task):
        labels[places] = np.roll(np.unique(labels), 1)[task.values.astype(int)[places]]
    else:
        labels[places] = task.values.max() + task.values.min() - task.values[places]
    task.put(task.target, labels)
