"""A row carries a summary of the outcomes near it."""

import numpy as np

from ..forms import Random, form
from ..public import Estimates, Public, Trick, numbers
from ..task import Array, Task
from ..traits import is_classification, is_regression
from . import tools as t


@form("window", [7], t.ungrouped)
def delayed_incidence(task: Task, length: int, random: Random) -> Trick:
    """A weekly total that is published three periods late."""
    unit = t.series(task, random, "county", 14)
    meaning = f"The sum of <y> over {length} periods, the last of them three periods ago."
    return t.filtered(task, random, unit, "incidence", meaning, lambda ago: (ago >= 3) & (ago < 3 + length))


@form("window", [0.75])
def adstock(task: Task, decay: float, random: Random) -> Trick:
    """Carry-over from earlier periods, which peaks after a delay and is measured with error."""
    unit = t.series(task, random, "market", 10)
    meaning = "Estimated carry-over of <y> from earlier periods."
    return t.filtered(task, random, unit, "carry_over", meaning, lambda ago: (ago > 0) * ago * decay ** abs(ago), 0.15)


@form("window", [12], t.ungrouped)
def moving_average_crossover(task: Task, slow: int, random: Random) -> Trick:
    """A fast moving average minus a slow one."""
    unit = t.series(task, random, "ticker", 4)

    def kernel(ago: Array) -> Array:
        return np.asarray(t.averaged((ago > 0) & (ago <= 4)) - t.averaged((ago > 0) & (ago <= slow)))

    return t.filtered(task, random, unit, "crossover", f"Earlier <y>: 4-period mean minus {slow}-period mean.", kernel)


@form("window", [5], is_classification)
def form_guide(task: Task, length: int, random: Random) -> Trick:
    """The last results as a string of letters."""
    unit = t.series(task, random, "team", 20)
    guide = ["".join("NY"[int(cell)] for cell in row if cell >= 0) for row in t.recent(task, unit, length).to_numpy()]
    t.add(task, random, "form", guide, f"<y> in the last {length} periods as Y or N, the latest first.")
    return lambda public: t.estimates(
        public, t.shifted(public.rows, unit, (public.rows["form"].str[:1] == "Y").to_numpy(dtype=float), -1)
    )


@form("window", [4], is_regression)
def recent_peak(task: Task, length: int, random: Random) -> Trick:
    """The highest of the last outcomes, as in a demand charge."""
    unit = t.series(task, random, "feeder", 6)
    peak = t.recent(task, unit, length).max(axis=1)
    t.add(task, random, "recent_peak", peak, f"The highest <y> of the previous {length} periods.")
    return t.peek(unit, "recent_peak", length)


@form("window", [5], is_regression)
def robust_baseline(task: Task, length: int, random: Random) -> Trick:
    """A trailing median."""
    unit = t.series(task, random, "sensor", 1)
    median = t.recent(task, unit, length).median(axis=1)
    t.add(task, random, "baseline", median, f"The median <y> of the previous {length} periods.")
    return t.peek(unit, "baseline", length + 1)


@form("window", [6])
def fitted_slope(task: Task, length: int, random: Random) -> Trick:
    """The slope of a line through the last outcomes."""
    unit = t.series(task, random, "engine", 25)

    def kernel(ago: Array) -> Array:
        inside, middle = (ago > 0) & (ago <= length), (length + 1) / 2
        whole = inside.sum(axis=1, keepdims=True) == length
        return np.asarray(whole * inside * (middle - ago) * 12 / (length**3 - length))

    return t.filtered(task, random, unit, "slope", f"The trend of <y> over the previous {length} periods.", kernel)


@form("window", [2])
def gap_filler(task: Task, reach: int, random: Random) -> Trick:
    """A quality check interpolates each row from both sides."""
    unit = t.series(task, random, "buoy", 3)
    meaning = "The value of <y> that quality control expects, from adjacent periods."
    return t.filtered(task, random, unit, "qc_value", meaning, lambda ago: t.averaged((abs(ago) <= reach) * abs(ago)))


