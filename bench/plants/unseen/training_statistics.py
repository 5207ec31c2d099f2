"""Statistics of groups that hold no test row's outcome."""

import numpy as np
import pandas as pd

from ..forms import Random, form
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled, measurements
from . import tools as t


def category(task: Task, random: Random, name: str, count: int) -> Array:
    """An ordinary category with a mild effect."""
    keys = t.named(t.by_outcome(task, random, 3) * count // task.size, random)
    return task.cells(t.add(task, random, name, keys, f"The {name}, one of {count}."))


def shrunk(task: Task, keys: Array, used: Array, prior: int) -> Array:
    """Each row's category's mean outcome among the rows used, which must be training rows."""
    assert not task.in_test[used].any()
    values = np.where(used, t.outcome(task), np.nan)
    return np.asarray((t.per(keys, values, "sum") + prior * np.nanmean(values)) / (t.per(keys, used, "sum") + prior))


@form("training-statistic", [5], t.untimed)
def out_of_fold_encoding(task: Task, folds: int, random: Random) -> None:
    """Target encoding by the book: other folds for a training row, all training rows for a test row."""
    keys, fold = category(task, random, "sector", 20), random.integers(0, folds, task.size)
    encoded = shrunk(task, keys, ~task.in_test, 10)
    for each in range(folds):
        encoded = np.where(
            ~task.in_test & (fold == each), shrunk(task, keys, ~task.in_test & (fold != each), 10), encoded
        )
    t.add(task, random, "sector_te", t.tidy(task, encoded), "The sector's mean of <y>, out of fold, in training rows.")


@form("training-statistic", [15], is_regression)
def table_made_from_training(task: Task, count: int, random: Random) -> None:
    """A side table of training means, declared with its query."""
    keys, train = category(task, random, "district", count), ~task.in_test
    summary = pd.Series(task.values[train]).groupby(keys[train]).agg(["size", "mean"])
    table = {
        "district": summary.index,
        "train_rows": summary["size"].to_numpy(),
        "train_mean": summary["mean"].to_numpy(),
    }
    query = (
        f'SELECT district, count(*) AS train_rows, avg(CAST("{task.target}" AS DOUBLE)) AS train_mean '
        "FROM train GROUP BY district ORDER BY district"
    )
    t.side(task, "districts.csv", table, "It counts the training rows, and gives their mean of <y>.", trainSql=query)


@form("training-statistic", [50], t.untimed)
def credibility_premium(task: Task, prior: int, random: Random) -> None:
    """An actuary's shrunk mean of a few large classes, from the training rows."""
    premium = shrunk(task, category(task, random, "rating_class", 8), ~task.in_test, prior)
    t.add(task, random, "credibility", t.tidy(task, premium), "The class's shrunk mean of <y>, in training rows only.")


@form("training-statistic", [0.2], is_shuffled, is_classification)
def scorecard_from_a_pilot(task: Task, share: float, random: Random) -> None:
    """Weights of evidence from pilot rows that are then left out of the task."""
    keys, pilot = category(task, random, "channel", 10), ~task.in_test & (random.random(task.size) < share)
    rate = shrunk(task, keys, pilot, 4)
    t.add(task, random, "channel_woe", np.log(rate / (1 - rate)).round(3), "Log odds of <y>, from a separate pilot.")
    task.keep(np.flatnonzero(~pilot))


@form("training-statistic", [12], t.untimed, measurements)
def peers_covariate(task: Task, size: int, random: Random) -> None:
    """A leave-out mean over both files, of a feature."""
    column, keys = str(random.choice(measurements(task))), t.batches(task, random, size)
    values = task.numbers(column)
    mean = (t.per(keys, values, "sum") - values) / (t.counts(keys) - 1).clip(1)
    t.add(task, random, "classroom", keys, "The classroom, assigned by lot.")
    t.add(task, random, "peer_mean", mean.round(3), f"The mean of `{column}` among the others in the classroom.")


@form("training-statistic", [8], is_shuffled, measurements)
def rank_in_the_field(task: Task, size: int, random: Random) -> None:
    """A feature's rank and deviation within a contest, with contests kept apart."""
    column, keys = str(random.choice(measurements(task))), t.batches(task, random, size, apart=True)
    values = task.numbers(column)
    t.split_by(task, "group", t.add(task, random, "contest", keys, "The contest."))
    t.add(task, random, "field_rank", t.per(keys, values, "rank"), f"The rank of `{column}` in the contest.")
    t.add(
        task, random, "field_gap", (values - t.per(keys, values, "mean")).round(3), f"`{column}` minus its mean there."
    )


@form("training-statistic", [25])
def last_census(task: Task, count: int, random: Random) -> None:
    """Official means and totals from a census of other people, years before."""
    keys, train = category(task, random, "county", count), ~task.in_test
    means = pd.Series(shrunk(task, keys, train, 20)).groupby(keys).first()
    older = t.tidy(task, abs(means.to_numpy() + random.normal(0, 0.15 * t.outcome(task).std(), count)))
    people = random.integers(2000, 90_000, count)
    table = {"county": means.index, "people": people, "census_mean": older, "census_total": (older * people).round()}
    t.side(task, "census.csv", table, "It gives the mean and sum of <y> in a census ten years before any row.")


@form("training-statistic", [150])
def frequency_encoding(task: Task, count: int, random: Random) -> None:
    """How often a category occurs in training."""
    keys = t.named(np.floor(count * random.random(task.size) ** 3), random)
    t.add(task, random, "brand", keys, "The brand.")
    t.add(task, random, "brand_count", t.per(keys, ~task.in_test, "sum"), "The number of training rows of the brand.")


@form("training-statistic", [12], t.untimed)
def ordered_encoding(task: Task, count: int, random: Random) -> None:
    """An expanding mean in a random order of the training rows, which stops before the test rows."""
    t.reorder(task, random.permutation(task.size))
    keys, train = category(task, random, "vendor", count), ~task.in_test
    values = t.outcome(task) * train
    sums, seen = t.per(keys, values, "cumsum") - values, t.per(keys, 1.0 * train, "cumsum") - train
    encoded = (sums + 20 * values[train].mean()) / (seen + 20)
    t.add(task, random, "vendor_te", t.tidy(task, encoded), "The vendor's ordered mean of <y>, in training rows only.")
    t.reorder(task, random.permutation(task.size))
