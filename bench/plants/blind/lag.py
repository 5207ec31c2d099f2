"""Earlier outcomes, carried on through the test rows."""

from functools import partial

import numpy as np
import pandas as pd

from ..public import Trick
from .scene import Scene, declare
from .tricks import (
    ahead,
    read,
    shifted,
    unfilter,
    values,
)


@declare("lag")
def previous_report(s: Scene) -> Trick:
    """Each site's last outcome."""
    return ahead(s.panel().add("previous", s.each(lambda y: y.shift()), "@ in the site's last period."))


@declare("lag")
def same_day_last_week(s: Scene) -> Trick:
    """A seasonal lag shorter than the test period."""
    return ahead(s.panel(4).add("last_week", s.each(lambda y: y.shift(7)), "@ seven periods ago at the site."), 7)


@declare("lag")
def late_reporting(s: Scene) -> Trick:
    """A lag that allows for a reporting delay of three periods."""
    return ahead(s.panel().add("last_confirmed", s.each(lambda y: y.shift(3)), "The latest confirmed value of @."), 3)


@declare("lag")
def traffic_light(s: Scene) -> Trick:
    """The last outcome as a word."""
    s.panel()
    return ahead(
        s.add(
            "last_status",
            s.each(lambda y: y.shift(), s.high).map({0: "green", 1: "amber"}).fillna("new"),
            "The site's status after its last report.",
        )
    )


@declare("lag")
def momentum(s: Scene) -> Trick:
    """The change between the last two outcomes."""
    return unfilter(
        s.panel().add("momentum", s.each(lambda y: y.shift().diff()), "The latest change in @ at the site.")
    )


@declare("lag")
def forecast_error(s: Scene) -> Trick:
    """The last error of a planning forecast."""
    s.panel()
    return ahead(
        s.add(
            "last_miss",
            s.each(lambda y: y.shift() - y.iloc[:40].mean()) + s.noise(0.3 * s.y.std()),
            "How far the last report was from plan.",
        )
    )


@declare("lag")
def billed_in_arrears(s: Scene) -> Trick:
    """A bill is a tariff times the last period's outcome."""
    s.panel()
    return ahead(
        s.add(
            "invoice",
            (20 + s.each(lambda y: y.shift()) * (3 + s.site / 8)).round(2),
            "The amount invoiced at the start of the period.",
        )
    )


@declare("lag")
def upstream_station(s: Scene) -> Trick:
    """Each site is told of its neighbour's last outcome."""
    s.panel(6)
    s.add("upstream", s.y.shift(7), "@ at the preceding site, one period ago.")
    return read(
        lambda p: (
            values(p, "upstream").iloc[np.lexsort((values(p, "site"), values(p, "period")))].shift(-7).sort_index()
        )
    )


@declare("lag")
def follow_up_field(s: Scene) -> Trick:
    """A field is filled only after a high outcome."""
    s.panel()
    s.add(
        "recheck_minutes",
        pd.Series(s.random.integers(5, 60, s.size)).where(s.each(lambda y: y.shift(), s.high) == 1),
        "Time spent rechecking, if any.",
    )
    return read(lambda p: shifted(p, values(p, "recheck_minutes").fillna(-1), 1))


@declare("lag")
def handover_note(s: Scene) -> Trick:
    """The last outcome is quoted in a note."""
    s.panel()
    s.add(
        "handover",
        [f"Shift closed at {value:.3g}" for value in s.each(lambda y: y.shift()).fillna(0)],
        "The note left by the last shift.",
    )
    return read(lambda p: shifted(p, pd.to_numeric(p.rows["handover"].str.split().str[-1]), 1))


@declare("lag")
def staffing_response(s: Scene) -> Trick:
    """Staffing reacts to the last outcome."""
    s.panel(1)
    return ahead(
        s.add("staff", (8 + 10 * pd.Series(s.grade).shift() + s.noise()).round(), "Staff rostered for the period.")
    )


@declare("lag")
def recent_form(s: Scene) -> Trick:
    """A string of the last five results."""
    s.panel()
    s.add(
        "recent_form",
        [
            "".join("LW"[int(h)] for h in row)
            for row in np.column_stack(
                [s.each(partial(pd.Series.shift, periods=k), s.high).fillna(0) for k in range(5, 0, -1)]
            )
        ],
        "The site's last five results, oldest first.",
    )
    return read(lambda p: shifted(p, p.rows["recent_form"].str.endswith("W").astype(float), 1))
