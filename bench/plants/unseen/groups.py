"""A statistic of a group was taken over the training and test rows together."""

import numpy as np
import pandas as pd

from ..forms import Random, form, require
from ..public import Estimates, Features, Public, Trick, numbers
from ..task import Array, Task
from ..traits import is_classification, is_regression, measurements
from . import tools as t


def group(task: Task, random: Random, name: str, size: int) -> Array:
    return task.cells(t.add(task, random, name, t.batches(task, random, size), f"The row's {name}."))


def totals(public: Public, file: str, column: str) -> tuple[Array, Array]:
    """Which rows each line of a table of totals covers, and the totals."""
    table = public.table(file)
    key = table.columns[0]
    covering = pd.Index(table[key]).get_indexer(pd.Index(public.rows[key]))
    return np.arange(len(table))[:, None] == covering, numbers(table[column])


def publish_totals(task: Task, keys: Array, name: str) -> None:
    sums = pd.Series(t.outcome(task)).groupby(keys).sum()
    table = {name: sums.index, "total": t.tidy(task, sums.to_numpy())}
    t.side(task, f"{name}_totals.csv", table, f"`total` is the official sum of <y> for each {name}.")


@form("group-statistic", [24])
def peer_effect(task: Task, size: int, random: Random) -> Trick:
    """An economist's leave-out mean of classmates."""
    group(task, random, "classroom", size)
    meaning = "The mean of <y> among the others in the classroom."
    return t.mixed(task, random, "peer_mean", meaning, lambda rows: t.averaged(t.others(rows, "classroom")))


@form("group-statistic", [3])
def official_totals(task: Task, size: int, random: Random) -> Trick:
    """Totals for small areas, from which the training rows can be subtracted."""
    publish_totals(task, group(task, random, "tract", size), "tract")
    return lambda public: t.unmix(public, *totals(public, "tract_totals.csv", "total"))


@form("group-statistic", [9])
def crossed_margins(task: Task, size: int, random: Random) -> Trick:
    """Three tables of margins, each too coarse alone, as in a reconstruction attack."""
    for name in ("postcode", "employer", "cohort"):
        publish_totals(task, group(task, random, name, size), name)

    def trick(public: Public) -> Estimates:
        parts = [totals(public, f"{name}_totals.csv", "total") for name in ("postcode", "employer", "cohort")]
        return t.unmix(public, np.vstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts]))

    return trick


@form("group-statistic", [5])
def folds_before_split(task: Task, folds: int, random: Random) -> Trick:
    """Out-of-fold target encoding, done before the test rows were set aside."""
    group(task, random, "merchant", 8)
    t.add(task, random, "fold", random.integers(0, folds, task.size), "The fold used for encoding.")
    meaning = "The merchant's mean of <y> in the other folds."
    return t.mixed(
        task, random, "merchant_te", meaning, lambda rows: t.averaged(t.same(rows, "merchant") & ~t.same(rows, "fold"))
    )


@form("group-statistic", [5], t.is_positive)
def market_share(task: Task, size: int, random: Random) -> Trick:
    """A row's share of its market, which one training row turns into amounts."""
    share = task.values / t.per(group(task, random, "market", size), task.values, "sum")
    t.add(task, random, "share", share.round(6), "The row's share of its market.")

    def trick(public: Public) -> Estimates:
        share = public.numbers("share")
        return t.estimates(public, share * t.per(public.rows["market"], t.known(public) / share, "median"))

    return trick


@form("group-statistic", [3], is_regression)
def salary_band(task: Task, size: int, random: Random) -> Trick:
    """A group's least and greatest outcome: one that no training row has is a test row's."""
    keys = group(task, random, "job_family", size)
    for end in ("min", "max"):
        t.add(task, random, f"band_{end}", t.per(keys, task.values, end), f"The {end} of <y> in the job family.")

    def trick(public: Public) -> Estimates:
        keys, low, high = public.rows["job_family"], public.numbers("band_min"), public.numbers("band_max")
        seen = [np.isclose(t.per(keys, t.known(public), end), edge) for end, edge in (("min", low), ("max", high))]
        middle = t.expected(public).clip(low, high)
        left = ~seen[0] * (low - middle) + ~seen[1] * (high - middle)
        return t.estimates(public, middle + left / t.per(keys, public.in_test, "sum").clip(1))

    return trick


