"""How often, or whether, a value comes again depends on the outcome."""

import numpy as np
import pandas as pd

from ..changes import tokens
from ..public import Trick
from ..task import Array
from .scene import Scene, declare
from .tricks import ahead, members, read, values


def recurring(s: Scene, most: int, grade: Array) -> Array:
    """Codes that recur more often as the grade rises."""
    sizes = np.clip(np.round(1 + grade * (most - 1) + s.noise(0.4)), 1, most).astype(int)
    within = pd.Series(s.random.random(s.size)).groupby(sizes).rank().to_numpy(dtype=int) - 1
    return np.asarray(pd.factorize(within // sizes * 100 + sizes)[0])


def names(s: Scene, most: int, grade: Array) -> Array:
    return np.asarray(tokens(s.size, s.random)[recurring(s, most, grade)])


@declare("recurrence")
def popular_question(s: Scene) -> Trick:
    """Items were sampled more often for high outcomes."""
    s.add("question", names(s, 5, s.grade), "The question shown.")
    return read(lambda p: members(p, "question"))


@declare("recurrence")
def throwaway_device(s: Scene) -> Trick:
    """High outcomes come from devices that are seldom seen again."""
    s.add("device", names(s, 4, 1 - s.grade), "The device's fingerprint.")
    return read(lambda p: members(p, "device"))


@declare("recurrence")
def repeated_amount(s: Scene) -> Trick:
    """A measurement repeats where rows were synthesised."""
    s.add("fee", s.random.uniform(10, 900, s.size).round(4)[recurring(s, 4, s.grade)], "The fee charged.")
    return read(lambda p: members(p, "fee"))


@declare("recurrence")
def pair_degree(s: Scene) -> Trick:
    """An item's degree, over both columns of a pair."""
    keys, other, swap = names(s, 6, s.grade), tokens(s.size, s.random), s.random.random(s.size) < 0.5
    s.add("left", np.where(swap, keys, other), "One item.")
    s.add("right", np.where(swap, other, keys), "The other item.")
    return read(
        lambda p: (
            sum(
                p.rows[end].map(pd.concat([p.rows["left"], p.rows["right"]]).value_counts())
                for end in ("left", "right")
            )
            + np.zeros(len(p.rows))
        )
    )


@declare("recurrence")
def repeated_combination(s: Scene) -> Trick:
    """Only a pair of fields recurs."""
    codes = s.random.choice(3600, s.size, replace=False)[recurring(s, 5, s.grade)]
    s.add("aisle", codes // 60, "The aisle.")
    s.add("shelf", codes % 60, "The shelf.")
    return read(lambda p: p.rows.groupby(["aisle", "shelf"])["aisle"].transform("size"))


@declare("recurrence")
def shared_domain(s: Scene) -> Trick:
    """Addresses differ, but their domains recur."""
    s.add("contact", tokens(s.size, s.random) + "@" + names(s, 5, s.grade) + ".example", "The contact address.")
    return read(lambda p: p.rows.groupby(p.rows["contact"].str.split("@").str[1])["contact"].transform("size"))


@declare("recurrence")
def batch_timestamp(s: Scene) -> Trick:
    """High outcomes were loaded in batches that share a second."""
    s.add(
        "loaded_at",
        (1_600_000_000 + s.random.choice(10**7, s.size, replace=False))[recurring(s, 6, s.grade)],
        "When the record was loaded, in seconds.",
    )
    return read(lambda p: members(p, "loaded_at"))


@declare("recurrence")
def spelling_variants(s: Scene) -> Trick:
    """A name recurs under different spellings."""
    s.add(
        "employer",
        [
            (key.upper() if s.random.random() < 0.5 else key) + s.random.choice(["", " Ltd", " Inc", " Co"])
            for key in names(s, 4, s.grade)
        ],
        "The employer, as typed.",
    )
    return read(lambda p: p.rows.groupby(p.rows["employer"].str[:8].str.lower())["employer"].transform("size"))


@declare("recurrence")
def never_seen_again(s: Scene) -> Trick:
    """A unit is replaced after a high outcome."""
    s.panel(20)
    serial = s.each(lambda h: h.cumsum() - h, s.high).to_numpy(dtype=int) * 20 + s.site
    s.add("unit", tokens(serial.max() + 1, s.random)[serial], "The unit in service.")
    return read(lambda p: values(p, "period") == values(p, "period").groupby(p.rows["unit"]).transform("max"))


@declare("recurrence")
def returns_as_prior(s: Scene) -> Trick:
    """A case is cited as a prior only after a high outcome."""
    keys = s.key("docket")
    s.add("related_docket", s.random.choice(keys[s.high == 1], s.size), "A related docket.")
    return read(lambda p: p.rows["docket"].isin(p.rows["related_docket"]))


@declare("recurrence")
def early_recall(s: Scene) -> Trick:
    """The next appointment comes sooner after a high outcome."""
    s.panel(10)
    return ahead(
        s.add(
            "days_since_last",
            (60 - 45 * s.each(lambda g: g.shift(), pd.Series(s.grade)) + s.noise(4)).round(),
            "Days since the last inspection.",
        )
    )
