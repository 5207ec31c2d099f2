"""A statistic over a moving window takes in test rows' outcomes."""

import numpy as np
import pandas as pd

from ..forms import Random, form
from ..public import Trick
from ..task import Task
from ..traits import is_regression, is_shuffled
from .scaffold import SPLITS, add_history, look_ahead, means, mix, record, sums


@form("window", SPLITS)
def trailing_mean_of_five(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "branch", 30, "date", split)
    weights = means(read, lambda rows, _: (rows >= 1) & (rows <= 5))
    return mix(task, random, weights, "ma5", "Mean of the five rows before.", digits=2)


@form("window", SPLITS)
def window_that_ends_on_the_row(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "line", 50, "logged_at", split)
    weights = means(read, lambda rows, _: (rows >= 0) & (rows < 12))
    return mix(task, random, weights, "baseline", "Recent average on the line.", scale=100, digits=1)


@form("window", ["mixed", "group"])
def smoothed_from_both_sides(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "transect", 24, "stop", split)
    weights = means(read, lambda rows, _: np.exp(-(rows**2) / 6) * (rows != 0))
    return mix(task, random, weights, "surroundings", "Smoothed from the stops nearby.")


@form("window", SPLITS, is_shuffled)
def total_of_thirty_days(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "card", 20, "visit_date", split)
    weights = sums(read, lambda _, days: (days > 0) & (days <= 30))
    return mix(task, random, weights, "velocity_30d", "Total over the thirty days before.", blank=0.05)


@form("window", SPLITS)
def linearly_weighted_form(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "team", 19, "round", split)
    weights = means(read, lambda rows, _: np.clip(5 - rows, 0, None) * (rows > 0))
    return mix(task, random, weights, "form_index", "Recent results, the newest counting most.", noise=0.04)


@form("window", SPLITS)
def window_with_a_reporting_delay(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "clinic", 70, "week_start", split)
    weights = means(read, lambda rows, _: (rows >= 3) & (rows <= 6))
    return mix(task, random, weights, "reported_level", "Four-week mean, published two weeks late.")


@form("window", SPLITS)
def fast_less_slow_average(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "ticker", 45, "date", split)
    weights = sums(read, lambda rows, _: (rows > 0) * ((rows <= 3) / 3 - (rows <= 9) / 9))
    return mix(task, random, weights, "crossover", "Short average less long average.")


@form("window", SPLITS, is_regression)
def recent_peak(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "feeder", 28, "unix_time", split)
    peaks = read(task.rows).along(task.values, lambda run: pd.Series(run).shift().rolling(3, min_periods=1).max())
    return look_ahead(read, record(task, peaks, random, "peak_3", "Highest of the three rows before."), 3)


@form("window", SPLITS, is_regression)
def recent_median(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "route", 35, "date", split)
    middle = read(task.rows).along(task.values, lambda run: pd.Series(run).shift().rolling(3, min_periods=1).median())
    return look_ahead(read, record(task, middle, random, "typical", "Median of the three rows before."), 3)


@form("window", ["mixed", "time"], is_shuffled)
def count_over_the_whole_stream(task: Task, split: str, random: Random) -> Trick:
    read = add_history(task, random, "", task.size, "logged_at", split)
    weights = sums(read, lambda rows, _: (rows >= 1) & (rows <= 50))
    return mix(task, random, weights, "load_50", "Total of the last fifty rows in the log.")
