"""Statistics of groups that take in the test rows' outcomes."""

import pandas as pd

from ..public import Trick
from .scene import Scene, declare
from .tricks import centred, members, settle, values


@declare("group-statistic")
def household_mean(s: Scene) -> Trick:
    """A mean over a small household."""
    s.add("household_mean", s.y.groupby(s.groups("household", 3)).transform("mean"), "Mean of @ in the household.")
    return settle("household", lambda p: values(p, "household_mean"))


@declare("group-statistic")
def invoice_total(s: Scene) -> Trick:
    """A total over an invoice's lines."""
    s.add("invoice_total", s.y.groupby(s.groups("invoice", 5)).transform("sum"), "Total of @ on the invoice.")
    return settle("invoice", lambda p: values(p, "invoice_total") / members(p, "invoice"))


@declare("group-statistic")
def leave_one_out(s: Scene) -> Trick:
    """Target encoding that leaves out only the row itself."""
    by = s.y.groupby(s.groups("branch", 40))
    return centred(
        "branch",
        s.add(
            "branch_rate",
            (by.transform("sum") - s.y) / (by.transform("size") - 1),
            "Mean of @ over the branch's other rows.",
        ),
    )


@declare("group-statistic")
def peer_effect(s: Scene) -> Trick:
    """The classmates' mean outcome, in classes on one side of the split."""
    by = s.y.groupby(s.groups("classroom", 8, True))
    return centred(
        "classroom",
        s.add("peer_mean", (by.transform("sum") - s.y) / (by.transform("size") - 1), "Mean of @ among classmates."),
    )


@declare("group-statistic")
def smoothed_encoding(s: Scene) -> Trick:
    """A shrunken mean fitted before the split."""
    by = s.y.groupby(s.groups("postcode", 4))
    s.add(
        "postcode_score",
        (by.transform("sum") + 10 * s.y.mean()) / (by.transform("size") + 10),
        "Smoothed mean of @ by postcode.",
    )
    return settle(
        "postcode",
        lambda p: (
            (values(p, "postcode_score") * (members(p, "postcode") + 10) - 10 * values(p, "postcode_score").mean())
            / members(p, "postcode")
        ),
    )


@declare("group-statistic")
def census_table(s: Scene) -> Trick:
    """Published totals for small areas."""
    totals = s.y.groupby(s.groups("tract", 4)).sum()
    s.side("tracts.csv", "tract", "`total` adds up @.", tract=totals.index, total=totals)
    return settle(
        "tract",
        lambda p: (
            p.rows["tract"].map(p.table("tracts.csv").set_index("tract")["total"]).astype(float) / members(p, "tract")
        ),
    )


@declare("group-statistic")
def lot_range(s: Scene) -> Trick:
    """The middle of a small lot's range."""
    by = s.y.groupby(s.groups("lot", 2))
    s.add("lot_low", by.transform("min"), "Least @ in the lot.")
    s.add("lot_high", by.transform("max"), "Greatest @ in the lot.")
    return settle("lot", lambda p: (values(p, "lot_low") + values(p, "lot_high")) / 2)


@declare("group-statistic")
def pooled_assay(s: Scene) -> Trick:
    """A noisy assay of pooled samples."""
    s.add(
        "pool_reading",
        s.y.groupby(s.groups("pool", 3)).transform("mean") + s.noise(0.05 * s.y.std()),
        "The pooled measurement of @.",
    )
    return settle("pool", lambda p: values(p, "pool_reading"))


@declare("group-statistic")
def per_capita(s: Scene) -> Trick:
    """A total stated for each thousand of population."""
    keys = s.groups("district", 4)
    people = s.random.integers(500, 20000, s.size)[pd.factorize(keys)[0]]
    s.add("population", people, "People in the district.")
    s.add("per_thousand", 1000 * s.y.groupby(keys).transform("sum") / people, "Total @ for each thousand people.")
    return settle(
        "district", lambda p: values(p, "per_thousand") * values(p, "population") / 1000 / members(p, "district")
    )


@declare("group-statistic")
def rest_of_market(s: Scene) -> Trick:
    """What all competitors took, in a market of any size."""
    keys = s.groups("market", 12, True)
    return centred(
        "market",
        s.add("competitors", s.y.groupby(keys).transform("sum") - s.y, "Total of @ for the other rows in the market."),
    )


@declare("group-statistic")
def fold_encoding(s: Scene) -> Trick:
    """Out-of-fold encoding over both files."""
    keys, fold = s.groups("merchant", 6), s.random.integers(0, 5, s.size)
    others = s.y.groupby(keys).transform("sum") - s.y.groupby([keys, fold]).transform("sum")
    return centred("merchant", s.add("merchant_volume", others, "The merchant's out-of-fold total of @."))


@declare("group-statistic")
def daily_bulletin(s: Scene) -> Trick:
    """The same period's total over a few sites."""
    s.panel(3)
    s.add("network_mean", s.y.groupby(s.period).transform("mean"), "Mean of @ over the network.")
    return settle("period", lambda p: values(p, "network_mean"))
