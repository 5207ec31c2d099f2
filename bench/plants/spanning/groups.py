"""A statistic of a group's outcomes is computed over both files."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..changes import add_side_table, ranks
from ..forms import Random, form
from ..public import Estimates, Public, Trick, numbers
from ..task import Task
from ..traits import is_simple
from .structure import UNIT, add, add_separate_units, chunks, named, outcome
from .tricks import averaged, leak, nearest, peers, solve


def add_key(task: Task, size: int, random: Random) -> str:
    """A category whose levels hold about `size` rows from either file."""
    return add(task, named(chunks(np.zeros(task.size), size, random), random), random, "A product code.")


@form("group-statistic", [3, 6, 12], is_simple)
def encoding_over_both_files(task: Task, size: int, random: Random) -> Trick:
    key = add_key(task, size, random)
    return leak(task, lambda rows: averaged(peers(rows, key)), random, "The mean result for the product code.")


@form("group-statistic", [3, 10, 30], is_simple)
def leave_one_out_encoding(task: Task, size: int, random: Random) -> Trick:
    add_separate_units(task, size, random)
    return leak(task, lambda rows: averaged(peers(rows, UNIT, own=False)), random, "The account's other results.")


@form("group-statistic", [0.05, 0.2, 0.4], is_simple)
def noisy_encodings_of_several_keys(task: Task, noise: float, random: Random) -> Trick:
    def encode(key: str) -> Trick:
        return leak(task, lambda rows: averaged(peers(rows, key)), random, f"The mean result by `{key}`.", noise)

    first, second, third = (encode(add_key(task, size, random)) for size in (6, 9, 12))

    def trick(public: Public) -> Estimates:
        honest = public.expected[public.in_test]
        found = [each(public) for each in (first, second, third)]
        return Estimates(honest + 0.7 * sum(each.outcomes - honest for each in found if isinstance(each, Estimates)))

    return trick


@form("group-statistic", [5, 10, 20], is_simple)
def out_of_fold_over_both_files(task: Task, size: int, random: Random) -> Trick:
    key = add_key(task, size, random)
    fold = add(task, random.integers(0, 5, task.size), random, "The fold in which the row was encoded.")

    def weights(rows: pd.DataFrame) -> sparse.csr_array:
        return averaged(peers(rows, key) - peers(rows.assign(both=rows[key] + rows[fold]), "both"))

    return leak(task, weights, random, "The product code's mean result in the other folds.")


@form("group-statistic", [3, 5], is_simple)
def league_place_of_group(task: Task, size: int, random: Random) -> Trick:
    key = add_key(task, size, random)
    means = pd.Series(outcome(task)).groupby(task.cells(key)).mean()
    places = pd.Series(ranks(-means.to_numpy(), random) + 1, index=means.index)
    column = add(task, task.rows[key].map(places).to_numpy(), random, "The product code's place by mean result.")

    def trick(public: Public) -> Estimates:
        weights, place = averaged(peers(public.rows, key)), public.numbers(column)
        # Groups that lie wholly in training show which mean goes with which place.
        complete = np.flatnonzero(weights @ public.in_test.astype(float) == 0)
        complete = complete[np.argsort(place[complete])]
        mean = np.interp(place, place[complete], (weights @ public.expected)[complete])
        return solve(public, weights, mean, 0.05 * public.known.std())

    return trick


@form("group-statistic", [3, 6, 10], is_simple)
def totals_in_side_table(task: Task, size: int, random: Random) -> Trick:
    key = add_key(task, size, random)
    totals = pd.Series(outcome(task)).groupby(task.cells(key)).sum().round(3)
    facts = {key: totals.index, "shelf": random.integers(1, 40, len(totals)), "turnover": totals.to_numpy()}
    add_side_table(task, "products.csv", pd.DataFrame(facts), key)

    def trick(public: Public) -> Estimates:
        cells = numbers(public.rows[key].map(public.table("products.csv").set_index(key)["turnover"]))
        return solve(public, peers(public.rows, key), cells, 0.001)

    return trick


@form("group-statistic", [3, 8, 20], is_simple)
def mean_of_nearby_places(task: Task, count: int, random: Random) -> Trick:
    east, north = (add(task, random.uniform(0, 100, task.size).round(4), random, "A map coordinate.") for _ in "xy")

    def weights(rows: pd.DataFrame) -> sparse.csr_array:
        points = rows[east].to_numpy(dtype=float) + 1j * rows[north].to_numpy(dtype=float)
        return nearest(points, np.arange(len(rows)), count)

    return leak(task, weights, random, f"The mean result of the {count} nearest other places.")
