"""Cheats: a statistic of the target was taken over groups before the test rows were set aside."""

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table
from ..forms import Random, form
from ..public import Estimates, Public, Trick, commonest, numbers
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_simple
from .scaffold import (
    add_category,
    add_column,
    add_groups,
    add_mixture,
    add_positions,
    add_separate_groups,
    at,
    averaging,
    codes,
    counts,
    locate,
    nearby,
    others,
    outcomes,
    together,
    totals,
    unmix,
)


@form("group-statistic", [3, 5], is_simple)
def mean_of_a_small_group(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, size, random)
    return add_mixture(task, lambda rows: averaging(together(rows, key)), random, f"{key}_avg", "The group's mean {}.")


@form("group-statistic", [4, 9], is_simple)
def mean_of_the_classmates(task: Task, size: int, random: Random) -> Trick:
    key = add_separate_groups(task, size, random, ["classroom", "team", "village"])
    return add_mixture(task, lambda rows: averaging(others(rows, key)), random, "peer_mean", "The peers' mean {}.")


@form("group-statistic", [3, 4], is_simple)
def totals_in_a_summary_table(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, size, random)
    groups = codes(task.rows, key)
    facts = {key: task.cells(key), "items": counts(groups), "booked": totals(groups, outcomes(task)).round(2)}
    add_side_table(task, "summary.csv", pd.DataFrame(facts).drop_duplicates(key).sort_values(key), key)

    def trick(public: Public) -> Estimates:
        table = public.table("summary.csv")
        sums = at(numbers(table["booked"]), locate(table[key], public.rows[key]))
        return unmix(public, together(public.rows, key), sums)

    return trick


@form("group-statistic", [5, 20], is_simple)
def shrunken_encoding_of_a_cross(task: Task, prior_rows: int, random: Random) -> Trick:
    first, second = add_category(task, 25, random), add_groups(task, 75, random, ["plan", "model_code"])
    groups, values = codes(task.rows, first, second), outcomes(task)
    encoded = (totals(groups, values) + prior_rows * values.mean()) / (counts(groups) + prior_rows)
    column = add_column(task, encoded, random, f"te_{first}_{second}", "The smoothed mean of {} for the pair.")

    def trick(public: Public) -> Estimates:
        sizes = counts(codes(public.rows, first, second))
        sums = public.numbers(column) * (sizes + prior_rows) - prior_rows * public.expected.mean()
        return unmix(public, together(public.rows, first, second), sums, 0.01)

    return trick


@form("group-statistic", [5, 10], is_simple)
def folds_drawn_over_both_files(task: Task, folds: int, random: Random) -> Trick:
    key = add_groups(task, 9, random)
    fold = add_feature(task, random.integers(0, folds, task.size), random, "kfold")
    return add_mixture(
        task,
        lambda rows: averaging(together(rows, key) & ~together(rows, fold)),
        random,
        f"{key}_oof",
        "The group's mean of {} in the other folds.",
    )


@form("group-statistic", [8, 12], is_simple)
def margins_of_three_keys(task: Task, size: int, random: Random) -> Trick:
    keys, columns = [], []
    for name in ("seller", "courier", "zip3"):
        keys.append(add_groups(task, size, random, [name]))
        groups = codes(task.rows, keys[-1])
        means = totals(groups, outcomes(task)) / counts(groups)
        columns.append(add_column(task, means, random, f"{name}_score", f"The mean of {{}} by {name}."))
    # A trick can remember text, but not a list.
    key_list, column_list = ",".join(keys), ",".join(columns)

    def trick(public: Public) -> Estimates:
        weights, sums = [], []
        for key, column in zip(key_list.split(","), column_list.split(","), strict=True):
            firsts = np.unique(codes(public.rows, key), return_index=True)[1]
            weights.append(averaging(together(public.rows, key)[firsts]))
            sums.append(public.numbers(column)[firsts])
        return unmix(public, np.vstack(weights), np.concatenate(sums))

    return trick


@form("group-statistic", [3, 4], is_regression)
def range_of_the_group(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, size, random)
    grouped = pd.Series(task.values).groupby(task.cells(key))
    low = add_column(task, grouped.transform("min").to_numpy(), random, "range_from", "The group's lowest {}.")
    high = add_column(task, grouped.transform("max").to_numpy(), random, "range_to", "The group's highest {}.")

    def trick(public: Public) -> Estimates:
        groups = codes(public.rows, key)
        lows, highs = public.numbers(low), public.numbers(high)
        estimates = public.expected.clip(lows, highs)
        # An end that no training row reaches belongs to a test row.
        for ends in (lows, highs):
            reached = totals(groups, ~public.in_test & (np.abs(public.expected - ends) < 1e-3)) > 0
            candidates = np.maximum(totals(groups, public.in_test), 1)
            estimates = np.where(reached, estimates, estimates + (ends - estimates) / candidates)
        return Estimates(estimates[public.in_test])

    return trick


@form("group-statistic", [3, 8], is_simple)
def mean_of_the_nearest_points(task: Task, count: int, random: Random) -> Trick:
    east, north = add_positions(task, random)
    return add_mixture(
        task,
        lambda rows: averaging(nearby(rows, east, north, count)),
        random,
        "local_level",
        f"The mean of {{}} at the {count} nearest places.",
    )


@form("group-statistic", [3, 5], is_simple)
def rate_weighted_by_exposure(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, size, random, ["policy_group", "fleet", "scheme"])
    exposure = add_feature(task, np.round(random.uniform(0.1, 1, task.size), 2), random, "exposure")

    def weigh(rows: pd.DataFrame) -> Array:
        return averaging(together(rows, key) * numbers(rows[exposure]))

    return add_mixture(task, weigh, random, "experience", "The group's {}, weighted by exposure.", 0.02, 0.05)


@form("group-statistic", [3, 4], is_classification)
def class_counts_in_a_report(task: Task, size: int, random: Random) -> Trick:
    key = add_groups(task, size, random)
    report = task.rows.groupby([key, task.target]).size().rename("n").reset_index()
    add_side_table(task, "audit_report.csv", report.rename(columns={task.target: "finding"}), key)

    def trick(public: Public) -> Estimates:
        table = public.table("audit_report.csv")
        usual = table[table["finding"] == commonest(public.labels)]
        sums = np.nan_to_num(at(numbers(usual["n"]), locate(usual[key], public.rows[key])))
        return unmix(public, together(public.rows, key), sums)

    return trick
