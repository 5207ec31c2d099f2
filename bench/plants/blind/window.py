"""Moving summaries of outcomes, which other rows undo."""

from ..public import Trick
from .scene import Scene, declare
from .tricks import ahead, unfilter


@declare("window")
def trailing_mean(s: Scene) -> Trick:
    """The mean of the last four outcomes."""
    return unfilter(
        s.panel().add(
            "recent_mean", s.each(lambda y: y.shift().rolling(4).mean()), "Mean of @ over the last four periods."
        ),
        16,
    )


@declare("window")
def smoothed_level(s: Scene) -> Trick:
    """An exponential average."""
    return unfilter(
        s.panel().add("level", s.each(lambda y: y.shift().ewm(alpha=0.15).mean()), "The smoothed history of @."), 2
    )


@declare("window")
def seven_day_incidence(s: Scene) -> Trick:
    """A weekly total for one series."""
    return unfilter(
        s.panel(1).add("week_total", s.y.shift().rolling(7).sum(), "Total of @ over the last seven periods."), 28
    )


@declare("window")
def recent_peak(s: Scene) -> Trick:
    """The larger of the last two outcomes."""
    return unfilter(
        s.panel().add("recent_peak", s.each(lambda y: y.shift().rolling(2).max()), "The recent peak of @."), 3
    )


@declare("window")
def running_median(s: Scene) -> Trick:
    """A robust trailing level."""
    return unfilter(
        s.panel().add(
            "typical", s.each(lambda y: y.shift().rolling(3).median()), "Median of @ over the last three periods."
        ),
        5,
    )


@declare("window")
def neighbour_interpolation(s: Scene) -> Trick:
    """The mean of the outcomes before and after."""
    return unfilter(
        s.panel().add(
            "interpolated", s.each(lambda y: (y.shift() + y.shift(-1)) / 2), "The level of @ in adjacent periods."
        )
    )


@declare("window")
def crossover(s: Scene) -> Trick:
    """A fast average less a slow one."""
    return unfilter(
        s.panel().add(
            "macd",
            s.each(lambda y: y.shift().ewm(span=4).mean() - y.shift().ewm(span=12).mean()),
            "Fast less slow average of earlier @.",
        )
    )


@declare("window")
def weighted_load(s: Scene) -> Trick:
    """A linearly weighted workload."""
    return unfilter(
        s.panel().add("load", s.each(lambda y: (3 * y.shift() + 2 * y.shift(2) + y.shift(3)) / 6), "Weighted recent @.")
    )


@declare("window")
def gapped_window(s: Scene) -> Trick:
    """A window that ends three periods back."""
    return unfilter(
        s.panel(4).add(
            "settled_mean", s.each(lambda y: y.shift(3).rolling(3).mean()), "Mean of @ three to five periods ago."
        ),
        15,
    )


@declare("window")
def alerts_this_month(s: Scene) -> Trick:
    """A count of recent high outcomes."""
    return ahead(
        s.panel(4).add(
            "alerts",
            s.each(lambda y: y.shift().rolling(30, min_periods=1).sum(), s.high),
            "Alerts in the last thirty periods.",
        )
    )


@declare("window")
def volatility(s: Scene) -> Trick:
    """A smoothed square of past outcomes."""
    return unfilter(
        s.panel().add(
            "energy", s.each(lambda y: (y.shift() ** 2).ewm(alpha=0.1).mean()), "Smoothed square of earlier @."
        ),
        2,
    )


@declare("window")
def seasonal_profile(s: Scene) -> Trick:
    """The mean of the same weekday in the last two weeks."""
    return unfilter(
        s.panel(2).add(
            "profile", s.each(lambda y: (y.shift(7) + y.shift(14)) / 2), "Usual @ for this point of the cycle."
        ),
        28,
    )
