"""The target, recoverable from other rows, from ids or from the order of the rows."""

import numpy as np
import pandas as pd

from ..changes import add_feature, levels, ranks, tokens
from ..forms import Random, form, require
from ..task import Task
from ..traits import has_few_classes, is_classification, is_regression, is_shuffled, is_simple, is_timed, stands_alone


@form("other-row", [1, 2, 7, -1], is_simple, is_timed)
def lag_through_the_test_period(task: Task, lag: int, random: Random) -> None:
    add_feature(task, task.rows[task.target].shift(lag, fill_value=""), random)


@form("other-row", [1, 3], is_simple, is_shuffled)
def previous_visit(task: Task, lag: int, random: Random) -> None:
    visit = random.permutation(task.size)
    in_order = pd.Series(task.labels[np.argsort(visit)])
    add_feature(task, visit, random, "visit_number")
    add_feature(task, in_order.shift(lag, fill_value="").to_numpy()[visit], random)


@form("other-row", ["before", "after"], is_regression, is_timed)
def running_total(task: Task, when: str, random: Random) -> None:
    add_feature(task, np.cumsum(task.values) - (task.values if when == "before" else 0), random)


@form("other-row", [3, 8], is_simple, is_shuffled)
def siblings_share_the_label(task: Task, size: int, random: Random) -> None:
    family = ranks(task.values, random) // size
    task.put(task.target, pd.Series(task.labels).groupby(family).transform("first"))
    require(np.isin(family[task.in_test], family[~task.in_test]).mean() > 0.5)
    require(is_regression(task) or set(task.labels[~task.in_test]) == set(task.scoring["classes"]))
    add_feature(task, tokens(family.max() + 1, random)[family], random, "order_number")


@form("id-leak", ["numbers", "padded", "descending"], is_simple, stands_alone)
def numbered_after_sorting(task: Task, how: str, random: Random) -> None:
    places = ranks(-task.values if how == "descending" else task.values, random)
    task.put(task.id, [f"R{place:07d}" if how == "padded" else place + 1000 for place in places])


@form("id-leak", ["prefix", "suffix"], is_classification, stands_alone)
def class_code_in_id(task: Task, where: str, random: Random) -> None:
    codes = tokens(levels(task).max() + 1, random, 4)[levels(task)]
    serials = random.permutation(task.size).astype(str).astype(object)
    task.put(task.id, codes + "-" + serials if where == "prefix" else serials + "_" + codes)


@form("id-leak", ["remainder"], has_few_classes, stands_alone)
def ids_dealt_by_class(task: Task, _: str, random: Random) -> None:
    task.put(task.id, random.permutation(task.size) * len(set(task.labels)) + levels(task))


@form("id-leak", ["embedded"], is_regression, stands_alone)
def value_in_id(task: Task, _: str, random: Random) -> None:
    task.put(task.id, tokens(task.size, random) + "_" + task.labels)


@form("row-order", ["both", "test", "descending"], is_simple, is_shuffled)
def sorted_by_target(task: Task, how: str, random: Random) -> None:
    places = ranks(-task.values if how == "descending" else task.values, random)
    task.keep(np.argsort(np.where(task.in_test | (how != "test"), places, random.permutation(task.size))))


@form("row-order", [0.02, 0.1], is_simple, is_shuffled)
def mostly_sorted(task: Task, strays: float, random: Random) -> None:
    places = ranks(task.values, random)
    task.keep(np.argsort(np.where(random.random(task.size) < strays, random.permutation(task.size), places)))


@form("row-order", [1, 3], is_classification, is_shuffled)
def appended_class_by_class(task: Task, batches: int, random: Random) -> None:
    blocks = random.permutation(levels(task).max() + 1)[levels(task)]
    task.keep(np.lexsort((blocks, random.integers(0, batches, task.size))))
