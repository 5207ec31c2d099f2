"""Links between rows: one names a thing that others hold, at any time or as of its own."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from operator import itemgetter

import numpy as np
import pandas as pd
from scipy import sparse

from ..facts import Fact, fact
from ..signals import Signal, canonical
from .pieces import shares_values
from .table import LARGE, MOST_RELATED, Mentions, Table, is_code, is_unique, is_whole, key_of
from .walks import Order, orders_of

MOST_NAMES, MOST_LINKS, MOST_PAIRS = 12, 8, 2
FIRST_WORDS, SHORTEST_NAME = 2_000, 6
LISTED = re.compile(r"[^\s,;|\[\]\"'#()]*[^\s,;|\[\]\"'#().]")


@dataclass(frozen=True, eq=False)
class Link:
    """A row names a value, and leads to the other rows that hold it."""

    source: Mentions
    target: Mentions
    matrix: sparse.csr_matrix
    when: Fact | None = None
    """If it leads only to the rows of one moment, which."""

    def ways(self) -> list[tuple[Fact, sparse.csr_matrix]]:
        names = {"by": self.source.origin, "key": self.target.origin, "when": self.when}
        ways = [(fact("pointed-rows", **names), self.matrix), (fact("pointing-rows", **names), self.matrix.T.tocsr())]
        return ways[:1] if self.source is self.target and not self.when else ways


def links_of(table: Table) -> list[Link]:
    """Between any two places where rows name the same things: cells, lists in cells, and records of side tables."""
    size, ids = len(table.is_test), table.task.rows.ids
    many = [s for name, s in table.signals.items() if len(s.levels) > max(12, 0.015 * size) and name not in table.dates]
    # An amount that is seldom repeated names its row as well as a code does.
    many = [s for s in many if is_whole(s) or (len(s.levels) >= 0.9 * s.filled.sum() and s.name not in table.hidden)]
    many.sort(key=lambda s: (s.numbers is not None, not is_whole(s), -len(s.levels)))
    many = many[: MOST_NAMES if size > LARGE else 3 * MOST_NAMES]
    cells = [ids, *(s for s in many if s.name not in table.content)]
    named = {signal: mentions_in(signal) for signal in cells}
    lists = [found for s in many if s.name not in table.hidden and (found := listed_in(s))]
    several = [*table.mentions, *lists]

    # Two columns of whole numbers share values by chance, unless one names single rows or both are codes.
    pairs = [
        (named[a], named[b], 0.5)
        for (first, a), (second, b) in product(enumerate(cells), repeat=2)
        if a is not b and a is not ids
        if is_unique(b) or (first < second and len(a.levels) < size and is_code(a) and is_code(b))
    ]
    pairs = [
        (a, b, 0.05) for a in several for b in (a, *(named[s] for s in cells if is_unique(s) or is_code(s)))
    ] + pairs
    links = (link_of(source, target, least, size) for source, target, least in pairs)
    widest = sorted(filter(None, links), key=lambda link: -link.matrix.getnnz(axis=0).astype(bool).mean())
    return [*widest[:MOST_LINKS], *dated_links(table)]


def mentions_in(signal: Signal) -> Mentions:
    rows, words = np.flatnonzero(signal.filled), signal.words
    if signal.numbers is not None and any("." in word or word.startswith("0") for word in words[:5]):
        words = [canonical(word) for word in words]
    return Mentions(signal.origin, key_of(signal).columns, None, rows, signal.codes[rows], words)


def listed_in(signal: Signal) -> Mentions | None:
    """The items of a list, or the references in a text: its tokens that hold a digit."""
    sample = signal.words[:100]
    is_list = sum(bool(re.search(r"[;|]|,\S", word)) for word in sample) >= len(sample) / 10

    def references(word: str) -> list[str]:
        return [token for token in LISTED.findall(word[:1_000]) if is_list or re.search(r"\d", token)]

    # A list of one number is a number, so only a column of nothing else holds no lists.
    is_numeric = signal.numbers is not None and not np.isnan(signal.numbers[signal.filled]).any()
    if is_numeric or sum(references(word) not in ([], [word]) for word in sample) < 10:
        return None
    by_level = [*map(references, signal.words), []]
    rows = np.repeat(np.arange(len(signal.codes)), np.array([len(found) for found in by_level])[signal.codes])
    codes, words = pd.factorize(np.array([token for code in signal.codes for token in by_level[code]], dtype=object))
    return Mentions(signal.origin, key_of(signal).columns, None, rows, codes, list(words))


def spelled_as(source: Mentions, target: Mentions) -> dict[str, int] | None:
    """The place of each of the target's words, under the source's spelling: whole, in another case, or cut short."""
    sample = source.words[:200]
    if not target.places.keys().isdisjoint(sample):
        return target.places
    size, first = len(sample[0]), target.words[:FIRST_WORDS]
    if not target.words or not re.search(r"[^\W\d]", "".join(first[:5])):
        return None
    ways: list[Callable[[str], str]] = [str.lower, str.upper]
    ways += [itemgetter(slice(size)), itemgetter(slice(-size, None))] if size >= SHORTEST_NAME else []
    way = next((way for way in ways if not set(sample).isdisjoint(map(way, first))), None)
    return way and {way(word): at for at, word in enumerate(target.words)}


def link_of(source: Mentions, target: Mentions, least: float, size: int) -> Link | None:
    """None unless the share `least` of the source's mentions lead somewhere, and to few rows."""
    if not len(source.rows) or not (known := spelled_as(source, target)):
        return None
    places = np.array([known.get(word, -1) for word in source.words])[source.codes]
    found = places >= 0
    reached = np.bincount(target.codes, minlength=len(target.words))[places[found]].sum()
    if found.mean() <= least or reached > MOST_RELATED * size:
        return None
    shape = (size, len(target.words))
    naming = sparse.csr_matrix((np.ones(found.sum()), (source.rows[found], places[found])), shape)
    holding = sparse.csr_matrix((np.ones(len(target.rows)), (target.rows, target.codes)), shape)
    matrix = (naming @ holding.T).sign()
    # A column that leads most rows to themselves is another name for the same key.
    if source is not target and matrix.diagonal().mean() > 0.5:
        return None
    matrix = (matrix - sparse.diags(matrix.diagonal())).tocsr()
    matrix.eliminate_zeros()
    return Link(source, target, matrix) if matrix.nnz >= 0.02 * size else None


