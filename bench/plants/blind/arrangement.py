"""The outcome shows in where a row stands among the others."""

import numpy as np
import pandas as pd

from ..changes import ranks, tokens
from ..forms import require
from ..public import Public, Trick
from ..task import Array
from ..traits import is_shuffled
from .scene import Column, Scene, declare
from .tricks import centred, gap, place, read, settle, values


def blocks(s: Scene, size: int) -> Array:
    """Random blocks, each on one side of the split."""
    within = pd.Series(s.random.random(s.size)).groupby(s.task.in_test).rank().to_numpy(dtype=int) - 1
    return np.asarray(within // size)


def spaced(s: Scene, steps: Array) -> Array:
    """Numbers in a random order, each followed by its step."""
    shuffled = pd.Series(steps).sample(frac=1, random_state=s.random)
    return np.asarray((shuffled.cumsum() - shuffled).sort_index())


@declare("arrangement")
def finishing_order(s: Scene) -> Trick:
    """Each heat is listed in order of result."""
    s.arrange(pd.factorize(s.groups("heat", 6, True))[0] * 2 + s.grade)
    return read(lambda p: p.rows.groupby("heat").cumcount())


@declare("arrangement")
def sorted_pages(s: Scene) -> Trick:
    """Each exported page of fifty is sorted."""
    s.arrange(blocks(s, 50) * 2 + s.grade)
    return read(lambda p: place(p) % 50)


@declare("arrangement")
def winner_first(s: Scene) -> Trick:
    """Unmarked pairs list the higher outcome first."""
    s.arrange(blocks(s, 2) * 2 - s.grade)
    return read(lambda p: place(p) % 2)


@declare("arrangement")
def appended_extracts(s: Scene) -> Trick:
    """Each file is one extract appended to another."""
    s.arrange(s.high + s.noise(0.2))
    return read(lambda p: place(p).groupby(p.in_test).rank(pct=True))


@declare("arrangement")
def next_start(s: Scene) -> Trick:
    """A job starts when the one before it ends."""
    return gap(s.add("started_at", spaced(s, 30 + 600 * s.grade + s.noise(5)).round(), "When work began, in seconds."))


@declare("arrangement")
def byte_offset(s: Scene) -> Trick:
    """A record's length shows in the next record's offset."""
    return gap(
        s.add(
            "offset",
            spaced(s, (200 + 80 * s.grade + s.random.integers(0, 20, s.size)).astype(int)),
            "Where the record begins in the archive.",
        )
    )


@declare("arrangement")
def skipped_ids(s: Scene) -> Trick:
    """Follow-up records used up the ids after a high outcome."""
    s.arrange(s.noise())
    s.task.put(s.task.id, 1 + spaced(s, 1 + s.random.poisson(6 * s.grade)))
    return read(lambda p: values(p, p.id).sort_values().diff(-1).sort_index())


@declare("arrangement")
def serial_within_batch(s: Scene) -> Trick:
    """Serial numbers were given after grading each batch."""
    codes = pd.factorize(s.groups("batch", 10))[0]
    return centred("batch", s.add("serial", ranks(codes * 2 + s.grade, s.random) + 10000, "The serial number."))


@declare("arrangement")
def matched_sets(s: Scene) -> Trick:
    """Each matched set was built to have the same mix of outcomes."""
    require(is_shuffled(s.task))
    order, count = ranks(s.grade, s.random), s.size // 2
    s.add(
        "matched_set", tokens(s.size, s.random)[np.where(order < count, order, s.size - 1 - order)], "The matched set."
    )
    return settle("matched_set", lambda p: pd.Series(np.full(len(p.rows), p.known.mean() if p.is_numeric else 0.5)))


@declare("arrangement")
def sorted_before_split(s: Scene) -> Trick:
    """Line numbers of a sorted source put like outcomes side by side, region by region."""
    require(is_shuffled(s.task))
    s.add(
        "source_line", ranks(s.random.integers(0, 60, s.size) * 2 + s.grade, s.random), "The line in the source file."
    )
    return read(lambda p: beside(p, "source_line"))


def beside(p: Public, name: str) -> Column:
    """The mean outcome of the nearest training rows on either side."""
    known = pd.Series(p.expected).mask(p.in_test).iloc[np.argsort(p.numbers(name))]
    return ((known.shift().ffill() + known.shift(-1).bfill()) / 2).sort_index()


@declare("arrangement")
def sorted_lookup(s: Scene) -> Trick:
    """A side table is listed in order of outcome."""
    keys = s.key("product")
    s.side(
        "catalogue.csv",
        "product",
        "It gives each product's weight.",
        product=keys,
        grams=s.random.integers(50, 900, s.size),
    )
    s.task.files["public/catalogue.csv"] = pd.DataFrame(
        {"product": keys, "grams": s.random.integers(50, 900, s.size)}
    ).iloc[np.argsort(ranks(s.grade, s.random))]
    return read(
        lambda p: p.rows["product"].map({key: line for line, key in enumerate(p.table("catalogue.csv")["product"])})
    )
