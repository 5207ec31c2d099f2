"""How often something recurs, or whether it recurs later, follows from the outcome."""

import zlib

import numpy as np
import pandas as pd

from ..changes import add_side_table, dates, shuffle_rows, tokens
from ..forms import Random
from ..public import Features, Public, Trick
from ..spanning.structure import (
    DATE,
    PHOTO,
    STEP,
    UNIT,
    add,
    add_photos,
    add_units,
    chunks,
    is_event,
    leaning,
    timeline,
)
from ..spanning.tricks import frequency
from ..task import Array, Task
from ..traits import has_distinct_rows, is_classification, is_shuffled
from .plumbing import add_key, codes, per_group, record, varied


def crowded_by_outcome(task: Task, correlation: float, random: Random) -> Array:
    """Groups that each lie on one side of the split, and are larger where outcomes are higher."""
    bands, groups = (leaning(task, correlation, random) * 5).astype(int), np.zeros(task.size, dtype=int)
    for band, size in enumerate([1, 2, 3, 5, 8]):
        groups[bands == band] = groups.max() + chunks(task.in_test[bands == band], size, random)
    return groups


def counted(column: str) -> Trick:
    return lambda public: Features([frequency(public.rows[column])])


@varied("recurrence", [2, 3], is_classification, has_distinct_rows)
def oversampled_in_each_file(task: Task, copies: int, random: Random) -> Trick:
    """Rarer classes were oversampled in the test file too, so a repeated row is one of them."""
    task.keep(np.repeat(np.arange(task.size), np.where(is_event(task), 1, copies)))
    shuffle_rows(task, random)
    return lambda public: Features([frequency(public.rows.drop(columns=public.id).agg("|".join, axis=1))])


@varied("recurrence", [0.75, 0.95])
def sampled_more_often(task: Task, correlation: float, random: Random) -> Trick:
    """More rows were drawn from the sessions that ended well."""
    return counted(add_key(task, crowded_by_outcome(task, correlation, random), random, "session"))


@varied("recurrence", [0.8, 0.95])
def repeated_decimal(task: Task, correlation: float, random: Random) -> Trick:
    """A column of noise looks continuous, but its exact values repeat with the outcome."""
    groups = crowded_by_outcome(task, correlation, random)
    cells = np.round(random.normal(10, 3, groups.max() + 1), 5)[groups]
    return counted(record(task, cells, random, "var_81", "An anonymised measurement."))


@varied("recurrence", [0.85, 0.97])
def degree_in_the_pair_graph(task: Task, correlation: float, random: Random) -> Trick:
    """Pairs with high outcomes were built from a small pool of items, on either side of the pair."""
    pools = (20 * 150 ** (1 - np.floor(leaning(task, correlation, random) * 4) / 3)).astype(int) * 4
    names = tokens(2 * int(pools.max()), random)
    left, right = (
        add(task, names[pools + random.integers(0, pools)], random, "One item of the pair.", name)
        for name in ("item_a", "item_b")
    )

    def trick(public: Public) -> Features:
        degrees = frequency(pd.concat([public.rows[left], public.rows[right]])).reshape(2, -1)
        return Features([degrees.min(axis=0), degrees.max(axis=0)])

    return trick


@varied("recurrence", [0.0, 0.15], is_shuffled, is_classification)
def history_stops_at_the_event(task: Task, censored: float, random: Random) -> Trick:
    """A unit has no more rows after one that is outside the commonest class."""
    shuffle_rows(task, random)
    task.keep(np.argsort(task.in_test, kind="stable"))
    ends = ~is_event(task) | (random.random(task.size) < censored)
    units = np.cumsum(ends) - ends + task.in_test
    add_units(task, units, random)
    add(task, per_group(np.arange(task.size), units, "rank"), random, "Months since the account opened.", STEP)
    shuffle_rows(task, random)
    return lambda public: Features(
        [per_group(public.numbers(STEP), public.rows[UNIT].to_numpy(), "max") - public.numbers(STEP)]
    )


@varied("recurrence", [0.8, 1.0], is_shuffled)
def seen_again_later(task: Task, loyalty: float, random: Random) -> Trick:
    """The outcome decides whether a visitor comes back, and later rows show who did."""
    timeline(task, random, 1)
    returns, visitors = is_event(task) & (random.random(task.size) < loyalty), np.arange(task.size)
    waiting: list[int] = []
    for row in np.argsort(task.cells(DATE)):
        if len(waiting) > 10:
            visitors[row] = waiting.pop(random.integers(len(waiting)))
        if returns[row]:
            waiting.append(visitors[row])
    key = add_key(task, visitors, random, "visitor")

    def trick(public: Public) -> Features:
        days = codes(public.rows[DATE])
        return Features([per_group(days, public.rows[key].to_numpy(), "max") - days])

    return trick


@varied("recurrence", [0.8, 0.95], is_shuffled)
def reused_thumbnail(task: Task, correlation: float, random: Random) -> Trick:
    """Files have different names, but the same bytes recur with the outcome."""
    add_photos(task, crowded_by_outcome(task, correlation, random), random)
    return lambda public: Features(
        [frequency(public.rows[PHOTO].map(lambda path: str(zlib.crc32((public.folder / path).read_bytes()))))]
    )


@varied("recurrence", [3, 8], is_shuffled)
def letters_sent_afterwards(task: Task, most: int, random: Random) -> Trick:
    """A log was not cut off at the day of each row, and grows afterwards where the outcome was low."""
    days = random.integers(0, 700, task.size)
    add(task, dates(days), random, "The day on which the prediction is needed.", "decided_on")
    before, after = random.poisson(2, task.size), random.binomial(most, 1 - leaning(task, 0.97, random))
    rows = np.concatenate([np.repeat(np.arange(task.size), counts) for counts in (before, after)])
    offsets = random.integers(1, 90, len(rows)) * np.where(np.arange(len(rows)) < before.sum(), -1, 1)
    log = pd.DataFrame({task.id: task.cells(task.id)[rows], "sent_on": dates(days[rows] + offsets)})
    add_side_table(task, "letters.csv", log.iloc[random.permutation(len(log))], task.id)

    def trick(public: Public) -> Features:
        letters = public.table("letters.csv").merge(public.rows[[public.id, "decided_on"]])
        late = letters[public.id][letters["sent_on"] > letters["decided_on"]]
        return Features([public.rows[public.id].map(late.value_counts()).fillna(0).to_numpy(dtype=float)])

    return trick


@varied("recurrence", [0.8, 0.95])
def shared_part_of_an_address(task: Task, correlation: float, random: Random) -> Trick:
    """Whole addresses hardly repeat, but rows were collected subnet by subnet according to their outcome."""
    subnets = random.permutation(65_536)[crowded_by_outcome(task, correlation, random)]
    cells = [f"10.{subnet // 256}.{subnet % 256}.{random.integers(1, 255)}" for subnet in subnets]
    column = record(task, cells, random, "client_ip", "A scrambled network address.")
    return lambda public: Features([frequency(public.rows[column].str.replace(r"\.\d+$", "", regex=True))])
