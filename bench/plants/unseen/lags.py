"""A row carries the outcome of one other row of its series."""

import numpy as np
import pandas as pd

from ..changes import dates, tokens
from ..forms import Random, form
from ..public import Estimates, Features, Public, Trick, day_numbers, numbers
from ..task import Array, Task
from ..traits import is_classification, is_regression, is_shuffled
from . import tools as t


@form("lag", [8], is_regression)
def converted_units(task: Task, count: int, random: Random) -> Trick:
    """The last reading comes from an older system, in other units."""
    unit = t.series(task, random, "station", count)
    meaning = "The previous period's <y>, on the legacy system's scale."
    t.add(task, random, "legacy_reading", t.tidy(task, 1.8 * t.before(task, unit) + 32, 1), meaning)
    return t.peek(unit, "legacy_reading")


@form("lag", [0.6], t.ungrouped)
def horizon_too_short(task: Task, share: float, random: Random) -> Trick:
    """A seasonal lag was meant to clear the test period, but is shorter than it."""
    unit = t.series(task, random, "store", 20)
    back = int(share * len(task.test_rows) / 20)
    return t.filtered(task, random, unit, "last_season", f"<y> {back} periods earlier.", lambda ago: ago == back)


@form("lag", [15])
def momentum(task: Task, count: int, random: Random) -> Trick:
    """The change between the two previous periods."""
    unit = t.series(task, random, "fund", count)
    meaning = "The change in <y> between the two previous periods."
    return t.filtered(task, random, unit, "momentum", meaning, lambda ago: 1.0 * (ago == 1) - (ago == 2))


@form("lag", [10], is_regression)
def last_plan_miss(task: Task, count: int, random: Random) -> Trick:
    """The last period's error against a plan that is itself a column."""
    unit, values = t.series(task, random, "plant", count), task.values
    plan = t.tidy(task, values.mean() + random.normal(0, 1.5 * values.std(), task.size))
    miss = t.shifted(task.rows, unit, t.outcome(task) - plan, 1)
    t.add(task, random, "plan", plan, "The figure that was budgeted for the period.")
    t.add(task, random, "last_variance", miss, "Actual minus budget in the previous period.")
    return lambda public: t.estimates(
        public, public.numbers("plan") + t.shifted(public.rows, unit, public.numbers("last_variance"), -1)
    )


@form("lag", [2], t.ungrouped)
def upstream_gauge(task: Task, travel: int, random: Random) -> Trick:
    """Each gauge carries the earlier outcome of the next gauge up the river."""
    unit = t.series(task, random, "gauge", 9)

    def weights(rows: t.Rows) -> Array:
        member = t.units(rows, unit)
        return np.asarray((member[:, None] - member == 1) & (t.ago(rows, "") == travel))

    return t.mixed(task, random, "upstream", f"<y> at the gauge one number lower, {travel} periods earlier.", weights)


@form("lag", [6])
def handover_note(task: Task, count: int, random: Random) -> Trick:
    """A shift's note quotes the result of the shift before."""
    unit = t.series(task, random, "line", count)
    openings = random.choice(["Took over on time", "Late start", "Checklist done", "Short of staff"], task.size)
    last = t.tidy(task, t.before(task, unit), 2)
    notes = [a if np.isnan(b) else f"{a}, last shift logged {b:g}" for a, b in zip(openings, last, strict=True)]
    t.add(task, random, "handover", notes, "The note written at the start of the period.")
    return lambda public: t.estimates(
        public, t.shifted(public.rows, unit, numbers(public.rows["handover"].str.split().str[-1]), -1)
    )


@form("lag", [0.7])
def titrated_dose(task: Task, noise: float, random: Random) -> Trick:
    """A dose is set, with some discretion, from the result of the last visit."""
    unit = t.series(task, random, "patient", 90)
    dose = 5 * np.round(8 + 2 * np.nan_to_num(t.shifted(task.rows, unit, t.noisy(task, random, noise), 1)))
    t.add(task, random, "dose_mg", dose.clip(5), "The dose prescribed for this period, after the last review.")
    return t.peek(unit, "dose_mg")


