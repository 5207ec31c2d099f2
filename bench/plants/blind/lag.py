"""Another row of the same history holds a test row's outcome."""

import numpy as np

from ..changes import add_side_table, levels, tokens
from ..forms import Random, form
from ..public import Features, Public, Trick, numbers
from ..task import Task, as_text
from ..traits import is_classification, is_regression, is_shuffled
from .scaffold import SPLITS, add_history, look_ahead, means, mix, outcome, record


@form("lag", SPLITS)
def last_visit_with_gaps(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "patient", 7, "visit_date", split)
    weights = means(read, lambda rows, _: rows == 1)
    return mix(task, random, weights, "carried_over", "Result at the visit before.", blank=0.3, noise=0.1)


@form("lag", ["mixed", "group"], is_shuffled)
def same_weekday_last_week(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "outlet", 60, "date", split)
    return mix(task, random, means(read, lambda _, days: days == 7), "wow_base", "The figure a week earlier.")


@form("lag", ["mixed", "time"], is_shuffled, is_regression)
def earlier_reading_in_other_units(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "", task.size, "unix_time", split)
    values = read(task.rows).back(task.values, 3) * 1.8 + 32
    return look_ahead(read, record(task, values.round(1), random, "buffer_3", "Third value in the buffer."), 3)


@form("lag", SPLITS, is_classification)
def previous_status_code(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "account", 10, "month", split)
    codes = np.append(tokens(len(set(task.labels)), random, 3), "NEW")
    before = np.nan_to_num(read(task.rows).back(task.values), nan=-1).astype(int)
    return look_ahead(read, record(task, codes[before], random, "opening_status", "Status as the period opened."))


@form("lag", SPLITS, is_regression)
def previous_grade(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "supplier", 14, "week_start", split)
    before = np.nan_to_num(read(task.rows).back(levels(task, 5)), nan=-1).astype(int)
    grades = np.array([*"EDCBA", "unrated"])[before]
    return look_ahead(read, record(task, grades, random, "tier", "Grade given at the last review."))


@form("lag", ["mixed"], is_shuffled)
def shifted_the_wrong_way(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "guest", 9, "booked_on", split)
    return mix(task, random, means(read, lambda rows, _: rows == -1), "adjacent", "From an adjoining booking.")


@form("lag", ["mixed"], is_shuffled)
def line_above_before_the_split(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "", task.size, "id", split)
    weights = means(read, lambda rows, _: rows == 1)
    return mix(task, random, weights, "residue", "Left over in the instrument.", noise=0.3, scale=0.04, digits=5)


@form("lag", SPLITS)
def momentum(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "product", 25, "week_start", split)
    history, values = read(task.rows), outcome(task)
    change = history.back(values) - history.back(values, 2)
    return look_ahead(read, record(task, change.round(3), random, "momentum", "The latest completed change."), 2)


@form("lag", SPLITS)
def last_results_in_one_cell(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "player", 12, "round", split)
    history = read(task.rows)
    parts = [as_text(history.back(outcome(task), steps).round(1)) for steps in (3, 2, 1)]
    cells = ["|".join(part or "-" for part in row) for row in zip(*parts, strict=True)]
    name = record(task, cells, random, "recent_form", "The last three results, oldest first.")
    return lambda public: Features([read(public.rows).back(numbers(public.rows[name].str.split("|").str[-1]), -1)])


@form("lag", SPLITS)
def lag_in_a_feature_store(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "device", 16, "logged_at", split)
    before = as_text(read(task.rows).back(outcome(task)))
    table = task.rows[[task.id]].assign(last_value=before, uptime=random.integers(1, 500, task.size))
    add_side_table(task, "snapshots.csv", table.iloc[random.permutation(task.size)], task.id)

    def trick(public: Public) -> Features:
        joined = public.rows[[public.id]].merge(public.table("snapshots.csv"), on=public.id, how="left")
        return Features([read(public.rows).back(numbers(joined["last_value"]), -1)])

    return trick