@form("window", [4], t.ungrouped)
def same_slot_profile(task: Task, weeks: int, random: Random) -> Trick:
    """The mean of the same slot in the last few cycles."""
    unit = t.series(task, random, "restaurant", 7)
    meaning = f"The mean of <y> at the same point of the previous {weeks} seven-period cycles."
    return t.filtered(
        task, random, unit, "profile", meaning, lambda ago: t.averaged(np.isin(ago, 7 * np.arange(1, weeks + 1)))
    )


@form("window", [6], t.untimed)
def spatial_smoother(task: Task, nearest: int, random: Random) -> Trick:
    """An inverse-distance mean of the nearest plots, taken before the split."""
    for axis in ("easting", "northing"):
        t.add(task, random, axis, np.round(random.uniform(0, 9000, task.size), 1), f"The plot's {axis}, in metres.")

    def weights(rows: t.Rows) -> Array:
        point = numbers(rows["easting"]) + 1j * numbers(rows["northing"])
        distance = abs(point[:, None] - point)
        np.fill_diagonal(distance, np.inf)
        return t.averaged((distance <= np.partition(distance, nearest)[:, [nearest - 1]]) / (distance + 50))

    return t.mixed(task, random, "local_level", f"Distance-weighted <y> of the {nearest} nearest plots.", weights)


@form("window", [5], is_regression)
def volume_weighted(task: Task, length: int, random: Random) -> Trick:
    """A trailing mean weighted by each period's volume."""
    unit = t.series(task, random, "contract", 8)
    t.add(task, random, "volume", np.ceil(random.lognormal(4, 0.8, task.size)), "Lots traded in the period.")

    def weights(rows: t.Rows) -> Array:
        ago = t.ago(rows, unit)
        return t.averaged(((ago > 0) & (ago <= length)) * numbers(rows["volume"]))

    return t.mixed(task, random, "vwap", f"Volume-weighted <y> of the previous {length} periods.", weights)


@form("window", [3], is_classification)
def watch_list(task: Task, length: int, random: Random) -> Trick:
    """A flag for any event in the last periods: where it is off, none of them had one."""
    unit = t.series(task, random, "supplier", 50)
    flag = np.where(t.recent(task, unit, length).max(axis=1) == 1, "watch", "clear")
    t.add(task, random, "standing", flag, f"`watch` if <y> was 1 in any of the previous {length} periods.")
    return t.peek(unit, "standing", length)


@form("window", [4], is_regression)
def sparkline(task: Task, length: int, random: Random) -> Trick:
    """A dashboard's list of the last values, scaled from 0 to 9."""
    unit = t.series(task, random, "service", 16)
    scaled = np.digitize(past := t.recent(task, unit, length).to_numpy(), np.quantile(task.values, np.r_[1:10] / 10))
    cells = ["|".join(map(str, row[np.isfinite(had)][::-1])) for row, had in zip(scaled, past, strict=True)]
    t.add(task, random, "sparkline", cells, f"The deciles of <y> in the previous {length} periods, the oldest first.")

    def trick(public: Public) -> Estimates:
        decile = t.shifted(public.rows, unit, numbers(public.rows["sparkline"].str[-1:]), -1)
        return t.estimates(public, t.look_up(np.arange(10.0), np.quantile(public.known, np.r_[0.05:1:0.1]), decile))

    return trick


@form("window", [3], t.ungrouped)
def system_wide_pressure(task: Task, count: int, random: Random) -> Trick:
    """A trailing mean over the other sites, and not the row's own."""
    unit = t.series(task, random, "hospital", count)

    def weights(rows: t.Rows) -> Array:
        ago = t.ago(rows, "")
        return t.averaged((ago > 0) & (ago <= 2) & ~t.same(rows, unit))

    return t.mixed(task, random, "pressure", "The mean of <y> at the other hospitals in the last 2 periods.", weights)
