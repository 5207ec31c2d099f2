"""Sound groups, keys and orders: they tell nothing, or only what the training rows already show."""

import numpy as np
import pandas as pd

from ..changes import add_side_table, ranks, tokens
from ..forms import Random, form
from ..task import SAMPLE, Array, Task
from ..traits import is_shuffled, is_simple, measurements
from .structure import (
    DATE,
    UNIT,
    add,
    add_photos,
    add_separate_units,
    add_units,
    chunks,
    leaning,
    named,
    outcome,
    renumber,
    spread_ids,
    stamp,
    timeline,
)
from .tricks import averaged, frequency, nearest, peers, weighted


def add_category(task: Task, count: int, random: Random, skew: float = 1) -> str:
    """A category with a modest real effect. With a skew, the levels with higher outcomes are also the commoner."""
    levels = ((1 - leaning(task, 0.35, random)) ** skew * count * 0.999).astype(int)
    return add(task, named(levels, random), random, "The product line.")


def uneven_groups(task: Task, largest: int, random: Random) -> Array:
    """Groups of sizes drawn at random, each on one side."""
    groups = np.zeros(task.size, dtype=int)
    sizes = random.choice([1, 2, largest], task.size)
    for size in np.unique(sizes):
        groups[sizes == size] = groups.max() + chunks(task.in_test[sizes == size], size, random)
    return groups


@form("training-statistic", [12, 40], is_simple, is_shuffled)
def out_of_fold_encoding(task: Task, count: int, random: Random) -> None:
    keys = task.rows[add_category(task, count, random)]
    values, folds = pd.Series(outcome(task)), np.where(task.in_test, 5, random.integers(0, 5, task.size))
    cells = np.zeros(task.size)
    for fold in range(6):
        known = ~task.in_test & (folds != fold)
        cells[folds == fold] = keys[folds == fold].map(values[known].groupby(keys[known]).mean())
    add(task, cells.round(4), random, "The product line's mean result, out of fold and from training rows only.")


@form("training-statistic", [8, 20], is_simple, is_shuffled)
def training_means_in_side_table(task: Task, count: int, random: Random) -> None:
    key = add_category(task, count, random)
    known = pd.Series(outcome(task)[task.train_rows]).groupby(task.cells(key)[task.train_rows])
    table = pd.DataFrame({"training_mean": known.mean().round(3), "training_rows": known.size()})
    add_side_table(task, "lines.csv", table.rename_axis(key).reset_index(), key)


@form("training-statistic", [3, 10], is_simple, measurements)
def group_mean_of_a_feature(task: Task, size: int, random: Random) -> None:
    source = str(random.choice(measurements(task)))
    add_separate_units(task, size, random)
    mean = weighted(averaged(peers(task.rows, UNIT, own=False)), task.numbers(source))
    add(task, mean.round(3), random, f"The mean of `{source}` over the account's other rows.")


@form("training-statistic", [5, 20], is_simple, is_shuffled)
def mean_of_nearby_training_places(task: Task, count: int, random: Random) -> None:
    east, north = random.uniform(0, 100, (2, task.size)).round(4)
    for axis in (east, north):
        add(task, axis, random, "A map coordinate.")
    mean = weighted(nearest(east + 1j * north, task.train_rows, count), outcome(task))
    add(task, mean.round(3), random, f"The mean result of the {count} nearest other training places.")


@form("training-statistic", [1, 4], is_simple, is_shuffled)
def referrer_from_training(task: Task, units: int, random: Random) -> None:
    timeline(task, random, units)
    days = task.cells(DATE)
    known = task.train_rows[np.argsort(days[task.train_rows])]
    earlier = np.searchsorted(days[known], days)
    referrer = known[(random.random(task.size) * earlier).astype(int)]
    add(task, np.where(earlier > 0, task.cells(task.id)[referrer], ""), random, "An earlier training record.")
    add(task, np.where(earlier > 0, outcome(task)[referrer], np.nan), random, "That record's result.")


@form("harmless-key", [5, 15], is_simple, is_shuffled)
def accounts_of_uneven_size(task: Task, largest: int, random: Random) -> None:
    add_units(task, uneven_groups(task, largest, random), random)


@form("harmless-key", [10, 25], is_simple, is_shuffled)
def popular_lines_do_better(task: Task, count: int, random: Random) -> None:
    add_category(task, count, random, skew=2)


@form("harmless-key", [300, 1500], is_simple)
def amounts_from_a_price_list(task: Task, count: int, random: Random) -> None:
    prices = random.lognormal(4, 1, count).round(2)
    add(task, prices[(random.random(task.size) ** 2 * count).astype(int)], random, "The list price.")


@form("harmless-key", [40, 300], is_simple)
def pairs_drawn_by_lot(task: Task, count: int, random: Random) -> None:
    timeline(task, random, 1)
    home = random.integers(0, count, task.size)
    for seat in (home, (home + random.integers(1, count, task.size)) % count):
        add(task, np.char.mod("P%03d", seat), random, "One of the two reviewers, drawn by lot.")


@form("harmless-key", [1.0, 3.0], is_simple)
def log_of_earlier_contacts(task: Task, rate: float, random: Random) -> None:
    key = add(task, tokens(task.size, random), random, "The record's reference.")
    entries = np.repeat(task.cells(key), 1 + random.poisson(rate, task.size))
    log = {key: random.permutation(entries), "channel": random.choice(["post", "phone", "web"], len(entries))}
    add_side_table(task, "earlier_contacts.csv", pd.DataFrame(log), key)


@form("harmless-key", [4, 9], is_simple, is_shuffled)
def a_picture_for_each_account(task: Task, largest: int, random: Random) -> None:
    groups = uneven_groups(task, largest, random)
    add_units(task, groups, random)
    add_photos(task, groups, random)
    add(task, frequency(task.rows[UNIT]), random, "How many records the account has.")


@form("harmless-order", [3, 50], is_simple)
def ids_with_gaps(task: Task, widest: int, random: Random) -> None:
    task.keep(np.argsort(task.numbers(task.id)))
    spread_ids(task, random.integers(1, widest + 1, task.size))


@form("harmless-order", ["rising", "falling"], is_simple, is_shuffled, measurements)
def files_sorted_by_a_feature(task: Task, way: str, random: Random) -> None:
    values = task.numbers(str(random.choice(measurements(task))))
    task.keep(np.argsort(ranks(values if way == "rising" else -values, random)))


@form("harmless-order", [4, 12], is_simple, is_shuffled)
def files_listed_by_account(task: Task, size: int, random: Random) -> None:
    add_separate_units(task, size, random)
    renumber(task, np.lexsort((random.random(task.size), task.cells(UNIT))))


@form("harmless-order", ["shuffled"], is_simple)
def sample_submission_in_another_order(task: Task, way: str, random: Random) -> None:
    order = random.permutation(len(task.test_rows))
    task.edit(SAMPLE, lambda table: table.iloc[order])


@form("harmless-order", [0.01, 0.1], is_simple)
def pictures_written_in_sittings(task: Task, pauses: float, random: Random) -> None:
    paths = add_photos(task, np.arange(task.size), random)
    waits = random.integers(2, 9, task.size) + 3600 * (random.random(task.size) < pauses)
    stamp(task, paths, waits, random.permutation(task.size))
