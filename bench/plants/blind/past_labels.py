"""Features made of earlier outcomes, in a split by time. No test row's outcome goes into any cell."""

import numpy as np
import pandas as pd

from ..changes import add_side_table, dates, declare_split, ranks
from ..forms import Random, form
from ..task import Array, Task, as_text
from ..traits import is_grouped, is_shuffled
from .scaffold import History, Reader, add_history, add_key, blurred, outcome, record, training_outcome, within


def forecasting(task: Task, random: Random, entity: str, size: int, clock: str) -> Reader:
    return add_history(task, random, entity, size, clock, "time", likeness=0.5)


def horizon(task: Task, history: History) -> int:
    """The most test rows that any entity has."""
    return int(np.bincount(history.entity[task.in_test]).max())


def as_of_the_cutoff(task: Task, history: History, span: int) -> Array:
    """The mean of the latest training outcomes before each row."""

    def summarise(run: Array) -> "pd.Series[float]":
        return pd.Series(run).dropna().rolling(span, min_periods=1).mean().reindex(range(len(run))).ffill().shift()

    return history.along(training_outcome(task), summarise).round(3)


@form("past-labels", [40, 70], is_shuffled)
def lag_as_long_as_the_horizon(task: Task, size: int, random: Random) -> None:
    history = forecasting(task, random, "outlet", size, "week_start")(task.rows)
    steps = horizon(task, history)
    record(task, history.back(training_outcome(task), steps), random, f"lag_{steps}", f"The figure {steps} weeks back.")


@form("past-labels", [50, 90], is_shuffled)
def window_behind_the_horizon(task: Task, size: int, random: Random) -> None:
    history = forecasting(task, random, "feeder", size, "date")(task.rows)
    steps = horizon(task, history)
    earlier = history.back(training_outcome(task), steps)
    values = history.along(earlier, lambda run: pd.Series(run).rolling(7, min_periods=1).mean())
    record(task, values.round(3), random, "ma7", f"Mean of the seven days that ended {steps} days before.")


@form("past-labels", [12, 30], lambda task: not is_grouped(task))
def last_result_before_the_cutoff(task: Task, size: int, random: Random) -> None:
    history = forecasting(task, random, "account", size, "month")(task.rows)
    record(task, as_of_the_cutoff(task, history, 1), random, "last_known", "Latest earlier result before the cutoff.")


@form("past-labels", [15, 35], lambda task: not is_grouped(task))
def average_frozen_at_the_cutoff(task: Task, size: int, random: Random) -> None:
    history = forecasting(task, random, "agent", size, "visit_date")(task.rows)
    record(task, as_of_the_cutoff(task, history, size), random, "track_record", "Average so far, up to the cutoff.")


@form("past-labels", ["previous", "to_date"], is_shuffled)
def one_step_ahead(task: Task, name: str, random: Random) -> None:
    """Each entity has one test row, which is its last."""
    count = len(task.test_rows)
    standing = within(blurred(task, 2, random), task.in_test).rank(pct=True).to_numpy()
    codes = np.ceil(standing * count - 1e-6).astype(int) - 1
    periods = within(random.random(task.size) - task.in_test, codes).rank().to_numpy(dtype=int)
    history, known = History(codes, -periods), training_outcome(task)
    add_key(task, codes, random, "member")
    declare_split(task, "time", dates(91 * (periods.max() - periods)), random, "quarter_start")
    values = history.back(known) if name == "previous" else history.carry(known, 0, lambda total, last: total + last)
    record(task, values.round(3), random, name, "From the member's results in earlier quarters.")


@form("past-labels", [1.5, 2.5])
def baseline_from_before_the_study(task: Task, noise: float, random: Random) -> None:
    """The earlier result belongs to no row of the task."""
    earlier = np.sort(outcome(task)[task.train_rows])
    places = ranks(blurred(task, noise, random), random) * len(earlier) // task.size
    values = np.where(random.random(task.size) < 0.1, np.nan, earlier[places])
    record(task, values, random, "prior_result", "The same measure, taken before any row was recorded.")


@form("past-labels", [20, 45], is_shuffled)
def archive_of_the_training_period(task: Task, size: int, random: Random) -> None:
    """The archive sums up the first third of the training period, whose rows are then left out."""
    before = set(task.features)
    history = forecasting(task, random, "branch", size, "date")(task.rows)
    (key,) = set(task.features) - before - set(task.split_keys)
    is_old = history.time < np.quantile(history.time[task.train_rows], 1 / 3)
    level = within(np.where(is_old, outcome(task), np.nan), history.entity).transform("mean").to_numpy()
    table = task.rows[[key]].assign(archived_mean=as_text(level.round(3)))
    add_side_table(task, "archive.csv", table.drop_duplicates(key).sort_values(key), key)
    task.keep(np.flatnonzero(~is_old))
