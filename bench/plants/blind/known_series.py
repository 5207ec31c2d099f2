"""Lags, windows and totals of things that are known beforehand."""

import pandas as pd

from .scene import Scene, declare


@declare("known-series")
def lagged_feature(s: Scene) -> None:
    """A feature's last value."""
    s.panel().add("previous", s.each(lambda x: x.shift(), s.x), "~ in the site's last period.")


@declare("known-series")
def feature_window(s: Scene) -> None:
    """A feature's trailing mean."""
    s.panel().add(
        "recent_mean", s.each(lambda x: x.shift().rolling(4).mean(), s.x), "Mean of ~ over the last four periods."
    )


@declare("known-series")
def feature_total(s: Scene) -> None:
    """A feature's running total."""
    s.panel().add("meter", s.each(lambda x: x.cumsum(), s.x), "Total of ~ so far.")


@declare("known-series")
def feature_change(s: Scene) -> None:
    """A feature's latest change."""
    s.panel(1).add("change", s.x.diff(), "The change in ~ since the last period.")


@declare("known-series")
def planned_promotions(s: Scene) -> None:
    """Tomorrow's plan is known today."""
    s.panel()
    plan = pd.Series(s.random.integers(0, 2, s.size))
    s.add("promotion", plan, "Whether a promotion is planned.")
    s.add("promotion_next", s.each(lambda x: x.shift(-1), plan), "The plan for the next period.")


@declare("known-series")
def service_countdown(s: Scene) -> None:
    """A counter that a timetable resets."""
    s.panel().add("since_service", (s.period + 3 * s.site) % 14, "Periods since the scheduled service.")


@declare("known-series")
def weather(s: Scene) -> None:
    """A smooth outside series and its lag."""
    s.panel(4)
    weather = pd.Series(s.noise(9)).ewm(span=9).mean().round(1) + 12
    s.add("temperature", weather.to_numpy()[s.period], "The forecast temperature.")
    s.add("temperature_before", weather.shift().to_numpy()[s.period], "The last period's forecast.")


@declare("known-series")
def feature_peak(s: Scene) -> None:
    """A feature's recent peak."""
    s.panel().add(
        "recent_peak", s.each(lambda x: x.rolling(6, min_periods=1).max(), s.x), "The peak of ~ over six periods."
    )
