"""A statistic of a group's outcomes was worked out before the test rows were set aside."""

import numpy as np
import pandas as pd

from ..changes import add_side_table
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick, numbers
from ..task import Array, Task, as_text
from ..traits import is_regression, is_shuffled
from .scaffold import add_groups, averaged, column, mix, outcome, per_group, record, shown, unmix


def together(rows: pd.DataFrame, key: str) -> Array:
    codes = pd.factorize(rows[key])[0]
    return np.asarray(codes[:, None] == codes, dtype=float)


def others(rows: pd.DataFrame, key: str) -> Array:
    return together(rows, key) - np.eye(len(rows))


@form("group-statistic", [6, 10], is_shuffled)
def mean_of_a_small_area(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "postcode", size)
    return mix(task, random, lambda rows: averaged(together(rows, key)), "area_level", "The area's mean.", digits=2)


@form("group-statistic", [25, 120])
def leave_one_out_over_all_rows(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "vendor", size)
    return mix(task, random, lambda rows: averaged(others(rows, key)), "peer_mean", "Mean of the others.", digits=5)


@form("group-statistic", [4, 7], is_shuffled)
def shrunk_encoding(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "model_code", size)

    def weights(rows: pd.DataFrame) -> Array:
        return averaged(together(rows, key) + 20 / len(rows))

    return mix(task, random, weights, "model_enc", "The model code as a number.", digits=5)


@form("group-statistic", [10, 15], is_shuffled)
def folds_drawn_over_all_rows(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "merchant", size)
    fold = record(task, random.integers(0, 5, task.size), random, "kfold", "Fold used in preparing features.")

    def weights(rows: pd.DataFrame) -> Array:
        return averaged(together(rows, key) * (1 - together(rows, fold)))

    return mix(task, random, weights, "merchant_oof", "Out-of-fold mean for the merchant.")


@form("group-statistic", [5, 8], is_shuffled)
def totals_in_a_summary_table(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "shipment", size)
    totals = as_text(per_group(outcome(task), task.cells(key), "sum"))
    table = task.rows[[key]].assign(dock=random.integers(1, 9, task.size), declared=totals)
    add_side_table(task, "shipments.csv", table.drop_duplicates(key).sort_values(key), key)

    def trick(public: Public) -> Estimates:
        joined = public.rows[[key]].merge(public.table("shipments.csv"), on=key, how="left")
        return unmix(public, together(public.rows, key), numbers(joined["declared"]))

    return trick


@form("group-statistic", [5, 9], is_shuffled)
def mean_weighted_by_exposure(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "scheme", size)
    exposure = record(task, random.integers(1, 25, task.size), random, "exposure", "Months covered.")

    def weights(rows: pd.DataFrame) -> Array:
        return averaged(together(rows, key) * numbers(rows[exposure]))

    return mix(task, random, weights, "scheme_rate", "The scheme's mean, weighted by exposure.")


@form("group-statistic", [30, 45], is_shuffled)
def mean_of_a_crossed_cell(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "store", size)
    day = record(task, random.choice(["Mon", "Tue", "Wed", "Thu", "Fri"], task.size), random, "weekday", "The day.")

    def weights(rows: pd.DataFrame) -> Array:
        return averaged(together(rows, key) * together(rows, day))

    return mix(task, random, weights, "profile", "Mean for the store on that weekday.", scale=100, digits=1)


@form("group-statistic", [4, 6], is_shuffled)
def published_with_privacy_noise(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "block", size)
    values, keys = outcome(task), task.cells(key)
    noise = per_group(random.laplace(0, 0.3 * values.std(), task.size), keys, "first")
    totals = np.where(per_group(values, keys, "size") < 3, np.nan, per_group(values, keys, "sum") + noise)
    name = record(task, totals.round(2), random, "census_total", "The block's total, blurred, and withheld if small.")
    return lambda public: unmix(public, together(public.rows, key), public.numbers(name), 0.5)


@form("group-statistic", [3, 4], is_shuffled, is_regression)
def range_of_a_lot(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "lot", size)
    low = record(task, per_group(task.values, task.cells(key), "min"), random, "lot_floor", "Lowest in the lot.")
    high = record(task, per_group(task.values, task.cells(key), "max"), random, "lot_ceiling", "Highest in the lot.")

    def trick(public: Public) -> Estimates:
        keys, floor, ceiling = column(public.rows, key), public.numbers(low), public.numbers(high)
        lacks_floor = ~np.isclose(per_group(shown(public), keys, "min"), floor)
        lacks_ceiling = ~np.isclose(per_group(shown(public), keys, "max"), ceiling)
        guess = np.where(lacks_floor & ~lacks_ceiling, floor, public.expected.clip(floor, ceiling))
        return Estimates(np.where(lacks_ceiling & ~lacks_floor, ceiling, guess)[public.in_test])

    return trick


@form("group-statistic", [8, 20])
def total_of_the_rest(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, random, "class_code", size)
    values = outcome(task)
    rest = per_group(values, task.cells(key), "sum") - values
    name = record(task, rest.round(2), random, "classmates", "Total of the other members.")

    def trick(public: Public) -> Features:
        totals = public.numbers(name)
        return Features([per_group(totals + shown(public), column(public.rows, key), "mean") - totals])

    return trick
