"""Sound tables: statistics of training outcomes only, and keys and orders that tell nothing new."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from ..changes import add_side_table, dates, shuffle_rows, standard, tokens
from ..forms import Random
from ..spanning.structure import (
    DATE,
    UNIT,
    add,
    add_photos,
    add_separate_units,
    add_units,
    leaning,
    outcome,
    renumber,
    spread_ids,
    stamp,
    timeline,
)
from ..spanning.tricks import frequency, nearest
from ..task import SAMPLE, Array, Task
from ..traits import is_shuffled, measurements
from .plumbing import add_key, add_mixed_groups, codes, per_group, record, rounded, seen, varied


def add_segments(task: Task, count: int, random: Random, name: str) -> Array:
    """Publishes a category with many rows at each level and a mild bearing on the outcome."""
    return task.cells(add_key(task, (leaning(task, 0.3, random) * count).astype(int), random, name))


def long_tailed(task: Task, count: int, random: Random) -> Array:
    """Numbers below `count`, of which a few are common and most are rare."""
    return np.asarray(count * random.random(task.size) ** 3, dtype=int)


@varied("training-statistic", [12, 30], is_shuffled)
def smoothed_training_mean(task: Task, count: int, random: Random) -> None:
    """A target encoding of a broad category, fitted on training rows."""
    keys, known = add_segments(task, count, random, "region"), seen(task)
    means = (per_group(known, keys, "sum") + 20 * np.nanmean(known)) / (per_group(known, keys, "count") + 20)
    record(task, rounded(means), random, "region_te", "The region's smoothed mean over training rows.")


@varied("training-statistic", [5, 10], is_shuffled)
def out_of_fold_mean(task: Task, count: int, random: Random) -> None:
    """Training rows get the mean of other folds, and test rows that of all training rows."""
    keys, known = add_segments(task, 25, random, "trade"), seen(task)
    folds, means = np.where(task.in_test, count, random.integers(0, count, task.size)), np.zeros(task.size)
    for fold in range(count + 1):
        means[folds == fold] = per_group(np.where(folds == fold, np.nan, known), keys, "mean")[folds == fold]
    record(task, rounded(means), random, "trade_oof", "The trade's out-of-fold mean over training rows.")


@varied("training-statistic", [15, 40], is_shuffled)
def ordered_encoding(task: Task, count: int, random: Random) -> None:
    """Each training row sees the training rows before it, and test rows see them all."""
    task.keep(np.lexsort((random.random(task.size), task.in_test)))
    keys, known = add_segments(task, count, random, "brand"), seen(task)
    sums, counts = (per_group(part, keys, "cumsum") - part for part in (np.nan_to_num(known), 1.0 - task.in_test))
    means = (sums + 5 * np.nanmean(known)) / (counts + 5)
    record(task, rounded(means), random, "brand_enc", "The brand's mean over earlier training rows.")


@varied("training-statistic", [10, 30], is_shuffled)
def report_on_training_rows(task: Task, count: int, random: Random) -> None:
    """A side table has counts, totals and spreads that cover training rows only."""
    keys = add_segments(task, count, random, "office")
    report = pd.Series(seen(task)).groupby(keys).agg(["count", "sum", "std"]).round(3).add_prefix("train_")
    add_side_table(task, "offices.csv", report.reset_index(names="office"), "office")


@varied("training-statistic", [10, 25], is_shuffled)
def nearest_training_rows(task: Task, count: int, random: Random) -> None:
    """The mean outcome of nearby training rows, never the row itself."""
    north, east = np.round(41 + leaning(task, 0.35, random), 4), np.round(random.uniform(12, 13, task.size), 4)
    add(task, north, random, "Latitude.", "lat")
    add(task, east, random, "Longitude.", "lon")
    means = nearest(north + 1j * east, task.train_rows, count) @ np.nan_to_num(seen(task))
    record(task, rounded(means), random, "local_mean", f"The mean of the {count} nearest other training rows.")


@varied("training-statistic", [5, 10], is_shuffled, measurements)
def score_of_an_earlier_model(task: Task, folds: int, random: Random) -> None:
    """A stacked prediction, out of fold for training rows."""
    inputs = np.array([standard(task.numbers(name)) for name in measurements(task)]).T
    train, known = inputs[task.train_rows], outcome(task)[task.train_rows]
    predicted = Ridge().fit(train, known).predict(inputs)
    predicted[task.train_rows] = cross_val_predict(Ridge(), train, known, cv=folds)
    record(task, rounded(predicted), random, "legacy_score", "From a linear model fitted to other, training rows.")


@varied("training-statistic", [6, 40], measurements)
def input_against_its_group(task: Task, size: int, random: Random) -> None:
    """The group's training mean of a feature, and each row's distance from it."""
    name = str(random.choice(measurements(task)))
    keys, values = add_mixed_groups(task, size, random, "postcode"), task.numbers(name)
    means = per_group(np.where(task.in_test, np.nan, values), keys, "mean")
    record(task, rounded(means), random, "postcode_avg", f"The postcode's mean of `{name}` over training rows.")
    record(task, rounded(values - means), random, "vs_postcode", f"`{name}` less that mean.")


@varied("harmless-key", [150, 1500])
def long_tailed_merchant(task: Task, count: int, random: Random) -> None:
    """Some keys are far commoner than others, whatever the outcome, and their count is published."""
    key = add_key(task, long_tailed(task, count, random), random, "merchant")
    record(task, frequency(task.rows[key]), random, "merchant_rows", "How many rows the merchant has.")


@varied("harmless-key", [300, 3000])
def pairs_drawn_blindly(task: Task, count: int, random: Random) -> None:
    """Items recur on both sides of pairs that were drawn without regard to outcomes."""
    names = tokens(count, random)
    for name in ("item_a", "item_b"):
        add(task, names[long_tailed(task, count, random)], random, "One item of the pair.", name)


@varied("harmless-key", [0.3, 0.9])
def sponsor_without_a_result(task: Task, share: float, random: Random) -> None:
    """Rows point to other rows, and say nothing of how those fared."""
    sponsors = random.choice(task.cells(task.id), task.size)
    has_one = (random.random(task.size) < share) & (sponsors != task.cells(task.id))
    record(task, np.where(has_one, sponsors, ""), random, "sponsor", f"The `{task.id}` of the referrer.")


@varied("harmless-key", [60, 900], is_shuffled)
def stock_thumbnails(task: Task, count: int, random: Random) -> None:
    """The same picture serves unrelated rows on one side of the split."""
    add_photos(task, 2 * long_tailed(task, count, random) + task.in_test, random)


@varied("harmless-key", [100, 300], is_shuffled)
def units_of_uneven_size(task: Task, count: int, random: Random) -> None:
    """Whole units are held out, and their sizes say nothing."""
    numbers = count * np.where(task.in_test, 0.25, 1) * random.random(task.size) ** 1.5
    add_units(task, 2 * numbers.astype(int) + task.in_test, random)


@varied("harmless-key", [1, 4], is_shuffled)
def letters_sent_beforehand(task: Task, usual: int, random: Random) -> None:
    """A log with any number of entries for a row, all from before its day."""
    days, rows = random.integers(0, 700, task.size), np.repeat(np.arange(task.size), random.poisson(usual, task.size))
    add(task, dates(days), random, "The day on which the prediction is needed.", "decided_on")
    sent = dates(days[rows] - random.integers(1, 90, len(rows)))
    log = pd.DataFrame({task.id: task.cells(task.id)[rows], "sent_on": sent})
    add_side_table(task, "letters.csv", log.sort_values("sent_on"), task.id)


@varied("harmless-key", [10, 30], is_shuffled)
def category_with_a_lookup(task: Task, count: int, random: Random) -> None:
    """A broad category bears on the outcome, and a side table describes its levels."""
    names = pd.Series(np.unique(add_segments(task, count, random, "district")))
    facts = {"district": names, "area_km2": random.integers(5, 400, count), "coastal": random.integers(0, 2, count)}
    add_side_table(task, "districts.csv", pd.DataFrame(facts), "district")


@varied("harmless-order", ["rising", "falling"], measurements)
def sorted_by_the_best_input(task: Task, direction: str, random: Random) -> None:
    """Order and ids follow the outcome only through a column that is public."""
    name = max(measurements(task), key=lambda name: abs(np.corrcoef(task.numbers(name), outcome(task))[0, 1]))
    renumber(task, np.lexsort((random.random(task.size), task.numbers(name) * (1 if direction == "rising" else -1))))


@varied("harmless-order", [0.1, 0.6])
def ids_with_random_gaps(task: Task, kept: float, random: Random) -> None:
    """The rows are a random sample of a longer numbered table."""
    shuffle_rows(task, random)
    spread_ids(task, random.geometric(kept, task.size))


@varied("harmless-order", [4, 15])
def listed_unit_by_unit(task: Task, size: int, random: Random) -> None:
    """Each unit's rows stand together, in no order of merit."""
    add_separate_units(task, size, random)
    renumber(task, np.lexsort((random.random(task.size), codes(task.rows[UNIT]))))