@form("lag", [0.4])
def audited_periods(task: Task, share: float, random: Random) -> Trick:
    """The last outcome is filled in only where an audit took place."""
    unit = t.series(task, random, "branch", 30)
    shown = np.where(random.random(task.size) < share, t.before(task, unit), np.nan)
    t.add(task, random, "audited_prior", shown, "The previous period's <y>, where it was audited.")
    return lambda public: t.estimates(public, t.shifted(public.rows, unit, public.numbers("audited_prior"), -1))


@form("lag", [12])
def morning_bulletin(task: Task, count: int, random: Random) -> Trick:
    """The lag sits in a side table of bulletins, one for each row."""
    unit, keys = t.series(task, random, "ward", count), tokens(task.size, random)
    t.add(task, random, "bulletin", keys, "The bulletin issued at the start of the period.")
    order = np.argsort(keys)
    table = {"bulletin": keys[order], "staff": random.integers(4, 30, task.size), "prior": t.before(task, unit)[order]}
    t.side(task, "bulletins.csv", table, "It gives the staff on duty, and the previous period's <y> as `prior`.")

    def trick(public: Public) -> Estimates:
        table = public.table("bulletins.csv")
        prior = t.look_up(table["bulletin"], numbers(table["prior"]), public.rows["bulletin"])
        return t.estimates(public, t.shifted(public.rows, unit, prior, -1))

    return trick


@form("lag", [25], is_regression)
def lagged_rate(task: Task, count: int, random: Random) -> Trick:
    """The last outcome is divided by that period's exposure."""
    unit, exposure = t.series(task, random, "district", count), np.round(random.lognormal(3, 1, task.size) + 1, 1)
    t.add(task, random, "exposure", exposure, "Person-years observed in the period.")
    return t.mixed(
        task,
        random,
        "prior_rate",
        "The previous period's <y> for each 100 units of its exposure.",
        lambda rows: (t.ago(rows, unit) == 1) * 100 / numbers(rows["exposure"]),
    )


@form("lag", [40], is_classification)
def campaign_segment(task: Task, count: int, random: Random) -> Trick:
    """A marketing segment is chosen by what happened last time."""
    unit = t.series(task, random, "account", count)
    won, lost = random.choice(["renew", "upsell", "survey"], task.size), random.choice(["winback", "survey"], task.size)
    t.add(task, random, "script", np.where(t.before(task, unit) == 1, lost, won), "The script chosen for this contact.")
    return t.peek(unit, "script")


@form("lag", [6], is_shuffled)
def recall_interval(task: Task, visits: int, random: Random) -> Trick:
    """A bad result brings the next appointment forward, so the next row's date tells it."""
    patient = t.batches(task, random, visits, apart=True)
    wait = 90 - 20 * t.bands(task, random, 4) + random.integers(-9, 10, task.size)
    day = t.per(patient, random.integers(0, 700, task.size), "first") + t.per(patient, wait, "cumsum") - wait
    t.split_by(task, "group", t.add(task, random, "patient", patient, "The patient."))
    t.add(task, random, "seen_on", dates(day), "The day of the appointment.")

    def trick(public: Public) -> Features:
        day = pd.Series(day_numbers(public.rows["seen_on"])).sort_values()
        return Features([day.groupby(public.rows["patient"]).diff(-1).sort_index().to_numpy()])

    return trick


@form("lag", [1], is_regression)
def tick_direction(task: Task, count: int, random: Random) -> Trick:
    """Only whether the last move was up or down is given."""
    unit = t.series(task, random, "ticker", count)
    move = np.sign(t.before(task, unit) - t.before(task, unit, 2))
    t.add(task, random, "last_tick", move, "Whether <y> rose (1) or fell (-1) in the previous period.")
    return t.peek(unit, "last_tick", 2)


@form("lag", [3])
def shift_of_wrong_sign(task: Task, ahead: int, random: Random) -> Trick:
    """A lag was shifted the wrong way, and holds a later outcome."""
    unit = t.series(task, random, "meter", 5)
    return t.filtered(task, random, unit, "offset_value", f"<y> shifted by {ahead} periods.", lambda ago: ago == -ahead)
