"""A cell keeps a state, such as a total or a counter, that each outcome moves."""

import numpy as np

from ..changes import standard
from ..forms import Random, form
from ..public import Features, Public, Trick
from ..task import Task
from ..traits import is_regression, is_simple
from .structure import add, along, any_sequence, chains, is_event, outcome, sessions, shifted
from .tricks import next_cell


@form("running", [0.0, 0.4, 0.8], is_simple)
def running_total(task: Task, noise: float, random: Random) -> Trick:
    any_sequence(task, random)
    values = outcome(task)
    total = along(task.rows, values, lambda series: series.cumsum() - series)
    return next_cell(
        add(task, (total + random.normal(0, noise * values.std(), task.size)).round(2), random, "A meter.")
    )


@form("running", [4, 2], is_simple)
def mean_so_far(task: Task, digits: int, random: Random) -> Trick:
    any_sequence(task, random)
    mean = along(task.rows, outcome(task), lambda series: series.expanding().mean().shift())
    column = add(task, mean.round(digits), random, "The mean of all earlier results.")

    def trick(public: Public) -> Features:
        earlier = along(public.rows, np.ones(len(public.rows)), lambda series: series.cumsum() - 1)
        total = np.nan_to_num(public.numbers(column)) * earlier
        return Features([shifted(public.rows, total, -1) - total])

    return trick


@form("running", [0.05, 0.25, 0.5], is_simple)
def stock_level(task: Task, restocked: float, random: Random) -> Trick:
    any_sequence(task, random)
    used = outcome(task) - outcome(task).min()
    delivered = (random.random(task.size) < restocked) * random.uniform(0.5, 1.5, task.size) * used.mean() / restocked
    stock = along(task.rows, delivered - used, lambda series: series.cumsum() - series)
    return next_cell(add(task, (stock - stock.min()).round(2), random, "The stock at opening."))


@form("running", [1, 4], is_simple)
def balance_with_known_deposits(task: Task, size: int, random: Random) -> Trick:
    any_sequence(task, random)
    values = outcome(task)
    deposits = (values.mean() + size * values.std() * random.uniform(-2, 2, task.size)).round(2)
    paid = add(task, deposits, random, "The net transfer booked with the record.")
    balance = along(task.rows, deposits - values, lambda series: 5000 + series.cumsum() - series)
    column = add(task, balance.round(2), random, "The opening balance.")

    def trick(public: Public) -> Features:
        opening = public.numbers(column)
        return Features([opening + public.numbers(paid) - shifted(public.rows, opening, -1)])

    return trick


@form("running", [0.0, 0.3, 0.6], is_simple)
def since_last_event(task: Task, gaps: float, random: Random) -> Trick:
    any_sequence(task, random)
    since = along(task.rows, is_event(task), lambda series: series.groupby(series.shift().cumsum()).cumcount() + 1.0)
    since[random.random(task.size) < gaps] = np.nan
    return next_cell(add(task, since, random, "Records since the last high result."))


@form("running", [3, 99], is_simple)
def streak(task: Task, cap: int, random: Random) -> Trick:
    any_sequence(task, random)
    run = along(task.rows, is_event(task), lambda series: series.groupby((series == 0).cumsum()).cumsum().shift())
    return next_cell(add(task, np.minimum(run, cap), random, "The current run of high results."))


@form("running", [32, 6], is_simple)
def rating_before_the_game(task: Task, step: int, random: Random) -> Trick:
    any_sequence(task, random)
    won, ratings = is_event(task), np.zeros(task.size)
    for chain in chains(task.rows):
        rating = random.normal(1500, 100)
        for row in chain:
            ratings[row] = rating
            rating += step * (won[row] - 1 / (1 + 10 ** ((random.normal(1500, 150) - rating) / 400)))
    return next_cell(add(task, ratings.round(), random, "The account's rating beforehand."))


@form("running", [8, 25], is_simple)
def total_still_to_come(task: Task, length: int, random: Random) -> Trick:
    sessions(task, random, length)
    left = along(task.rows, outcome(task), lambda series: series.sum() - series.cumsum())
    column = add(task, left.round(3), random, "What remains of the account's final total.")
    return lambda public: Features([shifted(public.rows, public.numbers(column), 1) - public.numbers(column)])


@form("running", [3, 6], is_regression)
def best_so_far(task: Task, length: int, random: Random) -> Trick:
    sessions(task, random, length)
    best = along(task.rows, outcome(task), lambda series: series.cummax().shift())
    return next_cell(add(task, best, random, "The account's best earlier result."))


@form("running", [0.005, 0.03], is_simple)
def compounded_index(task: Task, rate: float, random: Random) -> Trick:
    any_sequence(task, random)
    growth = along(task.rows, rate * standard(outcome(task)), lambda series: series.cumsum() - series)
    return next_cell(add(task, (100 * np.exp(growth)).round(2), random, "An index that starts at 100."))