@varied("harmless-order", [1, 12], is_shuffled)
def newest_first(task: Task, units: int, random: Random) -> None:
    """A series is exported from its latest day back."""
    timeline(task, random, units)
    task.keep(np.argsort(task.cells(DATE), kind="stable")[::-1])


@varied("harmless-order", ["shuffled", "as-text"])
def sample_in_another_order(task: Task, order: str, random: Random) -> None:
    """The sample submission lists the ids in an order of its own."""
    shuffle_rows(task, random)
    ids = task.cells(task.id)[task.in_test]
    places = random.permutation(len(ids)) if order == "shuffled" else np.argsort(ids)
    task.edit(SAMPLE, lambda table: table.iloc[places])


@varied("harmless-order", [0.02, 0.2], is_shuffled)
def files_written_in_bursts(task: Task, pauses: float, random: Random) -> None:
    """File times follow the shuffled rows, with pauses at random."""
    shuffle_rows(task, random)
    paths = add_photos(task, np.arange(task.size), random)
    stamp(task, paths, np.where(random.random(task.size) < pauses, 600, 2), np.arange(task.size))


@varied("harmless-order", [2, 5], measurements)
def side_table_sorted_by_an_input(task: Task, size: int, random: Random) -> None:
    """A side table has a row for each id, in the order of a public measurement."""
    values = task.numbers(str(random.choice(measurements(task))))
    table = pd.DataFrame({task.id: task.cells(task.id), "desk": random.integers(1, size + 1, task.size)})
    add_side_table(task, "desks.csv", table.iloc[np.lexsort((random.random(task.size), values))], task.id)
