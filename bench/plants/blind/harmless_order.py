"""Sound: files in a marked order, which tells nothing that a row's own cells do not."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, ranks
from ..forms import Random, form
from ..task import Task
from ..traits import is_shuffled, is_simple, measurements
from .scaffold import (
    add_category,
    add_row_key,
    add_separate_groups,
    arrange,
    codes,
    pick,
    places_within,
    stamps,
)


@form("harmless-order", [1, -1], is_simple, is_shuffled, measurements)
def sorted_by_a_feature(task: Task, direction: int, random: Random) -> None:
    arrange(task, ranks(direction * task.numbers(pick(measurements(task), random)), random))


@form("harmless-order", [6, 20], is_simple, measurements)
def lists_sorted_by_a_feature(task: Task, size: int, random: Random) -> None:
    source = pick(measurements(task), random)
    key = add_separate_groups(task, size, random, ["heat", "query_no", "auction"])
    arrange(task, codes(task.rows, key), ranks(task.numbers(source), random))


@form("harmless-order", [1, -1], is_simple, is_shuffled)
def only_training_sorted_by_target(task: Task, direction: int, random: Random) -> None:
    """The ids are drawn at random, so the order of one file says nothing of the other."""
    arrange(task, random.random(task.size))
    task.keep(np.argsort(ranks(np.where(task.in_test, 0, direction * task.values), random)))


@form("harmless-order", [0.2, 0.6], is_simple, is_shuffled)
def serial_numbers_with_chance_gaps(task: Task, chance: float, random: Random) -> None:
    arrange(task, random.random(task.size))
    task.put(task.id, 40000 + np.cumsum(random.geometric(chance, task.size)))


@form("harmless-order", [10, 40], is_simple, is_shuffled)
def fetched_in_bursts_by_chance(task: Task, length: int, random: Random) -> None:
    arrange(task, random.random(task.size))
    pauses = random.integers(2, 40, task.size) + 3600 * (random.random(task.size) < 1 / length)
    add_feature(task, stamps(np.cumsum(pauses) / 86400), random, "fetched_at")


@form("harmless-order", ["blocks", "turns"], is_simple, is_shuffled)
def laid_out_by_category(task: Task, pattern: str, random: Random) -> None:
    key = add_category(task, 6, random)
    groups = codes(task.rows, key)
    places = places_within(groups, random.random(task.size))
    arrange(task, *((groups, places) if pattern == "blocks" else (places, groups)))


@form("harmless-order", ["photos", "key"], is_simple)
def dimension_table_in_its_own_order(task: Task, by: str, random: Random) -> None:
    key = add_row_key(task, random, "listing")
    table = pd.DataFrame({key: task.cells(key), "photos": random.poisson(6, task.size)}).sort_values(key)
    add_side_table(task, "listings.csv", table if by == "key" else table.sort_values(by, kind="stable"), key)
