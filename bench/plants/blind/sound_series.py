"""Sound series: outcomes from before the test period, and columns that never depended on outcomes."""

import numpy as np
import pandas as pd

from ..changes import add_side_table, levels
from ..forms import Random
from ..public import day_numbers
from ..spanning.structure import DATE, UNIT, add, along, is_event, outcome, shifted, timeline
from ..task import Array, Task
from ..traits import is_shuffled, is_timed, measurements
from .plumbing import blurred, codes, looked_up, panel, record, rounded, seen, sequence, varied


def has_long_past(task: Task) -> bool:
    """Training is long enough that a lag of a whole horizon is known on many of its rows."""
    return is_shuffled(task) and len(task.train_rows) >= 1.8 * len(task.test_rows)


def a_measurement(task: Task, random: Random) -> tuple[str, Array]:
    """Orders the rows, and picks one of the columns that the task already had."""
    name = str(random.choice(measurements(task)))
    sequence(task, random)
    return name, task.numbers(name)


@varied("past-labels", [40, 100], has_long_past)
def lags_as_long_as_the_horizon(task: Task, units: int, random: Random) -> None:
    """No lag is short enough to reach from one test row to another."""
    horizon = panel(task, random, units)
    for lag in (horizon, horizon + 1):
        record(task, shifted(task.rows, outcome(task), lag), random, f"lag_{lag}", f"The result {lag} periods ago.")


@varied("past-labels", [4, 8], has_long_past)
def window_that_ends_a_horizon_ago(task: Task, width: int, random: Random) -> None:
    """A rolling mean, shifted by the length of the test period."""
    horizon = panel(task, random, 60)
    means = along(task.rows, outcome(task), lambda series: series.shift(horizon).rolling(width, 1).mean())
    record(task, rounded(means), random, "roll_mean", f"The mean of {width} periods, ending {horizon} periods ago.")


@varied("past-labels", [0.1, 0.3], is_shuffled)
def level_frozen_at_the_cutoff(task: Task, rate: float, random: Random) -> None:
    """An exponential average stops being updated when training ends."""
    panel(task, random, 50)
    level = along(task.rows, seen(task), lambda series: series.ewm(alpha=rate).mean().shift())
    record(task, rounded(level), random, "ewm_level", "The smoothed level of earlier training periods.")


@varied("past-labels", [0.3, 0.6], has_long_past)
def one_step_ahead(task: Task, persistence: float, random: Random) -> None:
    """Each unit has one test row, so its last outcome and running count come from training."""
    panel(task, random, len(task.test_rows), persistence)
    record(task, shifted(task.rows, outcome(task), 1), random, "previous", "The account's result last period.")
    counts = along(task.rows, is_event(task), lambda series: series.cumsum().shift(fill_value=0))
    record(task, counts, random, "hits_so_far", "The account's good periods before this one.")


@varied("past-labels", [50, 125], has_long_past)
def grade_at_the_last_review(task: Task, units: int, random: Random) -> None:
    """A letter grade is refreshed once a horizon, and last at the end of training."""
    horizon, periods = panel(task, random, units), codes(task.rows[DATE])
    is_review = (periods[task.train_rows].max() - periods) % horizon == 0
    reviewed = np.where(is_review & ~task.in_test, levels(task, 5), np.nan)
    grades = along(task.rows, reviewed, lambda series: series.shift().ffill())
    letters = ["none" if np.isnan(grade) else chr(65 + int(grade)) for grade in grades]
    record(task, letters, random, "last_grade", f"From the latest review. Reviews are {horizon} periods apart.")


@varied("past-labels", [6, 12], is_shuffled)
def history_in_a_side_table(task: Task, periods: int, random: Random) -> None:
    """The earliest periods are moved from training to a table of past results."""
    panel(task, random, 40)
    is_old = codes(task.rows[DATE]) < periods
    history = pd.DataFrame({UNIT: task.cells(UNIT), "week": task.cells(DATE), "past_result": task.labels})[is_old]
    task.keep(np.flatnonzero(~is_old))
    add_side_table(task, "history.csv", history, UNIT, "past")
    task.spec["sideTables"][-1]["timeColumn"] = "week"


