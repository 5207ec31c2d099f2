"""Whether, when or in what state an entity comes back depends on the outcome of its test row."""

import numpy as np

from ..changes import add_feature, dates, levels, ranks
from ..forms import Random, form
from ..public import Features, Public, Trick
from ..task import Array, Task
from ..traits import is_shuffled
from .scaffold import (
    SPLITS,
    History,
    add_history,
    add_key,
    blurred,
    column,
    is_event,
    look_ahead,
    per_group,
    reader,
    record,
)


def spells(ends: Array, random: Random) -> tuple[Array, Array]:
    """Chains rows together until one ends the chain, and returns each row's chain and its step in it."""
    order = random.permutation(len(ends))
    chains = np.empty(len(ends), dtype=int)
    chains[order] = np.cumsum(ends[order]) - ends[order]
    steps = History(chains, np.argsort(order)).carry(np.ones(len(ends)), 0, lambda count, one: count + one)
    return chains, steps.astype(int)


def time_to_return(key: str, clock: str) -> Trick:
    def trick(public: Public) -> Features:
        history = reader(key, clock)(public.rows)
        return Features([np.nan_to_num(history.back(history.time, -1) - history.time, nan=-1)])

    return trick


@form("recurrence", [0.0, 0.08], is_shuffled)
def leavers_have_no_later_row(task: Task, lost: float, random: Random) -> Trick:
    chains, steps = spells(is_event(task) | (random.random(task.size) < lost), random)
    months = random.integers(0, 40, task.size)[chains] + steps
    key = add_key(task, chains, random, "subscriber")
    return time_to_return(key, add_feature(task, dates(30 * months), random, "billed_on"))


@form("recurrence", [0.9, 1.0], is_shuffled)
def failures_are_tried_again(task: Task, share: float, random: Random) -> Trick:
    chains, steps = spells(~is_event(task) | (random.random(task.size) > share), random)
    key = add_key(task, chains, random, "application")
    return time_to_return(key, record(task, steps + 1, random, "attempt", "Which attempt this is."))


@form("recurrence", [0.2, 0.5], is_shuffled)
def next_appointment_follows_the_result(task: Task, noise: float, random: Random) -> Trick:
    codes = random.permutation(task.size) // 7
    waits = np.ceil(30 * np.exp(0.5 * blurred(task, noise, random).clip(-3, 3)))
    days = History(codes, random.random(task.size)).carry(waits, 0, lambda day, wait: day + wait)
    cells = dates(days + random.integers(0, 900, task.size)[codes])
    return time_to_return(add_key(task, codes, random, "patient"), add_feature(task, cells, random, "seen_on"))


@form("recurrence", [0.2, 0.4], is_shuffled)
def regulars_come_back_more_often(task: Task, noise: float, random: Random) -> Trick:
    places = ranks(blurred(task, noise, random), random)
    visits = 1 + 4 * places // task.size
    key = add_key(task, np.unique(visits * task.size + places // visits, return_inverse=True)[1], random, "visitor")
    return lambda public: Features([per_group(public.expected, column(public.rows, key), "size")])


@form("recurrence", [2, 5], is_shuffled)
def amounts_repeat_in_one_class(task: Task, repeats: int, random: Random) -> Trick:
    amounts = random.lognormal(5, 1, task.size).round(3)
    events = random.permutation(np.flatnonzero(is_event(task)))
    amounts[events] = amounts[events[np.arange(len(events)) // repeats]]
    name = record(task, amounts, random, "amount", "The sum involved.")
    return lambda public: Features([per_group(public.expected, column(public.rows, name), "size")])


@form("recurrence", SPLITS)
def rating_updated_by_the_result(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "competitor", 20, "visit_date", split)
    points = levels(task) / levels(task).max()
    rating = read(task.rows).carry(points, 1500, lambda old, won: old + 32 * (won - 1 / (1 + 10 ** (3.75 - old / 400))))
    return look_ahead(read, record(task, rating.round(), random, "rating", "Rating on arrival."))


@form("recurrence", SPLITS)
def streak_that_an_event_breaks(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "machine", 25, "date", split)
    streak = read(task.rows).carry(is_event(task), 0, lambda count, event: 0 if event else count + 1)
    return look_ahead(read, record(task, streak, random, "clean_runs", "Runs since the last incident."))


@form("recurrence", SPLITS)
def dose_adjusted_after_each_result(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "subject", 12, "week_start", split)
    dose = read(task.rows).carry(blurred(task, 0.3, random), 200, lambda old, result: old - 5 * round(2 * result))
    return look_ahead(read, record(task, dose, random, "dose_mg", "The dose prescribed."))


@form("recurrence", SPLITS)
def part_replaced_after_a_fault(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "vehicle", 14, "logged_at", split)
    history = read(task.rows)
    fitted = history.carry(is_event(task), 0, lambda count, event: count + event)
    name = add_key(task, np.unique(history.entity * task.size + fitted, return_inverse=True)[1], random, "part")

    def trick(public: Public) -> Features:
        parts = np.unique(column(public.rows, name), return_inverse=True)[1]
        return Features([np.sign(abs(read(public.rows).back(parts, -1) - parts))])

    return trick


@form("recurrence", SPLITS)
def bonus_and_malus(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "policy", 9, "month", split)
    step = read(task.rows).carry(is_event(task), 8, lambda old, claim: min(old + 3, 22) if claim else max(old - 1, 0))
    return look_ahead(read, record(task, (310 * 1.07**step).round(2), random, "premium", "The premium charged."))
