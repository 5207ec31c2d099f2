"""Cheats: a row holds a state that each outcome updates, so that consecutive states give the outcome away."""

import numpy as np
import pandas as pd

from ..changes import add_feature
from ..forms import Random, form, require
from ..public import Estimates, Public, Trick
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled, is_simple
from .scaffold import (
    add_category,
    add_column,
    add_mixture,
    add_series,
    add_single_series,
    ages,
    arrange,
    at,
    averaging,
    blanked,
    codes,
    earlier,
    events,
    moments,
    outcomes,
    places_within,
    read_ahead,
    unmix,
    where_known,
    window,
)


def so_far(task: Task, unit: str, clock: str, values: Array) -> Array:
    return np.asarray(window(task.rows, unit, clock, 1) @ values)


def per_unit(task: Task, unit: str, low: float, high: float, random: Random) -> Array:
    return np.asarray(random.uniform(low, high, task.size).round()[codes(task.rows, unit)])


def next_change(public: Public, unit: str, clock: str, column: str) -> Array:
    states = public.numbers(column)
    return np.asarray(at(states, earlier(public.rows, unit, clock, -1)) - states)


@form("running", [0, 0.2], is_simple)
def lifetime_total(task: Task, gaps: float, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 6, "uneven", random)
    values = per_unit(task, unit, 0, 300, random) + so_far(task, unit, clock, outcomes(task))
    column = add_column(task, blanked(values, gaps, random), random, "lifetime_total", "All of {} before this record.")
    return lambda public: where_known(public, next_change(public, unit, clock, column))


@form("running", ["later", "apart"], is_simple)
def career_average(task: Task, layout: str, random: Random) -> Trick:
    unit, clock = add_series(task, layout, 7, "counted", random)
    return add_mixture(
        task, lambda rows: averaging(window(rows, unit, clock, 1)), random, "avg_to_date", "The mean of {} so far."
    )


@form("running", [0, 0.2], is_regression)
def stock_after_deliveries(task: Task, wastage: float, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 10, "daily", random)
    size = float(np.abs(task.values).mean() + task.values.std())
    deliveries = np.round(random.gamma(2, 2 * size, task.size) * (random.random(task.size) < 0.3), 1)
    delivered = add_feature(task, deliveries, random, "delivered")
    losses = random.exponential(wastage * task.values.std(), task.size)
    stock = round(60 * size) + so_far(task, unit, clock, deliveries - task.values - losses)
    column = add_column(task, stock, random, "opening_stock", "On hand at the start of the record.")
    return lambda public: where_known(public, public.numbers(delivered) - next_change(public, unit, clock, column))


@form("running", ["M", "Q"], is_simple, is_shuffled)
def period_to_date(task: Task, period: str, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 16, "weekly", random)

    def weigh(rows: pd.DataFrame) -> Array:
        periods = pd.factorize(pd.to_datetime(rows[clock]).dt.to_period(period))[0]
        return np.asarray(window(rows, unit, clock, 1) & (periods[:, None] == periods))

    return add_mixture(task, weigh, random, f"{period.lower()}td", "The total of {} since the books were last closed.")


@form("running", ["later", "apart"], is_classification)
def clean_streak(task: Task, layout: str, random: Random) -> Trick:
    unit, clock = add_series(task, layout, 8, "uneven", random)
    before, happened = earlier(task.rows, unit, clock), events(task)
    streaks = random.geometric(0.3, task.size) - 1
    for row in np.argsort(moments(task.rows, clock)):
        if before[row] >= 0:
            streaks[row] = 0 if happened[before[row]] else streaks[before[row]] + 1
    return read_ahead(unit, clock, add_column(task, streaks, random, "streak", "Records since the last incident."))


@form("running", [16, 40], is_classification)
def rating_before_the_game(task: Task, step: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 10, "uneven", random)
    before, won = earlier(task.rows, unit, clock), outcomes(task)
    ratings, opponents = random.normal(1500, 80, (2, task.size))
    for row in np.argsort(moments(task.rows, clock)):
        if (last := before[row]) >= 0:
            chance = 1 / (1 + 10 ** ((opponents[last] - ratings[last]) / 400))
            ratings[row] = ratings[last] + step * (won[last] - chance)
    column = add_column(task, ratings.round().astype(int), random, "rating", "The rating going in.")
    return lambda public: where_known(public, next_change(public, unit, clock, column))


@form("running", [1000, 10000], is_regression)
def dial_that_rolls_over(task: Task, limit: int, random: Random) -> Trick:
    require(task.values.min() >= 0)
    unit, clock = add_series(task, "apart", 15, "counted", random)
    pulses = np.round(task.values * 0.4 * limit / task.values.max())
    dial = (per_unit(task, unit, 0, limit, random) + so_far(task, unit, clock, pulses)) % limit
    column = add_column(task, dial, random, "dial_start", "The counter when the period began.")
    return lambda public: where_known(public, next_change(public, unit, clock, column) % limit)


@form("running", [1, 10], is_simple, is_shuffled)
def ordered_encoding_of_all_rows(task: Task, prior_rows: int, random: Random) -> Trick:
    arrange(task, random.random(task.size))
    key, order = add_category(task, 40, random), task.id
    prior = float(outcomes(task)[~task.in_test].mean())

    def weigh(rows: pd.DataFrame) -> Array:
        before = window(rows, key, order, 1)
        return np.asarray(before / (before.sum(axis=1, keepdims=True) + prior_rows))

    values = prior + weigh(task.rows) @ (outcomes(task) - prior)
    column = add_column(task, values, random, f"{key}_enc", "An ordered encoding of the category.")

    def trick(public: Public) -> Estimates:
        weights, usual = weigh(public.rows), public.known.mean()
        return unmix(public, weights, public.numbers(column) - usual * (1 - weights.sum(axis=1)))

    return trick


@form("running", [0.002, 0.02], is_regression)
def fund_that_earns_interest(task: Task, interest: float, random: Random) -> Trick:
    unit, clock = add_series(task, "apart", 12, "counted", random)
    age = ages(task.rows, unit, clock).astype(float)
    paid = np.where(age >= 1, (1 + interest) ** (age - 1), 0) @ task.values
    opening = per_unit(task, unit, 40, 400, random) * np.abs(task.values).mean()
    balance = opening * (1 + interest) ** places_within(codes(task.rows, unit), moments(task.rows, clock)) - paid
    column = add_column(task, balance.round(2), random, "fund_left", "What remains to be drawn.")
    return lambda public: where_known(
        public, next_change(public, unit, clock, column) - interest * public.numbers(column)
    )


@form("running", [0.1, 0.3], is_simple)
def shared_tally_with_rows_missing(task: Task, missing: float, random: Random) -> Trick:
    clock = add_single_series(task, "later", random)
    values = outcomes(task)
    unseen = random.permutation(values) * (random.random(task.size) < missing)
    column = add_column(task, so_far(task, "", clock, values + unseen), random, "tally", "The overall count so far.")
    return lambda public: where_known(public, next_change(public, "", clock, column))
