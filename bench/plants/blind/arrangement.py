"""Cheats: where a row stands among the others tells its outcome."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, ranks
from ..forms import Random, form, require
from ..public import Estimates, Features, Public, Trick
from ..task import Array, Task
from ..traits import is_binary, is_classification, is_regression, is_shuffled, is_simple, is_timed
from .scaffold import (
    add_key,
    add_row_key,
    add_separate_groups,
    arrange,
    at,
    codes,
    counts,
    earlier,
    events,
    jittered,
    leaning,
    locate,
    moments,
    outcomes,
    places_within,
    stamps,
    unmix,
)


def standing(groups: Array, order: Array) -> Array:
    """Each row's place in its group, between 0 and 1."""
    return np.asarray((places_within(groups, order) + 0.5) / counts(groups))


def known_neighbours(public: Public, order: Array) -> Features:
    """The outcomes of the two training rows on either side of each row."""
    sequence = np.argsort(order[~public.in_test])
    marks, known = order[~public.in_test][sequence], public.known[sequence]
    below, above = np.searchsorted(marks, order) - 1, np.searchsorted(marks, order, side="right")
    return Features([known[places.clip(0, len(known) - 1)] for places in (below - 1, below, above, above + 1)])


def in_runs(task: Task, length: int, random: Random) -> Array:
    """Each row's place in an order made of short runs of like outcomes."""
    runs = np.cumsum(random.random(task.size) < 1 / length)[ranks(task.values, random)]
    return ranks(random.permutation(runs.max() + 1)[runs], random)


@form("arrangement", [6, 20], is_simple)
def results_listed_best_first(task: Task, size: int, random: Random) -> Trick:
    key = add_separate_groups(task, size, random, ["heat", "query_no", "auction"])
    arrange(task, codes(task.rows, key), -ranks(outcomes(task), random))
    return lambda public: Features([standing(codes(public.rows, key), np.arange(len(public.rows)))])


@form("arrangement", [8, 25], is_simple, is_shuffled)
def entered_in_runs_of_like_cases(task: Task, length: int, random: Random) -> Trick:
    arrange(task, in_runs(task, length, random))
    return lambda public: known_neighbours(public, public.numbers(public.id))


@form("arrangement", [0, 0.1], is_classification, is_shuffled)
def case_and_then_its_controls(task: Task, slips: float, random: Random) -> Trick:
    is_case = events(task)
    sets = places_within(is_case.astype(int), random.random(task.size)) % is_case.sum()
    key = add_key(task, sets, random, ["stratum", "matched_set"])
    arrange(
        task, codes(task.rows, key), np.where(random.random(task.size) < slips, 1, ~is_case), random.random(task.size)
    )
    return lambda public: Features([places_within(codes(public.rows, key), public.numbers(public.id))])


@form("arrangement", [3, 9], is_simple, is_shuffled)
def outcome_uses_up_serial_numbers(task: Task, most: int, random: Random) -> Trick:
    arrange(task, random.random(task.size))
    heights = ranks(task.values, random) / task.size if is_regression(task) else events(task)
    steps = 1 + random.binomial(most, 0.03 + 0.9 * heights)
    task.put(task.id, 40000 + np.cumsum(steps) - steps)

    def trick(public: Public) -> Features:
        serials = public.numbers(public.id)
        return Features([at(serials, earlier(public.rows, "", public.id, -1)) - serials])

    return trick


@form("arrangement", [0.1, 0.5], is_simple)
def dimension_table_in_order_of_outcome(task: Task, noise: float, random: Random) -> Trick:
    key = add_row_key(task, random, "listing")
    table = pd.DataFrame({key: task.cells(key), "photos": random.poisson(6, task.size)})
    add_side_table(task, "listings.csv", table.iloc[np.argsort(jittered(outcomes(task), noise, random))], key)
    return lambda public: Features([locate(public.table("listings.csv")[key], public.rows[key])])


@form("arrangement", [10, 30], is_simple, is_shuffled)
def fetched_in_bursts_by_outcome(task: Task, length: int, random: Random) -> Trick:
    seconds = np.cumsum(random.integers(2, 40, task.size))[in_runs(task, length, random)]
    clock = add_feature(task, stamps(seconds / 86400), random, "fetched_at")
    return lambda public: known_neighbours(public, moments(public.rows, clock))


@form("arrangement", [3, 4], is_simple, is_shuffled)
def dealt_in_turn_from_strata(task: Task, strata: int, random: Random) -> Trick:
    piles = ranks(outcomes(task), random) * strata // task.size
    arrange(task, places_within(piles, random.random(task.size)), piles)
    return lambda public: Features([public.numbers(public.id) % strata])


@form("arrangement", [0, 42], is_simple)
def sorted_and_shuffled_with_a_stock_seed(task: Task, seed: int, random: Random) -> Trick:
    require(not is_timed(task))
    places = np.zeros(task.size, dtype=int)
    for side in (task.train_rows, task.test_rows):
        places[side] = np.argsort(np.random.RandomState(seed).permutation(len(side)))[
            ranks(outcomes(task)[side], random)
        ]
    arrange(task, task.in_test, places)

    def trick(public: Public) -> Features:
        sizes = np.bincount(public.in_test)
        return Features([np.concatenate([np.random.RandomState(seed).permutation(size) / size for size in sizes])])

    return trick


@form("arrangement", [15, 60], is_simple)
def shelf_marks_given_out_by_rank(task: Task, size: int, random: Random) -> Trick:
    """Each depot numbers its items in order of outcome, from a starting point of its own."""
    groups = random.integers(0, task.size // size, task.size)
    serials = random.integers(4096, 60000, task.size)[groups] + places_within(groups, leaning(task, 4, random))
    marks = [f"D{group:03d}/{serial:X}" for group, serial in zip(groups, serials, strict=True)]
    column = add_feature(task, marks, random, "shelf_mark")

    def trick(public: Public) -> Features:
        parts = public.rows[column].str.split("/", expand=True)
        return Features([standing(pd.factorize(parts[0])[0], np.array([int(part, 16) for part in parts[1]]))])

    return trick


@form("arrangement", [2, 4], is_binary, is_shuffled)
def pages_filled_to_a_quota(task: Task, size: int, random: Random) -> Trick:
    """Each block of consecutive ids holds as many rows of one class as of the other, while both last."""
    half, classes = size // 2, outcomes(task).astype(int)
    require(events(task).mean() > 0.35)
    arrange(task, places_within(classes, random.random(task.size)) // half, random.random(task.size))

    def trick(public: Public) -> Estimates:
        blocks = (public.numbers(public.id).astype(int) - 1) // size
        last_mixed = blocks[~public.in_test][public.known == 0].max()
        return unmix(public, blocks[:, None] == blocks, np.where(blocks <= last_mixed, half, size).astype(float))

    return trick
