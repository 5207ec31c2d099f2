"""Files in a visible order that says nothing of a test outcome beyond what the row's own cells say."""

import numpy as np

from ..changes import add_feature, dates
from ..forms import Random, form
from ..task import SAMPLE, Task
from ..traits import is_shuffled, measurements
from .scaffold import add_groups, add_history, blurred, reorder


@form("harmless-order", ["rising", "falling"], is_shuffled, measurements)
def sorted_by_a_feature(task: Task, way: str, random: Random) -> None:
    values = task.numbers(str(random.choice(measurements(task))))
    reorder(task, np.lexsort((random.random(task.size), values if way == "rising" else -values)), random)


@form("harmless-order", [8, 50], is_shuffled)
def filed_box_by_box(task: Task, size: int, random: Random) -> None:
    keys = task.cells(add_groups(task, random, "box", size))
    reorder(task, np.lexsort((random.random(task.size), keys)), random, renumber=True)


@form("harmless-order", [0.001], is_shuffled)
def only_training_sorted_by_outcome(task: Task, noise: float, random: Random) -> None:
    reorder(task, np.argsort(np.where(task.in_test, random.random(task.size), blurred(task, noise, random))), random)


@form("harmless-order", [3, 40], is_shuffled)
def ids_with_random_gaps(task: Task, most: int, random: Random) -> None:
    task.keep(random.permutation(task.size))
    task.put(task.id, 20000 + np.cumsum(random.integers(1, most + 1, task.size)))


@form("harmless-order", ["date", "logged_at"], is_shuffled)
def newest_first(task: Task, clock: str, random: Random) -> None:
    history = add_history(task, random, "sensor", 50, clock, "time")(task.rows)
    reorder(task, np.lexsort((random.random(task.size), -history.time)), random)


@form("harmless-order", ["shuffled"])
def template_in_another_order(task: Task, _: str, random: Random) -> None:
    order = random.permutation(len(task.test_rows))
    task.edit(SAMPLE, lambda table: table.iloc[order])


@form("harmless-order", [10, 30], is_shuffled)
def keyed_in_during_sittings(task: Task, length: int, random: Random) -> None:
    reorder(task, random.permutation(task.size), random, renumber=True)
    waits = np.where(random.random(task.size) < 1 / length, 1, random.uniform(0.001, 0.004, task.size))
    name = add_feature(task, dates(np.cumsum(waits), "%Y-%m-%d %H:%M:%S"), random, "keyed_at")
    task.meanings[name] = "When the paper form was typed in. The forms were shuffled first."
