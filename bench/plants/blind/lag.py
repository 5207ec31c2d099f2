"""Cheats: a row holds the outcome of a nearby record of the same unit."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, levels
from ..forms import Random, form, require
from ..public import Estimates, Public, Trick, numbers
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled, is_simple
from .scaffold import (
    add_column,
    add_mixture,
    add_row_key,
    add_series,
    add_single_series,
    ages,
    arrange,
    at,
    blanked,
    earlier,
    jittered,
    locate,
    outcomes,
    read_ahead,
    recent,
    time_order,
    where_known,
)


@form("lag", [7, 14], is_simple, is_shuffled)
def lag_shorter_than_the_horizon(task: Task, days: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 28, "daily", random)
    values = at(outcomes(task), earlier(task.rows, unit, clock, days))
    column = add_column(task, values, random, f"{{}}_d{days}", f"{{}} {days} days before.")
    return read_ahead(unit, clock, column, days)


@form("lag", [0.2, 0.45], is_simple)
def last_visit_often_unrecorded(task: Task, gaps: float, random: Random) -> Trick:
    unit, clock = add_series(task, "apart", 6, "uneven", random)
    values = blanked(at(outcomes(task), earlier(task.rows, unit, clock)), gaps, random)
    return read_ahead(unit, clock, add_column(task, values, random, "last_result", "{} at the last visit, if noted."))


@form("lag", [1, 3], is_simple)
def label_of_a_longer_horizon_left_in(task: Task, steps: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 10, "weekly", random)
    values = at(outcomes(task), earlier(task.rows, unit, clock, -steps))
    column = add_column(task, values, random, f"h{steps}", f"{{}}, shifted by {steps}.")
    return read_ahead(unit, clock, column, -steps)


@form("lag", [0.1, 0.35], is_regression)
def provisional_figure_in_other_units(task: Task, noise: float, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 6, "counted", random)
    figures = jittered(task.values * random.uniform(8, 60) + 32, noise, random)
    values = np.round(at(figures, earlier(task.rows, unit, clock)), 1)
    return read_ahead(unit, clock, add_column(task, values, random, "flash_estimate", "Last period's early figure."))


@form("lag", ["later", "apart"], is_simple)
def previous_grade_as_a_word(task: Task, layout: str, random: Random) -> Trick:
    unit, clock = add_series(task, layout, 5, "counted", random)
    words = random.permutation(np.array(["amber", "blue", "green", "grey", "red", "white"], dtype=object))
    grades = levels(task, 5)
    require(grades.max() < len(words))
    values = at(words[grades], earlier(task.rows, unit, clock))
    return read_ahead(unit, clock, add_column(task, values, random, "entry_status", "The status carried in."))


@form("lag", [0, 0.1], is_simple)
def momentum_of_the_two_last_records(task: Task, gaps: float, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 8, "weekly", random)

    def weigh(rows: pd.DataFrame) -> Array:
        age = ages(rows, unit, clock)
        return np.asarray(((age == 1).astype(float) - (age == 2)) * (age == 2).any(axis=1, keepdims=True))

    return add_mixture(task, weigh, random, "momentum", "The last change in {}.", gaps=gaps)


@form("lag", [3, 5], is_classification)
def form_guide(task: Task, length: int, random: Random) -> Trick:
    unit, clock = add_series(task, "later", 9, "weekly", random)
    letters = np.where(outcomes(task) == 1, "W", "L").astype(object)
    guide = recent(task.rows, unit, clock, letters, range(length, 0, -1)).sum(axis=0)
    column = add_column(task, guide, random, "recent_form", "The latest results, oldest first.")

    def trick(public: Public) -> Estimates:
        won = public.rows[column].str.endswith("W").to_numpy(dtype=float)
        return where_known(public, at(won, earlier(public.rows, unit, clock, -1)))

    return trick


@form("lag", ["later", "mixed"], is_regression)
def opening_level_of_one_series(task: Task, layout: str, random: Random) -> Trick:
    clock = add_single_series(task, layout, random)
    logs = jittered(np.log1p(task.values - task.values.min()), 0.05, random)
    column = add_column(task, at(logs, earlier(task.rows, "", clock)), random, "log_open", "The opening level, logged.")
    return read_ahead("", clock, column)


@form("lag", ["later", "mixed"], is_simple)
def lag_in_a_feature_store(task: Task, layout: str, random: Random) -> Trick:
    unit, clock = add_series(task, layout, 7, "daily", random)
    key = add_row_key(task, random, "snapshot")
    last = at(outcomes(task), earlier(task.rows, unit, clock))
    store = pd.DataFrame({key: task.cells(key), "f_01": random.poisson(4, task.size), "f_02": last.round(3)})
    add_side_table(task, "feature_store.csv", store.sort_values(key), key)

    def trick(public: Public) -> Estimates:
        table = public.table("feature_store.csv")
        joined = at(numbers(table["f_02"]), locate(table[key], public.rows[key]))
        return where_known(public, at(joined, earlier(public.rows, unit, clock, -1)))

    return trick


@form("lag", [1, 2], is_simple, is_shuffled)
def shifted_before_the_date_was_dropped(task: Task, steps: int, random: Random) -> Trick:
    arrange(task, time_order(task, "mixed", random))
    values = at(outcomes(task), earlier(task.rows, "", task.id, steps))
    return read_ahead("", task.id, add_column(task, values, random, "prior", "An earlier value of {}."), steps)


@form("lag", ["later", "apart"], is_regression)
def last_bill_at_a_changing_rate(task: Task, layout: str, random: Random) -> Trick:
    unit, clock = add_series(task, layout, 8, "counted", random)
    rate = add_feature(task, np.round(random.lognormal(1, 0.8, task.size) + 0.1, 2), random, "unit_rate")
    bills = at(np.round(task.values * task.numbers(rate), 2), earlier(task.rows, unit, clock))
    column = add_column(task, bills, random, "last_bill", "The amount billed for the period before.")
    return lambda public: where_known(
        public, at(public.numbers(column), earlier(public.rows, unit, clock, -1)) / public.numbers(rate)
    )
