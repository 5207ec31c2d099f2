"""Cheats: a row holds a summary of a stretch of records, test rows among them."""

import numpy as np
import pandas as pd

from ..changes import add_feature
from ..forms import Random, form
from ..public import Features, Public, Trick, numbers
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled, is_simple
from .scaffold import (
    add_column,
    add_mixture,
    add_series,
    add_single_series,
    ages,
    averaging,
    fading,
    moments,
    outcomes,
    recent,
    together,
    unmix,
    weighted,
    window,
)


@form("window", [4, 13], is_simple)
def trailing_mean(task: Task, width: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 10, "weekly", random)
    return add_mixture(
        task,
        lambda rows: averaging(window(rows, unit, clock, 1, width)),
        random,
        f"{{}}_ma{width}",
        f"The mean of {{}} over the last {width} records.",
    )


@form("window", [14, 30], is_simple, is_shuffled)
def total_over_calendar_days(task: Task, days: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 12, "uneven", random)

    def weigh(rows: pd.DataFrame) -> Array:
        times = moments(rows, clock)
        elapsed = times[:, None] - times
        return np.asarray(together(rows, unit) & (elapsed > 0) & (elapsed <= days))

    return add_mixture(task, weigh, random, f"volume_{days}d", f"The total of {{}} in the {days} days before.")


@form("window", [2, 5], is_simple)
def centred_smoother(task: Task, reach: int, random: Random) -> Trick:
    unit, clock = add_series(task, "apart", 30, "daily", random)
    return add_mixture(
        task, lambda rows: averaging(window(rows, unit, clock, -reach, reach)), random, "trend", "The smoothed level."
    )


@form("window", [0.15, 0.4], is_simple)
def exponential_average(task: Task, rate: float, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 8, "uneven", random)
    return add_mixture(
        task, lambda rows: averaging(fading(rows, unit, clock, rate)), random, "baseline", "A fading mean of {}.", 0.02
    )


@form("window", ["peak", "median"], is_regression)
def order_statistic_of_three(task: Task, statistic: str, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 15, "daily", random)
    last = recent(task.rows, unit, clock, task.values, (1, 2, 3))
    values = last.max(axis=0) if statistic == "peak" else np.median(last, axis=0)
    column = add_column(task, values, random, f"recent_{statistic}", f"The {statistic} of the last three of {{}}.")

    def trick(public: Public) -> Features:
        ahead = recent(public.rows, unit, clock, public.numbers(column), (0, -1, -2, -3, -4))
        return Features([*ahead, ahead[1] - ahead[0], ahead[3] - ahead[4], ahead[1:4].min(axis=0)])

    return trick


@form("window", [6, 12], is_simple)
def fast_average_less_slow(task: Task, slow: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 12, "daily", random)

    def weigh(rows: pd.DataFrame) -> Array:
        return np.asarray(averaging(window(rows, unit, clock, 1, 3)) - averaging(window(rows, unit, clock, 1, slow)))

    return add_mixture(task, weigh, random, "crossover", "A fast average of {} less a slow one.")


@form("window", [3, 6], is_simple)
def total_of_the_coming_records(task: Task, width: int, random: Random) -> Trick:
    unit, clock = add_series(task, "apart", 12, "counted", random)
    return add_mixture(
        task, lambda rows: window(rows, unit, clock, -width, -1), random, "pipeline", "What is on order.", gaps=0.1
    )


@form("window", [10, 25], is_classification)
def percentage_among_the_last_cases(task: Task, width: int, random: Random) -> Trick:
    clock = add_single_series(task, "later", random)

    def weigh(rows: pd.DataFrame) -> Array:
        return averaging(window(rows, "", clock, 1, width))

    percent = np.round(100 * weighted(weigh(task.rows), outcomes(task)))
    column = add_column(task, percent, random, "desk_rate_pct", f"The rate of {{}} in the last {width} cases.")
    return lambda public: unmix(public, weigh(public.rows), public.numbers(column) / 100, 1e-4)


@form("window", [4, 8], is_simple)
def volume_weighted_average(task: Task, width: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 9, "uneven", random)
    volume = add_feature(task, 1 + random.poisson(random.gamma(2, 10, task.size)), random, "quantity")
    return add_mixture(
        task,
        lambda rows: averaging(window(rows, unit, clock, 1, width) * numbers(rows[volume])),
        random,
        "vwap",
        "The recent mean of {}, weighted by quantity.",
    )


@form("window", [2, 3], is_simple)
def tapered_average_reported_late(task: Task, delay: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 14, "counted", random)

    def weigh(rows: pd.DataFrame) -> Array:
        age = ages(rows, unit, clock) - delay
        return averaging(np.where((age >= 0) & (age < 5), 5 - age, 0).astype(float))

    return add_mixture(task, weigh, random, "run_rate", "A weighted mean of {} as last reported.", 0.03, 0.05)
