"""A state that outcomes update keeps running through the test rows."""

import numpy as np
import pandas as pd

from ..changes import shuffle_rows, standard
from ..forms import Random
from ..public import Features, Public, Trick
from ..spanning.structure import DATE, along, chains, is_event, outcome, shifted, timeline
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled
from .plumbing import codes, first_number, read_ahead, record, rounded, sequence, varied


def total_before(rows: pd.DataFrame, values: Array) -> Array:
    return np.asarray(along(rows, values, lambda series: series.cumsum()) - values)


@varied("running", [1.0, 4.0], is_regression)
def opening_balance(task: Task, top_up: float, random: Random) -> Trick:
    """A balance falls by each outcome and rises by a published deposit."""
    sequence(task, random)
    deposits = rounded(task.values.mean() + top_up * task.values.std() * random.exponential(size=task.size))
    deposit = record(task, deposits, random, "paid_in", "Paid in during the period.")
    balances = np.round(total_before(task.rows, deposits - task.values), 2)
    balance = record(task, balances, random, "opening_balance", "The balance when the period began.")

    def trick(public: Public) -> Features:
        opening = public.numbers(balance)
        return Features([opening + public.numbers(deposit) - shifted(public.rows, opening, -1)])

    return trick


@varied("running", [3, 99])
def current_streak(task: Task, cap: int, random: Random) -> Trick:
    """How many events in a row came just before, up to a cap."""
    sequence(task, random)
    runs = along(task.rows, is_event(task), lambda series: series.groupby((series == 0).cumsum()).cumsum().shift())
    return read_ahead(record(task, np.nan_to_num(runs).clip(0, cap), random, "streak", "The current run."))


@varied("running", [5, 20], is_shuffled)
def date_of_last_incident(task: Task, units: int, random: Random) -> Trick:
    """The next row names this row's date exactly when this row was no event."""
    timeline(task, random, units)
    days, latest = task.rows[DATE].where(~is_event(task)), np.full(task.size, "", dtype=object)
    for chain in chains(task.rows):
        latest[chain] = days.iloc[chain].ffill().shift().fillna("")
    column = record(task, latest, random, "last_incident", "The day of the account's latest bad result.")

    def trick(public: Public) -> Features:
        cells = codes(public.rows[column])
        return Features([np.sign(shifted(public.rows, cells, -1) - cells)])

    return trick


@varied("running", [2, 20])
def career_average(task: Task, prior: int, random: Random) -> Trick:
    """An expanding mean, shrunk towards the training mean."""
    sequence(task, random)
    values, counts = outcome(task), total_before(task.rows, np.ones(task.size))
    means = (total_before(task.rows, values) + prior * values[task.train_rows].mean()) / (counts + prior)
    column = record(task, rounded(means), random, "career_avg", "The account's average so far.")

    def trick(public: Public) -> Features:
        totals = public.numbers(column) * (total_before(public.rows, np.ones(len(public.rows))) + prior)
        return Features([shifted(public.rows, totals, -1) - totals])

    return trick


@varied("running", [16, 40])
def rating_before_the_match(task: Task, pace: int, random: Random) -> Trick:
    """An Elo rating against unpublished opponents rises after each event."""
    sequence(task, random)
    wins, ratings = is_event(task), np.zeros(task.size)
    for chain in chains(task.rows):
        rating = random.normal(1500, 120)
        for row in chain:
            ratings[row] = round(rating)
            rating += pace * (wins[row] - 1 / (1 + 10 ** ((random.normal(1500, 120) - rating) / 400)))
    return read_ahead(record(task, ratings, random, "elo", "The rating going in."))


@varied("running", [1000, 100_000], is_regression)
def meter_that_rolls_over(task: Task, dial: int, random: Random) -> Trick:
    """A meter counts the outcome in units of its own, and wraps round."""
    sequence(task, random)
    used = np.round((task.values - task.values.min()) / np.ptp(task.values) * 800)
    meters = (total_before(task.rows, used) + random.integers(dial)) % dial
    column = record(task, meters, random, "meter_start", "The meter when the period began.")
    return lambda public: Features([(shifted(public.rows, public.numbers(column), -1) - public.numbers(column)) % dial])


@varied("running", [4, 12])
def quota_left(task: Task, periods: int, random: Random) -> Trick:
    """What is left of a quota that is renewed every few periods, as a percentage."""
    sequence(task, random)
    values = outcome(task)
    spent = along(task.rows, values, lambda series: series.groupby(series.index // periods).cumsum()) - values
    left = [f"{share:.1%}" for share in 1 - spent / (1.5 * periods * values.mean())]
    return read_ahead(record(task, left, random, "quota_left", "The share of the quota unspent."), parse=first_number)


@varied("running", ["CN-", ""], is_classification)
def next_free_case_number(task: Task, prefix: str, random: Random) -> Trick:
    """One counter for the whole table moves on whenever a row is outside the commonest class."""
    shuffle_rows(task, random)
    opened = ~is_event(task)
    cells = [f"{prefix}{number}" for number in 40_000 + np.cumsum(opened) - opened]
    column = record(task, cells, random, "case_counter", "The first unused case number when the row was entered.")
    return read_ahead(column, parse=codes)


@varied("running", [0.3, 0.8])
def drifting_wear(task: Task, noise: float, random: Random) -> Trick:
    """A gauge builds up outcomes and disturbances alike, and slowly relaxes."""
    sequence(task, random)
    load = standard(outcome(task)) + random.normal(0, noise, task.size)
    wear = along(task.rows, load, lambda series: series.ewm(alpha=0.03, adjust=False).mean().shift())
    return read_ahead(record(task, rounded(50 + 20 * wear), random, "wear_index", "The gauge before this period."))