def dated_links(table: Table) -> Iterator[Link]:
    """Joins as of a row's time, between columns that name the same things: two teams, or a unit and its supplier."""
    order = next(orders_of(table))
    singles = [table.signals[key.columns[0]] for key in table.keys if len(key.columns) == 1]
    names = [
        s for s in singles if len(s.levels) > 3 and (s.numbers is None or is_code(s)) and s.name not in table.dates
    ]
    pairs = [pair for pair in combinations(names, 2) if shares_values(*pair, 0.5)]
    for pair in [pair for pair in pairs if (pair[0].text == pair[1].text).mean() < 0.5][:MOST_PAIRS]:
        for source, target in product(pair, repeat=2):
            yield from as_of(order, source, target, pair, "latest")
            if source is not target:
                yield from as_of(order, source, target, (target,), "latest")
                yield from as_of(order, source, target, (target,), "same")
    # Where several rows share a key and a moment, a lag is of all of them.
    for signal in names[:3] if order.is_time else ():
        if len(np.unique(signal.codes * len(order.codes) + order.codes)) < 0.7 * len(order.codes):
            yield from as_of(order, signal, signal, (signal,), "latest")


def as_of(order: Order, source: Signal, target: Signal, places: tuple[Signal, ...], which: str) -> Iterator[Link]:
    """Finds each row's `source` in any of `places`, at its own moment or the latest before, and keeps `target`'s."""
    size = len(order.codes)
    codes = pd.factorize(np.concatenate([[""], *(signal.text for signal in (source, *places))]))[0][1:]
    wanted, held = np.split(codes * (size + 1) + np.tile(order.codes, len(places) + 1), [size])
    line = np.argsort(held, kind="stable")
    stamps = held[line]
    found = wanted if which == "same" else stamps[np.maximum(np.searchsorted(stamps, wanted) - 1, 0)]
    start, end = np.searchsorted(stamps, found), np.searchsorted(stamps, found, "right")
    is_found = source.filled & (found // (size + 1) == codes[:size]) & ((found < wanted) | (which == "same"))
    counts = np.where(is_found & (end - start <= MOST_RELATED), end - start, 0)
    rows = np.repeat(np.arange(size), counts)
    place, others = np.divmod(line[np.arange(len(rows)) + np.repeat(start - np.cumsum(counts) + counts, counts)], size)
    kept = (place == places.index(target)) & (others != rows)
    if kept.sum() >= 0.1 * size:
        matrix = sparse.csr_matrix((np.ones(kept.sum()), (rows[kept], others[kept])), (size, size))
        yield Link(mentions_in(source), mentions_in(target), matrix, fact("moment", which=which, order=order.origin))
