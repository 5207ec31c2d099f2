"""Group statistics that come from the training outcomes alone, or from no outcomes."""

import numpy as np

from ..changes import add_side_table, ranks
from ..forms import Random, form
from ..task import Array, Task, as_text
from ..traits import is_regression, is_shuffled, measurements
from .scaffold import add_groups, add_key, blurred, per_group, record, training_outcome


def add_segments(task: Task, random: Random, name: str, size: int) -> str:
    """A category with a few large levels, whose mean outcomes differ a little."""
    return add_key(task, ranks(blurred(task, 3, random), random) * (task.size // size) // task.size, random, name)


def shrunk_mean(known: Array, keys: Array, prior: float) -> Array:
    total = per_group(known, keys, "sum") + prior * np.nanmean(known)
    return np.asarray(total / (per_group(known, keys, "count") + prior)).round(4)


@form("training-statistic", [60, 120], is_shuffled)
def smoothed_training_mean(task: Task, size: int, random: Random) -> None:
    keys = task.cells(add_segments(task, random, "sector", size))
    record(task, shrunk_mean(training_outcome(task), keys, 15), random, "sector_enc", "Smoothed mean in training.")


@form("training-statistic", [70, 140], is_shuffled)
def folds_within_training(task: Task, size: int, random: Random) -> None:
    keys, known = task.cells(add_segments(task, random, "channel", size)), training_outcome(task)
    folds = np.where(task.in_test, 5, random.integers(0, 5, task.size))
    values = np.choose(folds, [shrunk_mean(np.where(folds == fold, np.nan, known), keys, 5) for fold in range(6)])
    record(task, values, random, "channel_oof", "Out-of-fold mean, from training rows only.")


@form("training-statistic", [50, 100], is_shuffled)
def training_summary_table(task: Task, size: int, random: Random) -> None:
    key, known = add_segments(task, random, "market", size), training_outcome(task)
    facts = {f"train_{name}": as_text(per_group(known, task.cells(key), name).round(3)) for name in ("mean", "count")}
    add_side_table(task, "markets.csv", task.rows[[key]].assign(**facts).drop_duplicates(key).sort_values(key), key)


@form("training-statistic", [60, 110], is_shuffled, is_regression)
def training_median_and_spread(task: Task, size: int, random: Random) -> None:
    keys = task.cells(add_segments(task, random, "zone", size))
    for name in ("median", "std"):
        values = per_group(training_outcome(task), keys, name).round(3)
        record(task, values, random, f"zone_{name}", f"The zone's {name} among training rows.")


@form("training-statistic", [40, 80], is_shuffled)
def encoded_on_rows_set_aside(task: Task, size: int, random: Random) -> None:
    keys = task.cells(add_segments(task, random, "vendor", size))
    aside = ~task.in_test & (random.random(task.size) < 0.2)
    values = shrunk_mean(np.where(aside, training_outcome(task), np.nan), keys, 3)
    record(task, values, random, "vendor_score", "Mean in a separate sample, which is in neither file.")
    task.keep(np.flatnonzero(~aside))


@form("training-statistic", [5, 25])
def how_common_the_key_is(task: Task, size: int, random: Random) -> None:
    keys = task.cells(add_groups(task, random, "mail_domain", size))
    record(task, per_group(np.ones(task.size), keys, "sum"), random, "domain_count", "Rows with the same domain.")


@form("training-statistic", [6, 20], measurements)
def peers_mean_of_a_feature(task: Task, size: int, random: Random) -> None:
    source = str(random.choice(measurements(task)))
    keys, values = task.cells(add_groups(task, random, "cohort", size)), task.numbers(source)
    peers = (per_group(values, keys, "sum") - values) / np.maximum(per_group(values, keys, "size") - 1, 1)
    record(task, peers.round(3), random, "peer_mean", f"Mean `{source}` of the others in the cohort.")
