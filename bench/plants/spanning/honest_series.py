"""Sound series: lags that end before the test set begins, and windows over what is known beforehand."""

import numpy as np

from ..changes import dates, levels
from ..forms import Random, form
from ..task import Array, Task
from ..traits import is_shuffled, is_simple, measurements
from .lags import GRADES, has_grades
from .structure import DATE, add, along, any_sequence, any_timeline, chains, outcome, sessions, shifted, timeline


def horizon(task: Task) -> int:
    """The most test rows that one unit has, so that a lag this long always lands in training."""
    return max(int(task.in_test[chain].sum()) for chain in chains(task.rows))


def training_only(task: Task, values: Array) -> Array:
    return np.where(task.in_test, np.nan, values)


@form("past-labels", [0, 1, 7], is_simple)
def lag_beyond_horizon(task: Task, margin: int, random: Random) -> None:
    any_timeline(task, random)
    steps = horizon(task) + margin
    add(task, shifted(task.rows, training_only(task, outcome(task)), steps), random, f"The result {steps} records ago.")


@form("past-labels", [3, 7, 28], is_simple)
def window_beyond_horizon(task: Task, width: int, random: Random) -> None:
    any_timeline(task, random)
    steps = horizon(task)
    known = shifted(task.rows, training_only(task, outcome(task)), steps)
    mean = along(task.rows, known, lambda series: series.rolling(width, min_periods=1).mean())
    add(task, mean.round(3), random, f"The mean of {width} results, ending {steps} records ago.")


@form("past-labels", [0.3, 0.1], is_simple)
def smoothed_level_beyond_horizon(task: Task, rate: float, random: Random) -> None:
    any_timeline(task, random)
    steps = horizon(task)
    known = shifted(task.rows, training_only(task, outcome(task)), steps)
    level = along(task.rows, known, lambda series: series.ewm(alpha=rate).mean())
    add(task, level.round(3), random, f"A smoothed level of results, as it stood {steps} records ago.")


@form("past-labels", [12, 30], is_simple)
def mean_so_far_frozen_at_the_cut(task: Task, units: int, random: Random) -> None:
    timeline(task, random, units)
    mean = along(task.rows, training_only(task, outcome(task)), lambda series: series.expanding().mean().shift())
    add(task, mean.round(3), random, "The mean of the account's earlier results in the training period.")


@form("past-labels", [3, 5], has_grades)
def old_grade_in_words(task: Task, bands: int, random: Random) -> None:
    any_timeline(task, random)
    steps = horizon(task)
    before = shifted(task.rows, training_only(task, levels(task, bands)), steps)
    words = np.array([GRADES[int(level)] if level >= 0 else "" for level in before], dtype=object)
    add(task, words, random, f"The grade given {steps} records ago.")


@form("known-series", [0.25, 0.4], is_simple, is_shuffled)
def weather_that_drives_the_outcome(task: Task, season: float, random: Random) -> None:
    wave = timeline(task, random, int(random.choice([1, 4, 12])), season)
    add(task, (12 + 8 * wave).round(1), random, "The temperature forecast for the day.")


@form("known-series", [3, 14], is_simple, measurements)
def window_over_a_feature(task: Task, width: int, random: Random) -> None:
    source = str(random.choice(measurements(task)))
    any_sequence(task, random)
    mean = along(task.rows, task.numbers(source), lambda series: series.shift().rolling(width, min_periods=1).mean())
    add(task, mean.round(3), random, f"The mean of the last {width} values of `{source}`.")


@form("known-series", [1, 2], is_simple, measurements)
def lag_of_a_feature(task: Task, steps: int, random: Random) -> None:
    source = str(random.choice(measurements(task)))
    any_sequence(task, random)
    add(task, shifted(task.rows, task.numbers(source), steps), random, f"`{source}`, {steps} records earlier.")


@form("known-series", ["before", "including"], is_simple, measurements)
def running_total_of_a_feature(task: Task, reach: str, random: Random) -> None:
    source = str(random.choice(measurements(task)))
    any_sequence(task, random)
    values = task.numbers(source)
    total = along(task.rows, values, lambda series: series.cumsum()) - (reach == "before") * values
    add(task, total.round(3), random, f"The running total of `{source}`, {reach} this record.")


@form("known-series", [0.1, 0.4], is_simple)
def since_last_promotion(task: Task, rate: float, random: Random) -> None:
    any_sequence(task, random)
    planned = (random.random(task.size) < rate).astype(int)
    since = along(task.rows, planned, lambda series: series.groupby(series.shift().cumsum()).cumcount() + 1.0)
    add(task, planned, random, "Whether a promotion was planned.")
    add(task, since, random, "Records since the last planned promotion.")


@form("known-series", [0.005, 0.02], is_simple)
def wandering_price(task: Task, volatility: float, random: Random) -> None:
    any_sequence(task, random)
    growth = along(task.rows, random.normal(0, volatility, task.size), lambda series: series.cumsum())
    add(task, (100 * np.exp(growth)).round(2), random, "The supplier's price index, published beforehand.")


@form("known-series", [10, 60], is_simple, is_shuffled)
def visits_booked_in_advance(task: Task, longest: int, random: Random) -> None:
    sessions(task, random, 10)
    waits = random.integers(1, longest, task.size)
    days = along(task.rows, waits, lambda series: series.cumsum() + int(random.integers(900)))
    add(task, dates(days), random, "The day of the visit, booked when the account was opened.", DATE)
    add(task, waits, random, "Days since the previous visit, or since opening.")
