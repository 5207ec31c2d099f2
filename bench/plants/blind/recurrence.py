"""Cheats: whether, when or how often something turns up again depends on the outcome."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, declare_split, levels, ranks
from ..forms import Random, form, require
from ..public import Features, Public, Trick
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled, is_simple
from .scaffold import (
    UNITS,
    add_event_times,
    add_key,
    add_row_key,
    add_separate_groups,
    arrange,
    at,
    codes,
    counts,
    earlier,
    events,
    key_cells,
    leaning,
    locate,
    moments,
    outcomes,
    places_within,
    read_ahead,
    stamps,
    time_order,
)


def chains(order: Array, goes_on: Array, waiting: int, random: Random) -> Array:
    """A unit for each row. A unit comes back only after a row that goes on, and about `waiting` are due at a time."""
    units = np.zeros(len(order), dtype=int)
    due: list[int] = []
    for row in np.argsort(order):
        units[row] = due.pop(int(random.integers(len(due)))) if random.random() * waiting < len(due) else row
        if goes_on[row]:
            due.append(int(units[row]))
    return units


def sharing(wanted: Array, random: Random) -> Array:
    """A key for each row, which it shares with as many rows as it wants."""
    places = places_within(wanted, random.random(len(wanted)))
    return np.unique(wanted * len(wanted) + places // wanted, return_inverse=True)[1]


def comes_back(unit: str, clock: str) -> Trick:
    return lambda public: Features([earlier(public.rows, unit, clock, -1) >= 0])


def wait_for_next(unit: str, clock: str) -> Trick:
    def trick(public: Public) -> Features:
        times = moments(public.rows, clock)
        return Features([at(times, earlier(public.rows, unit, clock, -1)) - times])

    return trick


def add_visits(task: Task, waits: Array, length: int, random: Random, spelling: str) -> tuple[str, str]:
    """Units on one side of the split, whose next record comes so many days after each row."""
    unit = add_separate_groups(task, length, random, UNITS)
    groups = codes(task.rows, unit)
    days = random.uniform(0, 900, task.size)[groups] + pd.Series(waits).groupby(groups).cumsum().to_numpy() - waits
    clock = add_feature(task, stamps(days, spelling), random, "started")
    arrange(task, random.random(task.size))
    return unit, clock


@form("recurrence", [0, 0.1], is_classification)
def leavers_never_return(task: Task, lost: float, random: Random) -> Trick:
    order = time_order(task, "later", random)
    stays = ~events(task) & (random.random(task.size) >= lost)
    unit = add_key(task, chains(order, stays, 80, random), random, ["subscriber", "customer_no"])
    return comes_back(unit, add_event_times(task, order, "later", random))


@form("recurrence", [0.7, 0.95], is_classification)
def failures_are_tried_again(task: Task, share: float, random: Random) -> Trick:
    order = time_order(task, "mixed", random)
    units = chains(order, events(task) & (random.random(task.size) < share), 20, random)
    unit = add_key(task, units, random, ["application", "job_ref"])
    return comes_back(unit, add_feature(task, places_within(units, order) + 1, random, "attempt"))


@form("recurrence", [0.05, 0.3], is_regression)
def next_job_starts_when_this_ends(task: Task, idle: float, random: Random) -> Trick:
    hours = 1 + (task.values - task.values.min()) / task.values.std() + random.exponential(idle, task.size)
    return wait_for_next(*add_visits(task, hours / 24, 9, random, "%Y-%m-%d %H:%M"))


@form("recurrence", [4, 7], is_classification)
def back_within_thirty_days(task: Task, length: int, random: Random) -> Trick:
    waits = np.where(events(task), random.integers(2, 31, task.size), 31 + random.exponential(90, task.size).round())
    return wait_for_next(*add_visits(task, waits, length, random, "%Y-%m-%d"))


@form("recurrence", [1.5, 3], is_simple)
def popular_items_are_listed_often(task: Task, pull: float, random: Random) -> Trick:
    wanted = 1 + ranks(leaning(task, pull, random), random) * 6 // task.size
    # Two keys share the count, so that rows with one key in common need not be alike.
    first = random.integers(1, wanted + 1)
    left = add_key(task, sharing(first, random), random, ["item_a"])
    right = add_key(task, sharing(wanted + 1 - first, random), random, ["item_b"])
    return lambda public: Features([counts(codes(public.rows, left)) + counts(codes(public.rows, right))])


@form("recurrence", [0.7, 0.9], is_classification)
def one_class_reuses_its_amounts(task: Task, share: float, random: Random) -> Trick:
    repeats = random.random(task.size) < np.where(events(task), share, 0.05)
    keys = sharing(np.where(repeats, random.integers(2, 4, task.size), 1), random)
    amounts = np.round(5 + random.choice(90000, task.size, replace=False) / 100, 2)
    column = add_feature(task, amounts[keys], random, "amount")
    return lambda public: Features([counts(codes(public.rows, column))])


@form("recurrence", [2, 6], is_simple)
def length_of_the_later_log(task: Task, rate: int, random: Random) -> Trick:
    key, values = add_row_key(task, random, "ticket"), outcomes(task)
    heights = ranks(values, random) / task.size if is_regression(task) else events(task)
    owners = np.repeat(task.cells(key), random.poisson(0.2 + 2 * rate * heights))
    log = pd.DataFrame({key: owners, "medium": random.choice(["call", "mail", "visit"], len(owners))})
    add_side_table(task, "activity.csv", log.sample(frac=1, random_state=random), key)

    def trick(public: Public) -> Features:
        entries = public.table("activity.csv")[key].value_counts()
        return Features([public.rows[key].map(entries).fillna(0).to_numpy(dtype=float)])

    return trick


@form("recurrence", [5, 8], is_regression)
def records_stop_at_the_failure(task: Task, length: int, random: Random) -> Trick:
    """The target is the time that a unit has left, and each unit is followed almost to its end."""
    require(is_shuffled(task))
    groups, first = np.zeros(task.size, dtype=int), 0
    for side in (task.train_rows, task.test_rows):
        count = len(side) // length
        groups[side], first = first + ranks(task.values[side], random) % count, first + count
    unit = declare_split(task, "group", key_cells(groups, random), random, "engine")
    hours = 100 * (task.values - task.values.min()) / task.values.std()
    ends = hours.max() + random.uniform(0, 4000, task.size)[groups]
    clock = add_feature(task, np.round(ends - hours, 1), random, "hours_run")

    def trick(public: Public) -> Features:
        times = pd.Series(public.numbers(clock))
        return Features([(times.groupby(codes(public.rows, unit)).transform("max") - times).to_numpy()])

    return trick


@form("recurrence", [0.05, 0.2], is_classification)
def outcome_decides_the_next_desk(task: Task, strays: float, random: Random) -> Trick:
    order = time_order(task, "later", random)
    unit = add_key(task, chains(order, random.random(task.size) < 0.85, 50, random), random, ["file_no", "claim"])
    clock = add_event_times(task, order, "later", random)
    classes, before = levels(task), earlier(task.rows, unit, clock)
    routed = (before >= 0) & (random.random(task.size) >= strays)
    desks = np.where(routed, classes[before], random.permutation(classes))
    return read_ahead(unit, clock, add_feature(task, [f"desk {desk + 1}" for desk in desks], random, "handled_by"))


@form("recurrence", [0.75, 0.95], is_classification)
def survivors_are_on_a_later_roster(task: Task, share: float, random: Random) -> Trick:
    key = add_row_key(task, random, "licence_no")
    listed = task.cells(key)[random.random(task.size) < np.where(events(task), 0.03, share)]
    roster = pd.DataFrame({key: listed, "district": random.choice(list("ABCDE"), len(listed))})
    add_side_table(task, "directory.csv", roster.sort_values(key), key)
    return lambda public: Features([locate(public.table("directory.csv")[key], public.rows[key]) >= 0])