@varied("past-labels", [1, 3], is_timed)
def market_level_before_the_cutoff(task: Task, width: int, random: Random) -> None:
    """On a real clock, the mean outcome of the latest earlier times in training."""
    clock = task.rows[task.split_keys[0]]
    means = pd.Series(seen(task)).groupby(clock).mean().rolling(width, 1).mean().ffill().shift()
    record(task, rounded(clock.map(means).to_numpy()), random, "market_level", "The mean of earlier training dates.")


@varied("known-series", [1, 3], measurements)
def lag_and_change_of_an_input(task: Task, lag: int, random: Random) -> None:
    """A later row repeats a cell that is public anyway."""
    name, values = a_measurement(task, random)
    earlier = shifted(task.rows, values, lag)
    record(task, earlier, random, f"{name}_lag{lag}", f"`{name}`, {lag} periods ago.")
    record(task, rounded(values - earlier), random, f"{name}_diff", f"The change in `{name}` since then.")


@varied("known-series", [3, 10], measurements)
def moving_average_of_an_input(task: Task, width: int, random: Random) -> None:
    """A trailing mean of a feature runs on through the test rows."""
    name, values = a_measurement(task, random)
    means = along(task.rows, values, lambda series: series.shift().rolling(width, 1).mean())
    record(task, rounded(means), random, f"{name}_ma{width}", f"The mean of `{name}` over {width} earlier periods.")


@varied("known-series", ["before", "so-far"], measurements)
def running_total_of_an_input(task: Task, reach: str, random: Random) -> None:
    """Subtracting adjacent rows gives back only a feature."""
    name, values = a_measurement(task, random)
    totals = along(task.rows, values, lambda series: series.cumsum()) - values * (reach == "before")
    record(task, np.round(totals, 3), random, f"cum_{name}", f"The running total of `{name}`.")


@varied("known-series", [0.15, 0.4])
def promotions_planned_ahead(task: Task, share: float, random: Random) -> None:
    """A schedule that was fixed in advance is published with its lead and its lag."""
    sequence(task, random)
    planned = (random.random(task.size) < share).astype(float)
    for name, steps in (("promo", 0), ("promo_next", -1), ("promo_prev", 1)):
        record(task, shifted(task.rows, planned, steps), random, name, "From a schedule fixed a year ahead.")


@varied("known-series", [5, 20], is_shuffled)
def weather_forecast_by_day(task: Task, units: int, random: Random) -> None:
    """A side table covers both periods with a driver of the outcome that is known beforehand."""
    wave = timeline(task, random, units, 0.4)
    days = pd.Series(np.unique(task.cells(DATE)))
    forecast = np.round(14 + 6 * looked_up(days, task.rows[DATE], wave), 1)
    table = pd.DataFrame({DATE: days, "forecast_temp": forecast, "forecast_wind": random.integers(0, 40, len(days))})
    add_side_table(task, "forecasts.csv", table, DATE)


@varied("known-series", [30, 91], is_shuffled)
def countdown_to_a_holiday(task: Task, every: int, random: Random) -> None:
    """Calendar columns look ahead, to dates that everyone knows."""
    timeline(task, random, 4)
    days = day_numbers(task.rows[DATE])
    record(task, -days % every, random, "days_to_holiday", "Days until the next public holiday.")
    holidays = pd.to_datetime(days - days % every, unit="D").strftime("%Y-%m-%d")
    record(task, holidays.to_numpy(), random, "last_holiday", "The latest public holiday.")


@varied("known-series", [0.02, 0.1], is_shuffled)
def seasonal_index_and_its_lag(task: Task, noise: float, random: Random) -> None:
    """An outside index drives the outcome, and both it and its previous value are on the row."""
    index = blurred(100 + 8 * timeline(task, random, 1, 0.45), noise, random)
    add(task, index, random, "An outside index, published each morning.", "market_index")
    record(task, shifted(task.rows, index, 1), random, "market_index_prev", "The index on the day before.")
