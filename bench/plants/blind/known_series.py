"""Sound: lags, windows and totals of a series that is known in advance, and is not the target."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table
from ..forms import Random, form
from ..task import Array, Task
from ..traits import is_shuffled, is_simple, measurements
from .scaffold import (
    add_column,
    add_series,
    at,
    averaging,
    blanked,
    codes,
    earlier,
    fading,
    leaning,
    moments,
    pick,
    places_within,
    weighted,
    window,
)


def add_plan(task: Task, random: Random, name: str) -> Array:
    """Adds a quantity that is set beforehand and bears mildly on the target."""
    values = np.round(40 * np.exp(0.25 * leaning(task, 0.35, random)), 2)
    task.meanings[add_feature(task, values, random, name)] = "Fixed in advance."
    return np.asarray(values)


@form("known-series", ["later", "apart"], is_simple)
def previous_list_price(task: Task, layout: str, random: Random) -> None:
    unit, clock = add_series(task, layout, 8, "weekly", random)
    last = at(add_plan(task, random, "list_price"), earlier(task.rows, unit, clock))
    add_column(task, blanked(last, 0.05, random), random, "prev_price", "The list price one record before.")


@form("known-series", [1, 2], is_simple)
def coming_promotion(task: Task, steps: int, random: Random) -> None:
    unit, clock = add_series(task, "later", 10, "daily", random)
    planned = (leaning(task, 0.3, random) > 0.6).astype(float)
    add_feature(task, planned, random, "promo")
    coming = at(planned, earlier(task.rows, unit, clock, -steps))
    add_column(task, coming, random, "promo_next", f"Whether a promotion is planned {steps} records on.")


@form("known-series", [3, 7], is_simple, measurements)
def moving_mean_of_a_feature(task: Task, width: int, random: Random) -> None:
    source = pick(measurements(task), random)
    unit, clock = add_series(task, "later", 9, "uneven", random)
    means = weighted(averaging(window(task.rows, unit, clock, 1, width)), task.numbers(source))
    add_column(task, means, random, f"{source}_ma{width}", f"The mean of `{source}` over the last {width} records.")


@form("known-series", ["later", "apart"], is_simple)
def budget_committed_so_far(task: Task, layout: str, random: Random) -> None:
    unit, clock = add_series(task, layout, 7, "counted", random)
    committed = weighted(window(task.rows, unit, clock, 1), add_plan(task, random, "budget"), 0)
    add_column(task, committed, random, "budget_to_date", "The budgets of all earlier records.")


@form("known-series", [0.3, 0.6], is_simple)
def advertising_that_wears_off(task: Task, rate: float, random: Random) -> None:
    unit, clock = add_series(task, "later", 12, "weekly", random)
    stock = weighted(fading(task.rows, unit, clock, rate, 0), add_plan(task, random, "ad_spend"))
    add_column(task, stock, random, "adstock", "Spending to date, with older records counting less.")


@form("known-series", ["later", "apart"], is_simple)
def visit_number_and_time_since_the_last(task: Task, layout: str, random: Random) -> None:
    unit, clock = add_series(task, layout, 5, "uneven", random)
    times = moments(task.rows, clock)
    add_column(task, places_within(codes(task.rows, unit), times), random, "prior_visits", "Earlier records.")
    since = times - at(times, earlier(task.rows, unit, clock))
    add_column(task, since.round(1), random, "since_last", "The time since the record before.")


@form("known-series", [14, 28], is_simple, is_shuffled)
def tariff_calendar(task: Task, horizon: int, random: Random) -> None:
    _, clock = add_series(task, "later", horizon, "daily", random)
    days = np.unique(task.cells(clock))
    rates = pd.Series(20 + np.cumsum(random.normal(0, 0.3, len(days)))).round(2)
    table = {clock: days, "rate": rates, "rate_lag1": rates.shift(), "rate_ma7": rates.rolling(7).mean().round(3)}
    add_side_table(task, "calendar.csv", pd.DataFrame(table), clock)
