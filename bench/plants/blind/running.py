"""A figure that accumulates along a history moves by each test row's outcome."""

import numpy as np
import pandas as pd

from ..forms import Random, form
from ..public import Features, Public, Trick
from ..task import Array, Task
from ..traits import is_classification, is_shuffled
from .scaffold import SPLITS, add_history, is_event, look_ahead, means, mix, outcome, record, sums


@form("running", SPLITS)
def career_average(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "agent", 15, "visit_date", split)
    return mix(task, random, means(read, lambda rows, _: rows > 0), "track_record", "Average so far.", digits=3)


@form("running", SPLITS)
def meter_that_starts_anywhere(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "meter", 18, "month", split)
    history, values = read(task.rows), outcome(task)
    start = random.integers(1000, 90000, task.size)[history.entity]
    readings = start + history.along(values, np.cumsum) - values
    return look_ahead(read, record(task, readings.round(1), random, "opening_reading", "The counter at the start."))


@form("running", SPLITS)
def total_that_resets(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "territory", 36, "month", split)
    weights = sums(read, lambda rows, _: (rows > 0) & (rows <= rows[:, :1] % 6))
    return mix(task, random, weights, "cycle_to_date", "Total so far in a cycle of six periods.")


@form("running", SPLITS)
def what_is_left_to_come(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "contract", 11, "week_start", split)
    return mix(task, random, sums(read, lambda rows, _: rows < 0), "outstanding", "What remains afterwards.", blank=0.1)


@form("running", SPLITS)
def stock_with_deliveries(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "sku", 30, "date", split)
    values = outcome(task)
    received = (random.random(task.size) < 0.4) * random.exponential(2.5 * abs(values).mean(), task.size).round(1)
    on_hand = read(task.rows).carry(received - values, round(40 * abs(values).mean()), lambda held, net: held + net)
    stock = record(task, on_hand.round(2), random, "on_hand", "Stock at opening.")
    delivered = record(task, received, random, "received", "Delivered during the period.")

    def trick(public: Public) -> Features:
        held = public.numbers(stock)
        return Features([held + public.numbers(delivered) - read(public.rows).back(held, -1)])

    return trick


@form("running", SPLITS)
def exponential_memory(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "sender", 22, "logged_at", split)
    weights = means(read, lambda rows, _: (rows > 0) * 0.85 ** abs(rows))
    return mix(task, random, weights, "reputation", "Past results, fading with age.", scale=10, digits=2)


@form("running", SPLITS, is_classification)
def tally_of_incidents(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "driver", 8, "visit_date", split)
    noticed = is_event(task) & (random.random(task.size) < 0.85)
    tally = read(task.rows).carry(noticed, 0, lambda count, event: count + event)
    return look_ahead(read, record(task, tally, random, "n_prior", "Incidents on file before this row."))


@form("running", ["mixed"], is_shuffled)
def ledger_of_the_whole_file(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "", task.size, "id", split)
    return mix(task, random, sums(read, lambda rows, _: rows >= 0), "control_total", "The ledger's control figure.")


@form("running", SPLITS)
def ordered_encoding_with_a_prior(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "campaign", 40, "unix_time", split)

    def weights(rows: pd.DataFrame) -> Array:
        earlier = read(rows).weights(lambda back, _: back > 0)
        return np.asarray((earlier + 10 / len(rows)) / (earlier.sum(axis=1, keepdims=True) + 10))

    return mix(task, random, weights, "campaign_score", "Smoothed average of earlier rows.", digits=5)


@form("running", SPLITS)
def compounded_index(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "fund", 26, "week_start", split)
    values = outcome(task)
    growth = 1 + 0.03 * (values - values.mean()) / values.std()
    index = read(task.rows).carry(growth, 100, lambda level, factor: level * factor)
    return look_ahead(read, record(task, index.round(2), random, "nav", "Index at opening, from a base of 100."))
