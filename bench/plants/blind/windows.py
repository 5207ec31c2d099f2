"""A statistic over a moving window takes in the outcomes of test rows."""

import numpy as np
import pandas as pd

from ..changes import add_side_table
from ..forms import Random
from ..public import Estimates, Features, Public, Trick, numbers
from ..spanning.structure import DATE, along, is_event, outcome, shifted, timeline
from ..spanning.tricks import averaged, lagged, leak, solve, weighted, window
from ..task import Task
from ..traits import is_classification, is_regression, is_shuffled
from .plumbing import first_number, looked_up, record, rounded, sequence, varied


def read_around(column: str, reach: int) -> Trick:
    """The unit's next few cells, the steps between them, and their extremes."""

    def trick(public: Public) -> Features:
        cells = np.array([shifted(public.rows, public.numbers(column), -step) for step in range(reach + 1)])
        return Features([*cells[1:], *np.diff(cells, axis=0), np.fmin.reduce(cells[1:]), np.fmax.reduce(cells[1:])])

    return trick


@varied("window", [0.1, 0.4])
def smoothed_level(task: Task, rate: float, random: Random) -> Trick:
    """An exponential average of earlier outcomes, which one step undoes."""
    sequence(task, random)
    level = along(task.rows, outcome(task), lambda series: series.ewm(alpha=rate, adjust=False).mean().shift())
    column = record(task, rounded(level), random, "ewm_level", "The smoothed level before this period.")

    def trick(public: Public) -> Features:
        cells = public.numbers(column)
        return Features([shifted(public.rows, cells, -1) - (1 - rate) * cells])

    return trick


@varied("window", [1, 3])
def interpolated_baseline(task: Task, reach: int, random: Random) -> Trick:
    """A centred window that leaves out the row itself, with weights that fall with distance."""
    sequence(task, random)
    return leak(
        task,
        lambda rows: averaged(lagged(rows, {lag: 1 / abs(lag) for lag in range(-reach, reach + 1) if lag})),
        random,
        "A baseline interpolated from nearby periods.",
        gaps=0.1,
    )


@varied("window", [0.0, 0.5, 1.0], is_regression)
def recent_extreme(task: Task, quantile: float, random: Random) -> Trick:
    """The least, middle or greatest of the three previous outcomes."""
    sequence(task, random)
    cells = along(task.rows, task.values, lambda series: series.shift().rolling(3, min_periods=1).quantile(quantile))
    return read_around(record(task, cells, random, "roll3_q", f"The {quantile} quantile of three periods."), 3)


@varied("window", [3, 6])
def rolled_over_newest_first(task: Task, width: int, random: Random) -> Trick:
    """A trailing mean taken on a table that was sorted newest first, so that it looks ahead."""
    sequence(task, random)
    return leak(task, lambda rows: window(rows, range(-width, 0)), random, f"Mean of {width} periods.", 0.05)


@varied("window", [4, 8])
def fitted_trend(task: Task, width: int, random: Random) -> Trick:
    """The slope of a line through the previous outcomes."""
    sequence(task, random)
    return leak(
        task,
        lambda rows: lagged(rows, {lag: (width + 1) / 2 - lag for lag in range(1, width + 1)}),
        random,
        "The recent trend.",
    )


@varied("window", [6, 12])
def fast_less_slow(task: Task, slow: int, random: Random) -> Trick:
    """A crossover signal: the difference between a short and a long trailing mean."""
    sequence(task, random)
    return leak(task, lambda rows: window(rows, [1, 2]) - window(rows, range(1, slow + 1)), random, "Crossover.", 0.1)


@varied("window", [5, 10], is_classification)
def hits_out_of_last(task: Task, width: int, random: Random) -> Trick:
    """A count of recent events, written as "3 of 5"."""
    sequence(task, random)
    hits = np.nan_to_num(weighted(lagged(task.rows, dict.fromkeys(range(1, width + 1), 1.0)), is_event(task) * 1.0))
    column = record(task, [f"{hit:.0f} of {width}" for hit in hits], random, "recent_hits", "Good periods of late.")

    def trick(public: Public) -> Features:
        counts = first_number(public.rows[column])
        steps = shifted(public.rows, counts, -1) - counts
        return Features([steps, shifted(public.rows, steps, -width), shifted(public.rows, steps, width)])

    return trick


@varied("window", [7, 28], is_shuffled)
def dashboard_average(task: Task, width: int, random: Random) -> Trick:
    """A daily side table has a moving average that runs on through the test period."""
    timeline(task, random, 1, 0.3)
    means = rounded(weighted(window(task.rows, range(1, width + 1)), outcome(task)))
    table = pd.DataFrame({DATE: task.cells(DATE), f"kpi_{width}d": means}).sort_values(DATE)
    add_side_table(task, "dashboard.csv", table, DATE)

    def trick(public: Public) -> Estimates:
        daily = public.table("dashboard.csv")
        cells = looked_up(public.rows[DATE], daily[DATE], numbers(daily[f"kpi_{width}d"]))
        return solve(public, window(public.rows, range(1, width + 1)), cells, float(np.nanstd(cells)) / 500)

    return trick


@varied("window", [9, 30])
def total_without_a_shift(task: Task, width: int, random: Random) -> Trick:
    """A long rolling sum takes in the row itself, which shows only against the row before."""
    sequence(task, random)
    return leak(task, lambda rows: lagged(rows, dict.fromkeys(range(width), 1.0)), random, f"Sum of {width} periods.")
