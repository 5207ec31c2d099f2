"""Lags, windows and totals of things that are known without any outcome."""

import numpy as np
import pandas as pd

from ..forms import Random, form
from ..task import Array, Task
from ..traits import is_shuffled, measurements
from . import tools as t


def driver(task: Task, random: Random, name: str, meaning: str) -> Array:
    """Publishes an input that bears on its own row's outcome."""
    return task.numbers(t.add(task, random, name, np.round(20 + 2 * t.noisy(task, random, 2), 1), meaning))


def trailing(task: Task, unit: str, values: Array, length: int) -> t.Rows:
    return pd.DataFrame({back: t.shifted(task.rows, unit, values, back) for back in range(1, length + 1)})


@form("known-series", [2], measurements)
def lagged_covariate(task: Task, lags: int, random: Random) -> None:
    """Lags of a column that every row already has."""
    column = str(random.choice(measurements(task)))
    unit = t.series(task, random, "station", 8)
    for back, values in trailing(task, unit, task.numbers(column), lags).items():
        t.add(task, random, f"{column}_lag{back}", values, f"`{column}`, {back} periods earlier.")


@form("known-series", [15])
def next_planned_price(task: Task, count: int, random: Random) -> None:
    """A lead of a price list that was fixed in advance."""
    unit = t.series(task, random, "store", count)
    price = driver(task, random, "list_price", "The list price, fixed before the first period.")
    t.add(task, random, "next_list_price", t.shifted(task.rows, unit, price, -1), "The list price for the next period.")


@form("known-series", [5])
def trailing_temperature(task: Task, length: int, random: Random) -> None:
    """A trailing mean and peak of the weather."""
    unit = t.series(task, random, "site", 1)
    past = trailing(task, unit, driver(task, random, "temperature", "The temperature as the period opens."), length)
    t.add(task, random, "temperature_mean", past.mean(axis=1).round(2), f"Its mean in the previous {length} periods.")
    t.add(task, random, "temperature_max", past.max(axis=1), f"Its peak in the previous {length} periods.")


@form("known-series", [24])
def growing_degree_days(task: Task, count: int, random: Random) -> None:
    """A running total of an input."""
    unit = t.series(task, random, "plot", count)
    warmth = driver(task, random, "warmth", "Degrees above the base temperature as the period opens.")
    total = t.walk(task, unit, 0, lambda state, row: state + warmth[row])
    t.add(task, random, "degree_days", total.round(1), "The sum of `warmth` over all earlier periods.")


@form("known-series", [9])
def service_counter(task: Task, interval: int, random: Random) -> None:
    """A counter that scheduled maintenance resets."""
    unit, due = t.series(task, random, "machine", 20), random.random(task.size) < 1 / interval
    t.add(task, random, "service_due", due.astype(int), "1 if the fixed schedule has a service in this period.")
    since = t.walk(task, unit, 0, lambda state, row: 0 if due[row] else state + 1)
    t.add(task, random, "since_service", since, "Periods since the last scheduled service.")


@form("known-series", [12], t.ungrouped)
def calendar_table(task: Task, count: int, random: Random) -> None:
    """A calendar that covers the test period, with a countdown to the next holiday."""
    t.series(task, random, "outlet", count)
    clock = task.split_keys[0]
    times = task.cells(clock)[np.unique(t.steps(task.rows), return_index=True)[1]]
    wait = (5 - np.arange(len(times))) % 17
    table = {clock: times, "holiday": (wait == 0).astype(int), "until_holiday": wait}
    t.side(task, "calendar.csv", table, "It marks the holidays, which are fixed years ahead, and counts down to them.")


@form("known-series", [0.6])
def advertising_carry_over(task: Task, decay: float, random: Random) -> None:
    """Decayed spending from a budget that was set in advance."""
    unit = t.series(task, random, "market", 10)
    spend = driver(task, random, "ad_spend", "Spending on advertising, from the annual plan.")
    stock = t.walk(task, unit, 50, lambda state, row: decay * state + spend[row])
    t.add(task, random, "ad_stock", stock.round(2), "The decayed sum of `ad_spend` in earlier periods.")


@form("known-series", [1])
def centred_roster(task: Task, reach: int, random: Random) -> None:
    """A window on both sides of a roster that is published ahead."""
    unit = t.series(task, random, "ward", 6)
    staff = driver(task, random, "rostered", "Staff hours on the roster, which is fixed before the first period.")
    around = pd.DataFrame({back: t.shifted(task.rows, unit, staff, back) for back in range(-reach, reach + 1)})
    t.add(task, random, "rostered_around", around.mean(axis=1).round(2), "Its mean over this and the adjacent periods.")


@form("known-series", [7], is_shuffled)
def outside_forecasts(task: Task, count: int, random: Random) -> None:
    """A weather forecast for each period, and the last forecast's error against the weather."""
    unit = t.series(task, random, "farm", count)
    wind = driver(task, random, "wind", "The wind measured as the period opens.")
    forecast = np.round(wind + random.normal(0, 3, task.size), 1)
    t.add(task, random, "wind_forecast", forecast, "The forecast of `wind`, issued a day earlier.")
    t.add(task, random, "last_wind_error", t.shifted(task.rows, unit, wind - forecast, 1).round(1), "Its last error.")
