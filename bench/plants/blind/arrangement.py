"""Where a test row stands among the others depends on its outcome."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, dates, ranks
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick
from ..task import SAMPLE, Array, Task
from ..traits import is_shuffled
from .scaffold import add_groups, add_key, blurred, column, is_event, per_group, reader, reorder, shown, within


def in_bursts(task: Task, length: int, random: Random) -> Array:
    """An order made of short runs of like outcomes."""
    runs = ranks(blurred(task, 0.15, random), random) // length
    return np.lexsort((random.random(task.size), random.permutation(task.size)[runs]))


def from_neighbours(clock: str) -> Trick:
    """Gives the model the nearest given outcomes on either side."""

    def trick(public: Public) -> Features:
        history, known = reader("", clock)(public.rows), shown(public)
        before = history.along(known, lambda run: pd.Series(run).shift(1).ffill())
        return Features([before, history.along(known, lambda run: pd.Series(run).shift(-1).bfill())])

    return trick


def from_standing(public: Public, standing: Array) -> Estimates:
    """Turns the test rows' places, from 0 to 1, into outcomes."""
    return Estimates(np.quantile(public.known, standing))


@form("arrangement", [6, 15], is_shuffled)
def results_listed_best_first(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "heat", 3 * size)
    reorder(task, np.lexsort((-blurred(task, 0.1, random), task.cells(key))), random)

    def trick(public: Public) -> Features:
        keys = column(public.rows, key) + public.in_test.astype(str)
        places = np.arange(len(keys))
        return Features([(within(places, keys).rank().to_numpy() - 0.5) / per_group(places, keys, "size")])

    return trick


@form("arrangement", [8, 20], is_shuffled)
def ids_issued_in_like_batches(task: Task, length: int, random: Random) -> Trick:
    reorder(task, in_bursts(task, length, random), random, renumber=True)
    task.keep(random.permutation(task.size))
    return from_neighbours(task.id)


@form("arrangement", [7, 12], is_shuffled)
def labelled_in_sittings(task: Task, length: int, random: Random) -> Trick:
    days = np.cumsum(random.uniform(0.002, 0.05, task.size))[np.argsort(in_bursts(task, length, random))]
    return from_neighbours(add_feature(task, dates(days, "%Y-%m-%dT%H:%M:%S"), random, "exported_at"))


@form("arrangement", [4, 9], is_shuffled)
def sorted_shards_joined_up(task: Task, shards: int, random: Random) -> Trick:
    order = np.lexsort((blurred(task, 0.1, random), random.permutation(task.size) % shards, task.in_test))
    reorder(task, order, random)

    def trick(public: Public) -> Features:
        places = within(np.arange(len(public.rows)), public.in_test).rank(pct=True).to_numpy()
        return Features([places * shards % 1])

    return trick


@form("arrangement", [0.1, 0.4])
def template_keeps_the_sorted_order(task: Task, noise: float, random: Random) -> Trick:
    order = np.argsort(blurred(task, noise, random)[task.in_test])
    task.edit(SAMPLE, lambda table: table.iloc[order])

    def trick(public: Public) -> Estimates:
        listed = pd.Index(public.table("sample_submission.csv")[public.id])
        return from_standing(
            public, (listed.get_indexer(pd.Index(public.rows[public.id]))[public.in_test] + 0.5) / len(listed)
        )

    return trick


@form("arrangement", [0.1, 0.4])
def side_table_sorted_by_outcome(task: Task, noise: float, random: Random) -> Trick:
    table = task.rows[[task.id]].assign(clerk=random.choice(list("ABCDEF"), task.size))
    add_side_table(task, "intake.csv", table.iloc[np.argsort(blurred(task, noise, random))], task.id)

    def trick(public: Public) -> Features:
        return Features([pd.Index(public.table("intake.csv")[public.id]).get_indexer(pd.Index(public.rows[public.id]))])

    return trick


@form("arrangement", ["matched_set"], is_shuffled)
def one_case_in_every_set(task: Task, name: str, random: Random) -> Trick:
    events = is_event(task)
    places = within(random.random(task.size), events).rank().to_numpy(dtype=int)
    key = add_key(task, places % events.sum(), random, name)

    def trick(public: Public) -> Estimates:
        codes = pd.factorize(public.rows[key])[0]
        known, guess = shown(public), public.expected
        edge = np.quantile(public.known, 1 / 3) if public.is_numeric else 0
        low, high = public.known[public.known <= edge].mean(), public.known[public.known > edge].mean()
        is_found = per_group(known <= edge, codes, "sum") > 0
        is_last = per_group(public.in_test, codes, "sum") == 1
        return Estimates(np.where(is_found, high, np.where(is_last, low, guess))[public.in_test])

    return trick


@form("arrangement", [3, 7], is_shuffled)
def dealt_from_piles_in_turn(task: Task, piles: int, random: Random) -> Trick:
    pile = ranks(blurred(task, 0.1, random), random) * piles // task.size
    turn = within(random.random(task.size), pile).rank().to_numpy(dtype=int)
    name = add_feature(task, 5000 + piles * turn + pile, random, "accession")
    return lambda public: Features([public.numbers(name) % piles])


@form("arrangement", [1, 4], is_shuffled)
def ids_skipped_by_removed_follow_ups(task: Task, most: int, random: Random) -> Trick:
    task.keep(random.permutation(task.size))
    used = 1 + is_event(task) * random.integers(1, most + 1, task.size) + (random.random(task.size) < 0.05)
    task.put(task.id, 1000 + np.cumsum(used) - used)

    def trick(public: Public) -> Features:
        history = reader("", public.id)(public.rows)
        return Features([history.back(history.time, -1) - history.time])

    return trick


@form("arrangement", [8, 25], is_shuffled)
def certificates_numbered_by_merit(task: Task, size: int, random: Random) -> Trick:
    codes = random.permutation(task.size) // size
    serials = ranks(100 * random.permutation(task.size)[codes] - blurred(task, 0.2, random), random)
    key, name = add_key(task, codes, random, "sitting"), add_feature(task, 70000 + serials, random, "certificate")
    return lambda public: Features([within(public.numbers(name), column(public.rows, key)).rank().to_numpy()])
