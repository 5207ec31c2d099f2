"""A state that each outcome moves runs on through the test rows."""

import numpy as np

from ..changes import standard
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick
from ..task import Array, Task
from ..traits import is_classification, is_regression
from . import tools as t


@form("running", [12], is_regression)
def opening_stock(task: Task, count: int, random: Random) -> Trick:
    """Stock rises by a listed delivery and falls by the outcome."""
    unit = t.series(task, random, "warehouse", count)
    used = task.values
    delivered = t.tidy(task, used.mean() * random.gamma(2, 0.5, task.size))
    stock = t.walk(task, unit, 60 * used.mean(), lambda state, row: state + delivered[row] - used[row])
    t.add(task, random, "delivered", delivered, "The amount delivered in the period.")
    t.add(task, random, "opening_stock", t.tidy(task, stock), "The amount in stock when the period opens.")

    def trick(public: Public) -> Estimates:
        stock = public.numbers("opening_stock")
        return t.estimates(public, stock + public.numbers("delivered") - t.shifted(public.rows, unit, stock, -1))

    return trick


@form("running", [24], is_classification)
def elo_rating(task: Task, pace: int, random: Random) -> Trick:
    """A rating before each game, which the result then moves."""
    unit = t.series(task, random, "player", 60)
    won, rival = t.outcome(task), random.normal(1500, 120, task.size).round()
    elo = t.walk(
        task, unit, 1500, lambda elo, row: elo + pace * (won[row] - 1 / (1 + 10 ** ((rival[row] - elo) / 400)))
    )
    t.add(task, random, "rating", elo.round(), "The Elo rating before the period.")
    t.add(task, random, "rival_rating", rival, "The opponent's rating.")
    return t.peek(unit, "rating")


@form("running", [35], is_classification)
def periods_since_incident(task: Task, count: int, random: Random) -> Trick:
    """A counter that an event resets."""
    unit = t.series(task, random, "machine", count)
    event = t.outcome(task)
    since = t.walk(task, unit, 0, lambda state, row: 0 if event[row] else state + 1)
    t.add(task, random, "quiet_periods", since, "Periods since <y> was last 1.")
    return t.peek(unit, "quiet_periods")


@form("running", [10], t.ungrouped)
def cycle_to_date(task: Task, length: int, random: Random) -> Trick:
    """A total that starts again with each billing cycle."""
    unit = t.series(task, random, "customer", 18)

    def weights(rows: t.Rows) -> Array:
        ago = t.ago(rows, unit)
        return np.asarray((ago > 0) & (ago <= (t.steps(rows) % length)[:, None]))

    return t.mixed(task, random, "cycle_to_date", f"The sum of <y> so far in this {length}-period cycle.", weights)


@form("running", [7], is_regression)
def dial_rollover(task: Task, count: int, random: Random) -> Trick:
    """A meter's dial, which wraps round."""
    unit = t.series(task, random, "meter", count)
    used, dial = task.values, float(10 ** np.ceil(np.log10(task.values.max() * 1.01)))
    reading = t.walk(task, unit, dial / 3, lambda state, row: (state + used[row]) % dial)
    t.add(task, random, "dial", t.tidy(task, reading), f"The dial when the period opens. It wraps at {dial:g}.")
    return lambda public: t.estimates(
        public, (t.shifted(public.rows, unit, public.numbers("dial"), -1) - public.numbers("dial")) % dial
    )


@form("running", [80], is_classification)
def bonus_malus(task: Task, count: int, random: Random) -> Trick:
    """An insurer's lettered class falls with a claim and otherwise climbs."""
    unit = t.series(task, random, "policy", count)
    claim = t.outcome(task)
    rung = t.walk(task, unit, 6, lambda state, row: max(0, state - 2) if claim[row] else min(12, state + 1))
    t.add(task, random, "tariff", [chr(65 + int(each)) for each in rung], "The no-claims class, from A (worst) to M.")
    return t.peek(unit, "tariff")


