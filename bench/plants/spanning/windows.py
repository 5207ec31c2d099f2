"""A cell sums up a window of outcomes that reaches into the test set."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..forms import Random, form
from ..public import Features, Public, Trick
from ..task import Task
from ..traits import is_regression, is_shuffled, is_simple
from .structure import DATE, add, along, any_sequence, chains, members, outcome, shifted, timeline
from .tricks import averaged, lagged, leak, matrix, window


@form("window", [3, 7, 28], is_simple)
def trailing_mean(task: Task, width: int, random: Random) -> Trick:
    any_sequence(task, random, 30)
    return leak(task, lambda rows: window(rows, range(1, width + 1)), random, f"The mean of the last {width} results.")


@form("window", [5, 14], is_simple)
def unshifted_mean(task: Task, width: int, random: Random) -> Trick:
    any_sequence(task, random, 30)
    return leak(task, lambda rows: window(rows, range(width)), random, f"A moving mean over {width} records.")


@form("window", [1, 3, 6], is_simple)
def mean_of_both_neighbours(task: Task, reach: int, random: Random) -> Trick:
    any_sequence(task, random)
    return leak(
        task,
        lambda rows: window(rows, (lag for lag in range(-reach, reach + 1) if lag)),
        random,
        "The level interpolated from the records on either side.",
    )


@form("window", [0.5, 0.2, 0.08], is_simple)
def exponential_mean(task: Task, rate: float, random: Random) -> Trick:
    any_sequence(task, random)
    return leak(
        task,
        lambda rows: averaged(lagged(rows, {lag: (1 - rate) ** lag for lag in range(1, 60)})),
        random,
        "A smoothed level of earlier results.",
    )


@form("window", [0.15, 0.3, 0.5], is_simple)
def patchy_delayed_mean(task: Task, damage: float, random: Random) -> Trick:
    any_sequence(task, random, 30)
    meaning = "An estimate of the recent level, which arrives three records late."
    return leak(task, lambda rows: window(rows, range(3, 7)), random, meaning, noise=damage, gaps=damage / 2)


@form("window", ["max", "min", "median"], is_regression)
def trailing_order_statistic(task: Task, statistic: str, random: Random) -> Trick:
    any_sequence(task, random)
    cells = along(task.rows, outcome(task), lambda series: getattr(series.shift().rolling(3, 1), statistic)())
    column = add(task, cells, random, f"The {statistic} of the last three results.")

    def trick(public: Public) -> Features:
        later = [shifted(public.rows, public.numbers(column), -steps) for steps in (1, 2, 3)]
        return Features([*later, later[0] - public.numbers(column), np.fmin.reduce(later), np.fmax.reduce(later)])

    return trick


@form("window", [4, 7], is_simple)
def same_slot_of_earlier_cycles(task: Task, cycle: int, random: Random) -> Trick:
    timeline(task, random, int(random.choice([1, 5])))
    meaning = "The mean result at this point of the last three cycles."
    return leak(task, lambda rows: window(rows, range(cycle, 4 * cycle, cycle)), random, meaning)


@form("window", [2, 3, 4], is_simple, is_shuffled)
def yesterday_over_all_units(task: Task, units: int, random: Random) -> Trick:
    timeline(task, random, units)

    def weights(rows: pd.DataFrame) -> sparse.csr_array:
        days = members(rows[DATE].to_numpy())
        return matrix(len(rows), ((days[at], source, 1) for at in range(1, len(days)) for source in days[at - 1]))

    return leak(task, weights, random, "The previous day's total over all accounts.")


@form("window", [4, 12], is_simple)
def period_to_date(task: Task, length: int, random: Random) -> Trick:
    any_sequence(task, random, 24)

    def weights(rows: pd.DataFrame) -> sparse.csr_array:
        periods = [chain[start : start + length] for chain in chains(rows) for start in range(0, len(chain), length)]
        return matrix(len(rows), ((period[at + 1 :], row, 1) for period in periods for at, row in enumerate(period)))

    return leak(task, weights, random, "The total so far in the billing period.")
