"""How often something recurs depends on the outcome, as when one class was sampled differently."""

import numpy as np
import pandas as pd

from ..changes import add_side_table, tokens
from ..forms import Random, form
from ..public import Features, Public, Trick
from ..task import Array, Task
from ..traits import is_shuffled, is_simple
from .structure import DATE, PHOTO, UNIT, add, add_photos, add_units, chunks, leaning, members, named, timeline
from .tricks import frequency

CORRELATIONS = [0.98, 0.85, 0.7]


def sized_groups(task: Task, correlation: float, sizes: list[int], apart: bool, random: Random) -> Array:
    """Groups that are larger where outcomes are higher. If `apart`, none has rows in both files."""
    wanted = np.array(sizes)[(leaning(task, correlation, random) * len(sizes)).astype(int)]
    groups = np.zeros(task.size, dtype=int)
    for pool in members(2 * wanted + (task.in_test & apart)):
        groups[pool] = groups.max() + chunks(np.zeros(len(pool)), wanted[pool[0]], random)
    return groups


@form("recurrence", CORRELATIONS, is_simple, is_shuffled)
def frequent_key(task: Task, correlation: float, random: Random) -> Trick:
    add_units(task, sized_groups(task, correlation, [1, 2, 4, 7], True, random), random)
    return lambda public: Features([frequency(public.rows[UNIT])])


@form("recurrence", CORRELATIONS, is_simple)
def repeated_amount(task: Task, correlation: float, random: Random) -> Trick:
    groups = sized_groups(task, correlation, [1, 2, 3], False, random)
    column = add(task, random.lognormal(4, 1, groups.max() + 1).round(4)[groups], random, "An amount.")
    return lambda public: Features([frequency(public.rows[column])])


@form("recurrence", CORRELATIONS, is_simple)
def frequent_combination(task: Task, correlation: float, random: Random) -> Trick:
    pairs = random.permutation(3600)[sized_groups(task, correlation, [1, 2, 4], True, random)]
    origin, destination = (add(task, named(end, random), random, "An end of the route.") for end in divmod(pairs, 60))
    return lambda public: Features([frequency(public.rows[origin] + public.rows[destination])])


@form("recurrence", CORRELATIONS, is_simple)
def frequent_part_of_code(task: Task, correlation: float, random: Random) -> Trick:
    orders = named(sized_groups(task, correlation, [1, 3, 5], True, random), random)
    column = add(task, orders + "-" + tokens(task.size, random, 5), random, "The order and its line.")
    return lambda public: Features([frequency(public.rows[column].str.split("-").str[0])])


@form("recurrence", CORRELATIONS, is_simple, is_shuffled)
def customer_comes_back(task: Task, correlation: float, random: Random) -> Trick:
    timeline(task, random, 1)
    returns, customers = leaning(task, correlation, random) > 0.5, np.arange(task.size)
    waiting: list[int] = []
    for row in np.argsort(task.cells(DATE)):
        if len(waiting) > 15:
            customers[row] = waiting.pop(int(random.integers(len(waiting))))
        if returns[row]:
            waiting.append(customers[row])
    column = add(task, named(customers, random), random, "The customer.")
    return lambda public: Features(
        [public.rows.groupby(column)[DATE].transform("max").gt(public.rows[DATE]).to_numpy()]
    )


@form("recurrence", CORRELATIONS, is_simple)
def entries_in_later_log(task: Task, correlation: float, random: Random) -> Trick:
    key = add(task, tokens(task.size, random), random, "The record's reference.")
    entries = np.repeat(task.cells(key), (4 * leaning(task, correlation, random)).astype(int))
    log = {key: random.permutation(entries), "channel": random.choice(["post", "phone", "web"], len(entries))}
    add_side_table(task, "follow_ups.csv", pd.DataFrame(log), key)

    def trick(public: Public) -> Features:
        counts = public.table("follow_ups.csv")[key].value_counts()
        return Features([public.rows[key].map(counts).fillna(0).to_numpy(dtype=float)])

    return trick


@form("recurrence", CORRELATIONS, is_simple)
def item_on_either_side_of_pairs(task: Task, correlation: float, random: Random) -> Trick:
    halves = [sized_groups(task, correlation, [1, 2, 5], True, random) for _ in "ab"]
    items = named(np.concatenate([halves[0], halves[1] + task.size + 1]), random).reshape(2, -1)
    one, other = (add(task, cells, random, "One item of the pair.") for cells in random.permuted(items, axis=0))

    def trick(public: Public) -> Features:
        degrees = frequency(pd.concat([public.rows[one], public.rows[other]])).reshape(2, -1)
        return Features([degrees.min(axis=0), degrees.max(axis=0)])

    return trick


@form("recurrence", [0.98, 0.8], is_simple)
def reused_picture(task: Task, correlation: float, random: Random) -> Trick:
    add_photos(task, sized_groups(task, correlation, [1, 2, 4], True, random), random)
    return lambda public: Features(
        [frequency(public.rows[PHOTO].map(lambda path: (public.folder / path).read_bytes().hex()))]
    )
