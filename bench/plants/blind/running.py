"""Totals and states that each outcome updates."""

import numpy as np
import pandas as pd

from ..public import Trick
from .scene import Scene, declare
from .tricks import ahead, derived, read, shifted, values


@declare("running")
def odometer(s: Scene) -> Trick:
    """A meter read at the start of each period."""
    return ahead(
        s.panel().add(
            "meter", s.each(lambda y: y.cumsum() - y) + 1000 * s.site, "The site's meter when the period opens."
        )
    )


@declare("running")
def budget_left(s: Scene) -> Trick:
    """An allowance that outcomes draw down."""
    return ahead(
        s.panel().add("allowance", (s.y.abs().sum() - s.each(lambda y: y.cumsum() - y)).round(2), "The allowance left.")
    )


@declare("running")
def career_average(s: Scene) -> Trick:
    """An expanding mean, with its count."""
    s.panel(40)
    s.add("average", s.each(lambda y: y.shift().expanding().mean()), "Mean of earlier @ at the site.")
    s.add("reports", s.period, "Earlier reports by the site.")
    return derived(lambda p: values(p, "average") * values(p, "reports"))


@declare("running")
def days_since_incident(s: Scene) -> Trick:
    """A counter that a high outcome resets."""
    return ahead(
        s.panel().add(
            "quiet_periods",
            s.each(lambda h: h.groupby(h.shift(fill_value=0).cumsum()).cumcount(), s.high),
            "Periods since the last alert.",
        )
    )


@declare("running")
def winning_streak(s: Scene) -> Trick:
    """The length of the current run."""
    return ahead(
        s.panel().add(
            "streak",
            s.each(lambda h: h.groupby((1 - h).cumsum()).cumsum().shift(), s.high),
            "Alerts in a row before this period.",
        )
    )


@declare("running")
def rating_before(s: Scene) -> Trick:
    """A rating that rises and falls with results."""
    return ahead(
        s.panel(20).add(
            "rating",
            (1500 + s.each(lambda y: (32 * y).cumsum() - 32 * y, pd.Series(s.grade - s.grade.mean()))).round(),
            "The site's rating beforehand.",
        )
    )


@declare("running")
def month_to_date(s: Scene) -> Trick:
    """A total that resets every thirty periods."""
    s.panel()
    return ahead(
        s.add("to_date", s.y.groupby([s.site, s.period // 30]).cumsum() - s.y, "Total of @ so far in this cycle.")
    )


@declare("running")
def stock_with_deliveries(s: Scene) -> Trick:
    """Opening stock, with deliveries stated beside it."""
    s.panel()
    inflow = pd.Series(s.random.gamma(0.5, 8 * s.y.std(), s.size)).round(2)
    s.add("delivered", inflow, "Delivered in the period.")
    s.add("stock", 9000 + s.each(lambda y: y.cumsum() - y, inflow - s.y), "Opening stock.")
    return read(lambda p: values(p, "stock") + values(p, "delivered") - shifted(p, values(p, "stock"), 1))


@declare("running")
def compounded_index(s: Scene) -> Trick:
    """An index that compounds outcomes as returns."""
    return ahead(
        s.panel().add(
            "nav",
            s.each(lambda r: 100 * (1 + r).cumprod().shift(), (s.y - s.y.mean()) / s.y.std() / 100),
            "The index at the opening.",
        )
    )


@declare("running")
def control_chart(s: Scene) -> Trick:
    """A one-sided cumulative sum."""
    return ahead(
        s.panel().add(
            "cusum",
            s.each(lambda d: (d.cumsum() - d.cumsum().cummin().clip(upper=0)).shift(), s.y - s.y.mean()),
            "The control chart's statistic beforehand.",
        )
    )


@declare("running")
def company_ledger(s: Scene) -> Trick:
    """One total across all sites, in order of posting."""
    s.panel()
    s.add("ledger", (s.y.cumsum() - s.y).round(3), "The company's total when the row was posted.")
    return read(
        lambda p: values(p, "ledger").iloc[np.lexsort((values(p, "site"), values(p, "period")))].diff(-1).sort_index()
    )


@declare("running")
def bonus_points(s: Scene) -> Trick:
    """Points earned on a noisy scale."""
    return ahead(
        s.panel(25).add(
            "points",
            s.each(lambda y: y.cumsum() - y, pd.Series(50 * s.grade + s.random.integers(0, 12, s.size))).round(),
            "Loyalty points held beforehand.",
        )
    )
