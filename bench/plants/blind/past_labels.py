"""Sound: features made from earlier outcomes, none of which is a test row's."""

import numpy as np

from ..forms import Random, form
from ..task import Task
from ..traits import is_shuffled, is_simple
from .scaffold import (
    add_column,
    add_known_mixture,
    add_series,
    ages,
    at,
    averaging,
    codes,
    earlier,
    fading,
    moments,
    places_within,
    window,
)


@form("past-labels", [4, 7], is_simple)
def lags_as_long_as_the_horizon(task: Task, horizon: int, random: Random) -> None:
    unit, clock = add_series(task, "later", horizon, "daily", random)
    age = ages(task.rows, unit, clock)
    for steps in (horizon, horizon + 1):
        add_known_mixture(task, age == steps, random, f"{{}}_d{steps}", f"{{}} {steps} records before.")


@form("past-labels", ["counted", "uneven"], is_simple)
def one_step_ahead(task: Task, spacing: str, random: Random) -> None:
    unit, clock = add_series(task, "later", 1, spacing, random)
    before = earlier(task.rows, unit, clock)
    assert not task.in_test[before[before >= 0]].any()
    add_column(task, at(task.labels, before), random, "last_result", "{} at the last visit.")


@form("past-labels", [3, 8], is_simple)
def trailing_mean_behind_the_horizon(task: Task, width: int, random: Random) -> None:
    unit, clock = add_series(task, "later", 4, "weekly", random)
    weights = averaging(window(task.rows, unit, clock, 4, 3 + width))
    add_known_mixture(task, weights, random, f"{{}}_ma{width}", "A moving mean of {} that ends four records back.")


@form("past-labels", [5, 10], is_simple)
def average_frozen_at_the_cutoff(task: Task, horizon: int, random: Random) -> None:
    unit, clock = add_series(task, "later", horizon, "counted", random)
    weights = averaging(window(task.rows, unit, clock, 1) & ~task.in_test)
    add_known_mixture(task, weights, random, "avg_to_date", "The mean of {} over earlier training records.")


@form("past-labels", [0.2, 0.5], is_simple)
def fading_mean_of_settled_records(task: Task, rate: float, random: Random) -> None:
    unit, clock = add_series(task, "later", 3, "uneven", random)
    weights = averaging(fading(task.rows, unit, clock, rate, 3))
    add_known_mixture(task, weights, random, "baseline", "A fading mean of {}, without the two latest records.")


@form("past-labels", [1, 2], is_simple)
def settled_total(task: Task, delay: int, random: Random) -> None:
    unit, clock = add_series(task, "later", delay, "weekly", random)
    weights = window(task.rows, unit, clock, delay)
    add_known_mixture(task, weights, random, "lifetime_total", "The total of {} over settled records.")


@form("past-labels", [2, 3], is_simple, is_shuffled)
def first_records_in_a_history_file(task: Task, count: int, random: Random) -> None:
    unit, clock = add_series(task, "later", 12, "weekly", random)
    is_old = (places_within(codes(task.rows, unit), moments(task.rows, clock)) < count) & ~task.in_test
    task.files["public/history.csv"] = task.rows.loc[is_old, [unit, clock, task.target]]
    side = {"file": "history.csv", "keys": [{"column": unit, "references": unit}], "rows": "past", "timeColumn": clock}
    task.spec["sideTables"] = [side]
    task.keep(np.flatnonzero(~is_old))


@form("past-labels", [4, 9], is_simple)
def value_at_enrolment(task: Task, horizon: int, random: Random) -> None:
    unit, clock = add_series(task, "later", horizon, "counted", random)
    is_first = (earlier(task.rows, unit, clock) < 0) & ~task.in_test
    add_known_mixture(task, window(task.rows, unit, clock, 1) & is_first, random, "{}_t0", "{} at the first record.")