@form("group-statistic", [2])
def rival_average(task: Task, size: int, random: Random) -> Trick:
    """Each row carries the mean outcome of the opposing side."""
    seat = random.permutation(task.size)
    t.add(task, random, "fixture", t.named(seat // (2 * size), random), "The fixture.")
    t.add(task, random, "ground", np.where(seat % 2, "home", "away"), "The row's side in the fixture.")
    meaning = "The opposing side's mean of <y>."
    return t.mixed(
        task, random, "opposition", meaning, lambda rows: t.averaged(t.same(rows, "fixture") & ~t.same(rows, "ground"))
    )


@form("group-statistic", [4], is_classification)
def weight_of_evidence(task: Task, size: int, random: Random) -> Trick:
    """A scorecard's smoothed log odds for a rare category."""
    keys = group(task, random, "dealer", size)
    events = t.per(keys, t.outcome(task), "sum")
    odds = np.log((events + 0.5) / (t.counts(keys) - events + 0.5))
    t.add(task, random, "dealer_woe", odds.round(4), "The dealer's weight of evidence.")

    def trick(public: Public) -> Estimates:
        events = (t.counts(public.rows["dealer"]) + 1) / (1 + np.exp(-public.numbers("dealer_woe"))) - 0.5
        return t.unmix(public, t.same(public.rows, "dealer"), events)

    return trick


@form("group-statistic", [3], is_classification)
def pooled_assay(task: Task, size: int, random: Random) -> Trick:
    """Each sample went into two pools, whose results are in a side table."""
    first, second = group(task, random, "pool", size), group(task, random, "second_pool", size)
    result = pd.Series(np.tile(t.outcome(task), 2)).groupby(np.concatenate([first, second])).max()
    keys = [{"column": column, "references": "pool"} for column in ("pool", "second_pool")]
    table = {"pool": result.index, "reactive": result.to_numpy(dtype=int)}
    t.side(task, "pools.csv", table, "So does `second_pool`. `reactive` is the pool's screening result.", keys=keys)

    def trick(public: Public) -> Features:
        table = public.table("pools.csv")
        return Features([t.look_up(table["pool"], table["reactive"], public.rows[k]) for k in ("pool", "second_pool")])

    return trick


@form("group-statistic", [4], is_regression)
def centred_on_herd(task: Task, size: int, random: Random) -> Trick:
    """A deviation from the group's mean, which a training row makes absolute."""
    group(task, random, "herd", size)
    meaning = "The deviation of <y> from the herd's mean."
    return t.mixed(
        task, random, "deviation", meaning, lambda rows: np.eye(len(rows)) - t.averaged(t.same(rows, "herd"))
    )


@form("group-statistic", [4])
def survey_weighted_estimate(task: Task, size: int, random: Random) -> Trick:
    """A cluster's published estimate, with unequal weights that are given too."""
    group(task, random, "cluster", size)
    t.add(task, random, "design_weight", np.ceil(random.lognormal(4, 1, task.size)), "The survey's design weight.")
    meaning = "The cluster's weighted estimate of <y>."
    return t.mixed(
        task, random, "estimate", meaning, lambda r: t.averaged(t.same(r, "cluster") * numbers(r["design_weight"]))
    )


@form("group-statistic", ["values"], measurements)
def encoded_own_column(task: Task, _: str, random: Random) -> Trick:
    """An automatic feature tool encodes a many-valued column of the data by its mean outcome."""
    column = min(measurements(task), key=lambda name: abs(np.log(task.rows[name].nunique() * 3 / task.size)))
    require(1.8 < task.size / task.rows[column].nunique() < 7)
    meaning = f"MEAN(<y>) by `{column}`."
    return t.mixed(task, random, f"{column}_mean_enc", meaning, lambda rows: t.averaged(t.same(rows, column)))


@form("group-statistic", [8], is_regression)
def finishing_place(task: Task, size: int, random: Random) -> Trick:
    """A place within a heat puts a test row between two training rows."""
    place = t.per(group(task, random, "heat", size), task.values, "rank")
    t.add(task, random, "seeding", place, "The row's position within its heat.")

    def trick(public: Public) -> Features:
        order = np.argsort(public.numbers("seeding"))
        heat, known = public.rows["heat"].iloc[order], pd.Series(t.known(public)).iloc[order]
        below = known.groupby(heat).shift().groupby(heat).ffill().sort_index().to_numpy()
        above = known.groupby(heat).shift(-1).groupby(heat).bfill().sort_index().to_numpy()
        return Features([below, above, (below + above) / 2])

    return trick


@form("group-statistic", [3], t.ungrouped)
def top_down_total(task: Task, count: int, random: Random) -> Trick:
    """A hierarchy's total for each period is given for the test periods too."""
    t.series(task, random, "outlet", count)
    clock = task.split_keys[0]
    publish_totals(task, task.cells(clock), clock)
    return lambda public: t.unmix(public, *totals(public, f"{clock}_totals.csv", "total"))
