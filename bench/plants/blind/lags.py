"""A later row's cell gives away this row's outcome."""

import json

import numpy as np
import pandas as pd

from ..changes import add_side_table, levels, standard
from ..forms import Random
from ..public import Features, Public, Trick, numbers
from ..spanning.structure import DATE, UNIT, add, is_event, outcome, shifted, timeline
from ..spanning.tricks import lagged, leak
from ..task import Task
from ..traits import is_regression, is_shuffled, measurements
from .plumbing import blurred, codes, first_number, looked_up, read_ahead, record, rounded, sequence, varied


@varied("lag", [2, 7])
def same_point_of_last_cycle(task: Task, cycle: int, random: Random) -> Trick:
    """A seasonal lag that is shorter than the test period, on a signed log scale."""
    sequence(task, random)
    earlier = np.arcsinh(shifted(task.rows, outcome(task), cycle))
    return read_ahead(record(task, rounded(earlier), random, "log_seasonal", f"Log level {cycle} periods ago."), cycle)


@varied("lag", [4, 6])
def previous_grade(task: Task, bands: int, random: Random) -> Trick:
    """The previous outcome as a letter."""
    sequence(task, random)
    earlier = shifted(task.rows, levels(task, bands), 1)
    letters = ["new" if np.isnan(level) else chr(65 + int(level)) for level in earlier]
    return read_ahead(record(task, letters, random, "last_grade", "The grade given last time."), parse=codes)


@varied("lag", [3, 5])
def form_guide(task: Task, length: int, random: Random) -> Trick:
    """The last few results as a string such as WWLWL, newest last."""
    sequence(task, random)
    results = np.array([shifted(task.rows, is_event(task), lag) for lag in range(length, 0, -1)]).T
    guides = ["".join(row) for row in np.select([results == 1, results == 0], ["W", "L"], "x")]
    column = record(task, guides, random, "recent_form", "The account's latest results.")
    return read_ahead(column, parse=lambda cells: codes(cells.str[-1]))


@varied("lag", [0.0, 0.25])
def momentum(task: Task, noise: float, random: Random) -> Trick:
    """Only the change between the two previous outcomes is published."""
    sequence(task, random)
    return leak(task, lambda rows: lagged(rows, {1: 1, 2: -1}), random, "The latest change.", noise)


@varied("lag", [1.0, 3.0], is_regression)
def last_miss_of_the_plan(task: Task, spread: float, random: Random) -> Trick:
    """Each row has a plan, and how far the previous row missed its own."""
    sequence(task, random)
    plans = rounded(task.values.mean() + random.normal(0, spread * task.values.std(), task.size))
    plan = record(task, plans, random, "plan", "The figure planned for this period.")
    misses = rounded(shifted(task.rows, task.values - plans, 1))
    miss = record(task, misses, random, "prior_variance", "Actual less planned, last period.")
    return lambda public: Features([public.numbers(plan) + shifted(public.rows, public.numbers(miss), -1)])


@varied("lag", ["sentence", "json"])
def handover_note(task: Task, style: str, random: Random) -> Trick:
    """The previous outcome is quoted inside a longer cell."""
    sequence(task, random)
    earlier, desks = rounded(shifted(task.rows, outcome(task), 1)), random.choice(["north", "east", "web"], task.size)
    notes = [
        f"Seen at the {desk} desk, last time closed at {value:g}"
        if style == "sentence"
        else json.dumps({"desk": desk, "prev": value})
        for desk, value in zip(desks, earlier, strict=True)
    ]
    cells = np.where(np.isnan(earlier), "", notes)
    return read_ahead(record(task, cells, random, "context", "Carried over from the last record."), parse=first_number)


@varied("lag", [0.3, 0.6])
def staffing_reacts(task: Task, noise: float, random: Random) -> Trick:
    """No lag is published, but three operational columns each react to the previous outcome."""
    sequence(task, random)
    earlier = np.nan_to_num(shifted(task.rows, standard(outcome(task)), 1))

    def react(name: str, slope: float) -> str:
        cells = np.round(60 + slope * (earlier + random.normal(0, 1.7 * noise, task.size)))
        return record(task, cells, random, name, "Set at the start of the period.")

    staff, stock, queue = react("staff_hours", 6), react("opening_stock", -5), react("backlog", 4)
    return lambda public: Features(
        [shifted(public.rows, public.numbers(staff) - public.numbers(stock) + public.numbers(queue), -1)]
    )


@varied("lag", [8, 25], is_shuffled)
def upstream_yesterday(task: Task, units: int, random: Random) -> Trick:
    """The lag is of another unit, which the row names."""
    timeline(task, random, units)
    ring = random.permutation(np.unique(task.cells(UNIT)))
    sources = task.rows[UNIT].map(dict(zip(ring, np.roll(ring, 1), strict=True)))
    source = add(task, sources.to_numpy(), random, "The account that supplies this one.", "supplier")
    days = task.rows[DATE]
    earlier = looked_up(sources + days, task.rows[UNIT] + days, shifted(task.rows, outcome(task), 1))
    column = record(task, rounded(earlier), random, "supplier_prev", "The supplier's result one period ago.")

    def trick(public: Public) -> Features:
        rows = public.rows
        own_lag = looked_up(rows[UNIT] + rows[DATE], rows[source] + rows[DATE], public.numbers(column))
        return Features([shifted(rows, own_lag, -1)])

    return trick


@varied("lag", [0.05, 0.3], measurements)
def lag_in_feature_store(task: Task, noise: float, random: Random) -> Trick:
    """A side table of engineered columns holds a lag of the target beside a harmless one."""
    sequence(task, random)
    harmless = shifted(task.rows, task.numbers(measurements(task)[0]), 1)
    earlier = blurred(shifted(task.rows, outcome(task), 1), noise, random)
    store = pd.DataFrame({task.id: task.cells(task.id), "f_01": harmless, "f_02": earlier})
    add_side_table(task, "feature_store.csv", store.iloc[random.permutation(task.size)], task.id)

    def trick(public: Public) -> Features:
        table = public.table("feature_store.csv")
        cells = looked_up(public.rows[public.id], table[public.id], numbers(table["f_02"]))
        return Features([shifted(public.rows, cells, -1)])

    return trick
