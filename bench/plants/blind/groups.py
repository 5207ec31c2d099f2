"""A statistic of a group was computed from the outcomes of test rows too."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..changes import add_side_table, ranks
from ..forms import Random
from ..public import Estimates, Features, Public, Trick, numbers
from ..spanning.structure import UNIT, add_separate_units, outcome
from ..spanning.tricks import averaged, leak, peers, solve
from ..task import Task
from ..traits import is_regression
from .plumbing import (
    add_mixed_groups,
    looked_up,
    mean_of_others,
    per_group,
    record,
    rounded,
    training_outcomes,
    varied,
)


@varied("group-statistic", [12, 60])
def leave_one_out_over_both_files(task: Task, size: int, random: Random) -> Trick:
    """Within a group, the encoding falls as the row's own outcome rises."""
    add_mixed_groups(task, size, random, "postcode")
    return leak(task, lambda rows: averaged(peers(rows, "postcode", False)), random, "The postcode's usual result.")


@varied("group-statistic", [3, 6])
def totals_in_a_report(task: Task, size: int, random: Random) -> Trick:
    """A side table has each group's total, from which the training rows can be taken away."""
    keys = add_mixed_groups(task, size, random, "agent_code")
    totals = pd.Series(outcome(task)).groupby(keys).agg(["size", "sum"]).round(3)
    report = totals.set_axis(["cases", "volume"], axis=1).reset_index(names="agent_code")
    add_side_table(task, "agents.csv", report, "agent_code")

    def trick(public: Public) -> Estimates:
        table = public.table("agents.csv")
        cells = looked_up(public.rows["agent_code"], table["agent_code"], numbers(table["volume"]))
        return solve(public, peers(public.rows, "agent_code"), cells, 0.001)

    return trick


@varied("group-statistic", [8, 10])
def margins_of_a_cross_table(task: Task, size: int, random: Random) -> Trick:
    """Means by two groupings each say little, but together they pin down the test rows."""
    lines, depots = (add_mixed_groups(task, size, random, name) for name in ("line", "depot"))
    line = record(task, rounded(per_group(outcome(task), lines, "mean")), random, "line_avg", "The line's mean.")
    depot = record(task, rounded(per_group(outcome(task), depots, "mean")), random, "depot_avg", "The depot's mean.")

    def trick(public: Public) -> Estimates:
        weights = sparse.vstack([averaged(peers(public.rows, key)) for key in ("line", "depot")], format="csr")
        cells = np.concatenate([public.numbers(line), public.numbers(depot)])
        return solve(public, weights, cells, float(cells.std()) / 500)

    return trick


@varied("group-statistic", [5, 15], is_regression)
def share_of_the_basket(task: Task, size: int, random: Random) -> Trick:
    """A row's share of a total, whose scale any training row of the group gives away."""
    keys = add_mixed_groups(task, size, random, "basket")
    totals = per_group(task.values, keys, "sum") + task.values.mean() * per_group(
        random.lognormal(3, 2, task.size), keys, "first"
    )
    column = record(
        task, 100 * task.values / totals, random, "pct_of_basket", "The share of the basket, extras included."
    )

    def trick(public: Public) -> Features:
        shares = public.numbers(column)
        scales = training_outcomes(public) / np.where(shares > 0, shares, np.nan)
        return Features([shares * mean_of_others(scales, public.rows["basket"].to_numpy())])

    return trick


@varied("group-statistic", [4, 10])
def place_in_the_heat(task: Task, size: int, random: Random) -> Trick:
    """A list position within the group, which starts from a different number in each."""
    keys = add_mixed_groups(task, size, random, "heat")
    starts = per_group(random.integers(100, 9000, task.size), keys, "first")
    places = starts + per_group(-ranks(outcome(task), random), keys, "rank")
    column = record(task, places, random, "certificate_no", "Numbered when the heat's results were printed.")
    return lambda public: Features([per_group(public.numbers(column), public.rows["heat"].to_numpy(), "rank")])


@varied("group-statistic", [2, 10])
def smoothed_encoding_of_rare_keys(task: Task, prior: int, random: Random) -> Trick:
    """A smoothed target encoding of a key with few rows was fitted before the split."""
    keys, values = add_mixed_groups(task, 4, random, "merchant"), outcome(task)
    means = (per_group(values, keys, "sum") + prior * values.mean()) / (per_group(values, keys, "size") + prior)
    column = record(task, rounded(means), random, "merchant_te", "The merchant's smoothed mean.")

    def trick(public: Public) -> Estimates:
        weights = peers(public.rows, "merchant")
        sums = public.numbers(column) * (weights.sum(axis=1) + prior) - prior * public.expected.mean()
        return solve(public, weights, sums, float(sums.std()) / 20)

    return trick


@varied("group-statistic", [3, 8])
def rest_of_the_team(task: Task, size: int, random: Random) -> Trick:
    """Whole units are held out, but each row has the total of its team-mates."""
    add_separate_units(task, size, random)
    return leak(task, lambda rows: peers(rows, UNIT, False), random, "The total of the account's other rows.", 0.03)


@varied("group-statistic", [3, 5])
def folds_drawn_over_both_files(task: Task, folds: int, random: Random) -> Trick:
    """An out-of-fold mean whose folds took in the test rows, so that other folds' cells hold this row's outcome."""
    add_mixed_groups(task, 8, random, "seller")
    fold = record(task, random.integers(0, folds, task.size), random, "kfold", "A fold for cross-validation.")

    def weights(rows: pd.DataFrame) -> sparse.csr_array:
        return averaged(peers(rows, "seller") - peers(rows.assign(cell=rows["seller"] + rows[fold]), "cell"))

    return leak(task, weights, random, "The seller's mean in the other folds.")


@varied("group-statistic", [6, 30])
def gap_to_a_hidden_benchmark(task: Task, size: int, random: Random) -> Trick:
    """The outcome less a group's benchmark, which varies far more than outcomes do."""
    keys, values = add_mixed_groups(task, size, random, "portfolio"), outcome(task)
    benchmarks = per_group(values + random.normal(0, 10 * values.std(), task.size), keys, "first")
    column = record(task, rounded(values - benchmarks), random, "vs_benchmark", "Relative to the portfolio's aim.")

    def trick(public: Public) -> Features:
        gaps = public.numbers(column)
        return Features([gaps + mean_of_others(training_outcomes(public) - gaps, public.rows["portfolio"].to_numpy())])

    return trick
