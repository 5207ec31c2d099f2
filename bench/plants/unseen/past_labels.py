"""Earlier outcomes that were all known before the first test row."""

import numpy as np
import pandas as pd

from ..changes import dates, ranks, tokens
from ..forms import Random, form
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled
from . import tools as t

EXTRA = 12


def like_training(task: Task, scores: Array, random: Random) -> Array:
    """Values with the distribution of the training outcomes, in the order of the scores."""
    shares = (ranks(scores.ravel(), random) + 0.5) / scores.size
    return np.quantile(t.outcome(task)[~task.in_test], shares, method="nearest").reshape(scores.shape)


class History:
    """Each series' outcomes down the periods: those from before the task, then the training rows', and no others."""

    def __init__(self, task: Task, random: Random, unit: str, count: int) -> None:
        self.unit = t.series(task, random, unit, count)
        self.member, step, train = t.units(task.rows, self.unit), t.steps(task.rows), ~task.in_test
        self.horizon = int(step.max() - step[train].max())
        self.step, self.cut = step + self.horizon + EXTRA, int(step[train].max()) + self.horizon + EXTRA
        level = pd.Series(t.noisy(task, random, 0)[train]).groupby(self.member[train]).mean().to_numpy()
        values = like_training(task, level + random.normal(size=(self.cut + 1, count)), random)
        values[self.step[train], self.member[train]] = t.outcome(task)[train]
        self.table = pd.DataFrame(values)

    def lagged(self, table: t.Rows, more: int = 0) -> Array:
        return np.asarray(table.to_numpy()[self.step - self.horizon - more, self.member])


@form("past-labels", [60], t.ungrouped)
def lags_beyond_the_horizon(task: Task, count: int, random: Random) -> None:
    """Three lags, the shortest as long as the test period."""
    past = History(task, random, "store", count)
    for more in (0, 1, 7):
        back = past.horizon + more
        t.add(task, random, f"lag_{back}", past.lagged(past.table, more), f"<y> {back} periods earlier.")


@form("past-labels", [7], t.ungrouped)
def window_beyond_the_horizon(task: Task, length: int, random: Random) -> None:
    """A rolling mean and spread that end a whole horizon ago."""
    past = History(task, random, "item", 45)
    for name, table in (("mean", past.table.rolling(length).mean()), ("std", past.table.rolling(length).std())):
        meaning = f"The {name} of <y> over {length} periods, ending {past.horizon} periods earlier."
        t.add(task, random, f"rolling_{name}", t.tidy(task, past.lagged(table)), meaning)


@form("past-labels", [0.2], t.ungrouped)
def smoothed_at_issue(task: Task, alpha: float, random: Random) -> None:
    """An exponentially smoothed level, as it stood when the forecast was issued."""
    past = History(task, random, "feeder", 30)
    meaning = f"The smoothed level of <y>, as known {past.horizon} periods earlier."
    t.add(task, random, "smoothed", t.tidy(task, past.lagged(past.table.ewm(alpha=alpha).mean())), meaning)


@form("past-labels", [80], t.ungrouped)
def total_reported_late(task: Task, count: int, random: Random) -> None:
    """A running total whose delay covers the test period."""
    past = History(task, random, "policy", count)
    meaning = f"The lifetime sum of <y>, up to {past.horizon} periods earlier."
    t.add(task, random, "settled_total", t.tidy(task, past.lagged(past.table.cumsum())), meaning)


@form("past-labels", [70], t.ungrouped)
def value_at_forecast_origin(task: Task, count: int, random: Random) -> None:
    """Periods come in blocks, and each row knows the last outcome before its block."""
    past = History(task, random, "clinic", count)
    lead = (past.step - past.cut - 1) % past.horizon + 1
    t.add(task, random, "lead_time", lead, "Periods since the forecast's origin. The test rows share one origin.")
    t.add(task, random, "at_origin", past.table.to_numpy()[past.step - lead, past.member], "<y> at that origin.")


@form("past-labels", [5], t.ungrouped, is_classification)
def last_seasons_form(task: Task, length: int, random: Random) -> None:
    """A string of results from a whole horizon ago."""
    past = History(task, random, "team", 40)
    letters = np.stack([np.where(past.lagged(past.table, more) == 1, "Y", "N") for more in range(length)], axis=1)
    meaning = f"<y> as Y or N in {length} periods, the latest of them {past.horizon} periods earlier."
    t.add(task, random, "old_form", ["".join(row) for row in letters], meaning)


@form("past-labels", [50], is_shuffled)
def archive_of_earlier_periods(task: Task, count: int, random: Random) -> None:
    """A side table of outcomes from before the first training row."""
    past = History(task, random, "branch", count)
    step, member = np.divmod(np.arange(EXTRA * count), count)
    table = {
        "branch": np.unique(task.cells("branch"))[member],
        "date": dates(step - EXTRA),
        "result": past.table.to_numpy()[step + past.horizon, member],
    }
    t.side(task, "archive.csv", table, "`result` is <y> on days before any training row.", "past", timeColumn="date")


@form("past-labels", [3], is_regression)
def own_history_in_wide_form(task: Task, waves: int, random: Random) -> None:
    """Each subject has one row, with its own earlier readings as columns."""
    level = t.noisy(task, random, 1.2)
    for back in range(1, waves + 1):
        level = 0.8 * level + random.normal(0, 0.7, task.size)
        meaning = f"<y> for the same subject, {back} years before the study. A subject has one row."
        t.add(task, random, f"prior_{back}", t.tidy(task, like_training(task, level, random), 2), meaning)


@form("past-labels", [6], is_shuffled)
def baseline_before_enrolment(task: Task, visits: int, random: Random) -> None:
    """A patient's run-in mean is repeated on every visit, and patients are kept apart."""
    patient = t.batches(task, random, visits, apart=True)
    level = pd.Series(t.noisy(task, random, 2)).groupby(patient).mean()
    run_in = like_training(task, level.to_numpy()[:, None] + random.normal(0, 0.7, (len(level), 4)), random).mean(
        axis=1
    )
    t.split_by(task, "group", t.add(task, random, "patient", patient, "The patient."))
    t.add(task, random, "visit", t.places(patient) + 1, "The visit's number.")
    meaning = "The mean of <y> over four checks before enrolment, none of which is a row."
    t.add(task, random, "run_in", t.tidy(task, t.look_up(level.index, run_in, patient)), meaning)


@form("past-labels", [1.5], is_shuffled)
def earlier_loans(task: Task, noise: float, random: Random) -> None:
    """A side table of each applicant's closed cases, all older than any row."""
    t.series(task, random, "office", 10)
    keys, rows = tokens(task.size, random), np.repeat(np.arange(task.size), random.poisson(1.5, task.size))
    t.add(task, random, "applicant", keys, "The applicant, who has one row.")
    result = like_training(task, t.noisy(task, random, noise)[rows] + random.normal(0, 2, len(rows)), random)
    table = {"applicant": keys[rows], "closed_on": dates(-random.integers(30, 900, len(rows))), "result": result}
    t.side(task, "closed.csv", table, "`result` is <y> in cases closed before any row.", "past", timeColumn="closed_on")