@form("running", [0.25], is_regression)
def control_chart(task: Task, slack: float, random: Random) -> Trick:
    """A one-sided CUSUM, which rests at zero."""
    unit = t.series(task, random, "furnace", 2)
    excess = standard(task.values) - slack
    cusum = t.walk(task, unit, 0, lambda state, row: max(0, state + excess[row]))
    t.add(task, random, "cusum", cusum.round(2), "The control chart's upper CUSUM of <y> before this period.")
    return t.peek(unit, "cusum")


@form("running", [20], is_regression)
def compounding_index(task: Task, count: int, random: Random) -> Trick:
    """The outcome acts as a return, and an index compounds it."""
    unit = t.series(task, random, "fund", count)
    growth = 1 + 0.03 * standard(task.values)
    index = t.walk(task, unit, 100, lambda state, row: state * growth[row])
    t.add(task, random, "opening_index", index.round(2), "The performance index at the open, from a start of 100.")
    return t.peek(unit, "opening_index")


@form("running", [45])
def left_to_go(task: Task, count: int, random: Random) -> Trick:
    """What remains of a total that was only known at the end."""
    unit = t.series(task, random, "project", count)
    return t.filtered(task, random, unit, "remaining", "The sum of <y> left after this period.", lambda ago: ago < 0)


@form("running", [10])
def shrunk_career_mean(task: Task, prior: int, random: Random) -> Trick:
    """An expanding mean with pseudo-counts, as in ordered target encoding."""
    unit = t.series(task, random, "jockey", 70)

    def kernel(ago: Array) -> Array:
        return np.asarray((ago > 0) / ((ago > 0).sum(axis=1, keepdims=True) + prior))

    return t.filtered(task, random, unit, "career", f"Earlier <y>, summed, over its count plus {prior}.", kernel)


@form("running", [0.15], is_classification)
def knowledge_tracing(task: Task, slip: float, random: Random) -> Trick:
    """A tutor's Bayesian estimate of mastery before each question."""
    unit = t.series(task, random, "learner", 75)
    right = t.outcome(task)

    def update(belief: float, row: int) -> float:
        able, unable = (belief * (1 - slip), (1 - belief) * 0.3) if right[row] else (belief * slip, (1 - belief) * 0.7)
        return 0.1 + 0.8 * able / (able + unable)

    t.add(task, random, "mastery", t.walk(task, unit, 0.4, update).round(2), "The estimated mastery before the period.")
    return t.peek(unit, "mastery")


@form("running", [11], t.ungrouped)
def shared_ledger(task: Task, count: int, random: Random) -> Trick:
    """One total runs through all tills, in the order of a receipt number."""
    unit = t.series(task, random, "till", count)
    order = np.lexsort((random.random(task.size), t.steps(task.rows)))
    total = np.empty(task.size)
    total[order] = np.cumsum(t.outcome(task)[order]) - t.outcome(task)[order]
    t.add(task, random, "receipt", 40_000 + np.argsort(order), f"The receipt's number, shared by every {unit}.")
    t.add(task, random, "ledger", t.tidy(task, total), "The ledger's total before this receipt.")

    def trick(public: Public) -> Estimates:
        receipt, total = public.numbers("receipt"), public.numbers("ledger")
        return t.estimates(public, t.look_up(receipt, total, receipt + 1) - total)

    return trick


@form("running", [0.5], is_regression)
def reservoir(task: Task, noise: float, random: Random) -> Trick:
    """A store that the outcome fills, that drains, and that unrecorded rain disturbs."""
    unit = t.series(task, random, "basin", 5)
    inflow = t.noisy(task, random, noise) + 4
    level = t.walk(task, unit, 20, lambda state, row: 0.8 * state + inflow[row])
    t.add(task, random, "water_level", level.round(1), "The level gauged at the start of the period.")

    def trick(public: Public) -> Features:
        level = public.numbers("water_level")
        return Features([t.shifted(public.rows, unit, level, -1) - 0.8 * level])

    return trick


@form("running", [3])
def loyalty_statement(task: Task, every: int, random: Random) -> Trick:
    """A total that is only refreshed every few periods."""
    unit = t.series(task, random, "member", 28)
    meaning = f"The lifetime sum of <y> on the last statement, which comes every {every} periods."
    return t.mixed(task, random, "statement", meaning, lambda rows: t.ago(rows, unit) > t.steps(rows)[:, None] % every)
