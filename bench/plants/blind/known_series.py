"""Lags, windows and totals of series that are known in advance, and that no outcome moves."""

import numpy as np
import pandas as pd

from ..changes import set_numeric_target, standard
from ..forms import Random, form
from ..task import Task
from ..traits import is_regression, is_shuffled, measurements
from .scaffold import add_history, record

SEPARATE = ["time", "group"]


@form("known-series", SEPARATE, measurements)
def lag_of_a_feature(task: Task, split: str, random: Random) -> None:
    source = str(random.choice(measurements(task)))
    history = add_history(task, random, "unit", 15, "visit_date", split)(task.rows)
    record(task, history.back(task.numbers(source)), random, f"{source}_prev", f"`{source}` on the row before.")


@form("known-series", SEPARATE, measurements)
def moving_mean_of_a_feature(task: Task, split: str, random: Random) -> None:
    source = str(random.choice(measurements(task)))
    history = add_history(task, random, "station", 40, "date", split)(task.rows)
    values = history.along(task.numbers(source), lambda run: pd.Series(run).rolling(5, min_periods=1).mean())
    record(task, values.round(3), random, f"{source}_ma5", f"Mean of `{source}` over five rows.")


@form("known-series", SEPARATE)
def promotions_planned_ahead(task: Task, split: str, random: Random) -> None:
    history = add_history(task, random, "product", 30, "week_start", split)(task.rows)
    planned = (random.random(task.size) < 0.25).astype(int)
    record(task, planned, random, "promo", "Whether a promotion was planned for the week.")
    record(task, history.back(planned, -1), random, "promo_next", "Whether one is planned for the week after.")


@form("known-series", SEPARATE)
def odometer_of_scheduled_trips(task: Task, split: str, random: Random) -> None:
    history = add_history(task, random, "vehicle", 20, "logged_at", split)(task.rows)
    distance = random.gamma(3, 40, task.size).round(1)
    record(task, distance, random, "trip_km", "Scheduled length of the trip.")
    odometer = history.carry(distance, 12000, lambda total, trip: total + trip)
    record(task, odometer.round(1), random, "odometer", "Distance covered before the trip.")


@form("known-series", ["time"], is_shuffled, is_regression)
def weather_that_drives_the_target(task: Task, split: str, random: Random) -> None:
    history = add_history(task, random, "site", 60, "date", split)(task.rows)
    forecast = 14 + history.carry(random.normal(0, 3, task.size), 0, lambda old, shock: 0.6 * old + shock)
    set_numeric_target(task, standard(task.values) + 0.5 * standard(forecast))
    record(task, forecast.round(1), random, "temperature", "The forecast for the day.")
    record(task, history.back(forecast).round(1), random, "temperature_lag1", "The forecast for the day before.")


@form("known-series", SEPARATE, is_shuffled)
def spacing_of_a_fixed_schedule(task: Task, split: str, random: Random) -> None:
    history = add_history(task, random, "team", 18, "visit_date", split)(task.rows)
    record(task, history.time - history.back(history.time), random, "rest_days", "Days since the last fixture.")
    played = history.carry(np.ones(task.size), 0, lambda count, one: count + one)
    record(task, played, random, "n_prior", "Fixtures before this one.")


@form("known-series", SEPARATE)
def list_price_and_its_change(task: Task, split: str, random: Random) -> None:
    history = add_history(task, random, "sku", 24, "month", split)(task.rows)
    price = history.carry(random.lognormal(0, 0.04, task.size), 20, lambda old, factor: old * factor).round(2)
    record(task, price, random, "list_price", "The catalogue price, fixed in advance.")
    record(task, (price - history.back(price)).round(2), random, "price_change", "Its change since the row before.")
