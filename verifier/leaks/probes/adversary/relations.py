"""Which rows belong with a row: those of its key, in a window around it, near it, or linked to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from ..facts import Fact, fact
from ..signals import Array, Signal, joint_codes
from ..skill import standardised
from .table import LARGE, Key, Mentions, Table, is_code, is_whole, key_of
from .walks import Walk

# A statistic of more rows than this tells next to nothing about any one of them.
MOST_RELATED = 64
WIDTHS = (*range(1, 17), 20, 21, 24, 28, 30, 48, 60)
FEW_WIDTHS, THOROUGH_WALKS, MOST_WALKS = (1, 5), 3, 18
DAYS = (1, 3, 7, 14, 28, 30, 60, 90)
NEAREST = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25)
MOST_SPACES, MOST_AXES, MOST_FOLDS, MOST_NAMES, MOST_LINKS = 10, 8, 10, 12, 8
LISTED = re.compile(r"[^\s,;|\[\]\"'#()]*[^\s,;|\[\]\"'#().]")


@dataclass(frozen=True, eq=False)
class Related:
    """For each of some rows, the rows `line[start:end]`, less those of `without`. A line may hold -1 for no row."""

    line: Array
    start: Array
    end: Array
    without: Related | None = None

    def total(self, values: Array, running: dict[int, tuple[Array, Array]]) -> Array:
        """The sums of the values. Relations share lines, so their running sums are kept in `running`."""
        if id(self.line) not in running:
            if len(running) > 3:
                running.clear()
            sums = np.zeros((len(self.line) + 1, values.shape[1]))
            np.cumsum(values[self.line] * (self.line >= 0)[:, None], axis=0, out=sums[1:])
            running[id(self.line)] = self.line, sums
        sums = running[id(self.line)][1]
        return np.asarray(
            sums[self.end] - sums[self.start] - (self.without.total(values, running) if self.without else 0)
        )

    def matrix(self, width: int) -> sparse.csr_matrix:
        # A row with very many others is left out, which bounds the memory.
        sizes = np.where(self.end - self.start > 2 * MOST_RELATED, 0, self.end - self.start)
        ends = np.cumsum(sizes)
        found = self.line[np.arange(ends[-1]) + np.repeat(self.start - ends + sizes, sizes)]
        ones = sparse.csr_matrix(((found >= 0) * 1.0, np.maximum(found, 0), np.append(0, ends)), (len(sizes), width))
        ones.sum_duplicates()
        ones = (ones - self.without.matrix(width)).maximum(0) if self.without else ones
        ones.eliminate_zeros()
        return ones


@dataclass(frozen=True)
class Relation:
    origin: Fact
    of: Callable[[Array], Related]
    """It is screened on a few rows, and only then worked out for all."""
    is_later: bool = False
    """Whether the rows come later in time, so that a column could be a cause of their labels."""


@dataclass(frozen=True, eq=False)
class Link:
    """A row names a value, and leads to the other rows that hold it."""

    source: Mentions
    target: Mentions
    matrix: sparse.csr_matrix

    def ways(self) -> list[tuple[Fact, sparse.csr_matrix]]:
        names = {"by": self.source.origin, "key": self.target.origin}
        ways = [(fact("pointed-rows", **names), self.matrix), (fact("pointing-rows", **names), self.matrix.T.tocsr())]
        return ways[:1] if self.source is self.target else ways


def by_keys(table: Table) -> Iterator[Relation]:
    """A row's group: whole, without the row, and without its fold. A key may be cut into days, weeks or months."""
    size = len(table.is_test)
    keys = list(table.keys)
    for name, days in list(table.dates.items())[:1]:
        whole = np.floor(np.nan_to_num(days)).astype(int)
        months = whole.astype("datetime64[D]").astype("datetime64[M]").astype(int)
        for unit, period in (("day", whole), ("week", (whole + 3) // 7), ("month", months)):
            origin = fact("period", unit=unit, of=table.signals[name].origin)
            keys.append(Key(origin, period - period.min(), []))
            for key in table.keys[:3]:
                both = fact("together", columns=[key.origin, origin])
                keys.append(Key(both, joint_codes([key.codes, period - period.min()]), []))
    few = [s for s in table.signals.values() if 2 <= len(s.levels) <= MOST_FOLDS and s.filled.all()]
    folds = [signal for signal in few if signal.counts.max() < 1.5 * signal.counts.min()][:4]
    for at, key in enumerate(keys):
        if not 1 < np.median(key.sizes) <= MOST_RELATED and not 1.3 < key.sizes.mean() <= MOST_RELATED:
            continue
        group = partial(grouped, *ranges_of(key.codes))
        yield Relation(fact("same-key", key=key.origin), group)
        yield Relation(fact("other-rows", key=key.origin), partial(less, group, partial(itself, np.arange(size))))
        for fold in folds if at < 6 else ():
            inner = partial(grouped, *ranges_of(joint_codes([key.codes, fold.codes])))
            yield Relation(fact("other-folds", key=key.origin, by=fold.origin), partial(less, group, inner))


def ranges_of(codes: Array) -> tuple[Array, Array, Array]:
    counts = np.bincount(codes)
    ends = np.cumsum(counts)
    return np.argsort(codes, kind="stable"), (ends - counts)[codes], ends[codes]


def grouped(line: Array, start: Array, end: Array, rows: Array) -> Related:
    return Related(line, start[rows], end[rows])


def itself(line: Array, rows: Array) -> Related:
    return Related(line, rows, rows + 1)


def less(whole: Callable[[Array], Related], part: Callable[[Array], Related], rows: Array) -> Related:
    found = whole(rows)
    return Related(found.line, found.start, found.end, part(rows))


def by_walks(table: Table, walks: list[Walk], promising: list[Walk]) -> Iterator[Relation]:
    """Windows of every width along a few walks, and of some widths along the next likeliest."""
    chosen = list(dict.fromkeys([*list(dict.fromkeys([*walks[:2], *promising]))[:THOROUGH_WALKS], *walks]))
    for at, walk in enumerate(chosen[: MOST_WALKS if len(table.is_test) <= LARGE else THOROUGH_WALKS]):
        yield from by_windows(table, walk, WIDTHS if at < THOROUGH_WALKS else FEW_WIDTHS)


def by_windows(table: Table, walk: Walk, widths: tuple[int, ...]) -> Iterator[Relation]:
    """So many rows, or days, before a row, after it or on both sides; with the row and without it."""
    slots, own = walk.slots, partial(itself, np.arange(len(walk.slots)))
    first, last = np.full(walk.groups.max() + 1, len(walk.line)), np.zeros(walk.groups.max() + 1, dtype=int)
    np.minimum.at(first, walk.groups, slots)
    np.maximum.at(last, walk.groups, slots + 1)
    origin = walk.describe("window")

    def counted(low: int, high: int, rows: Array) -> Related:
        start, end = first[walk.groups[rows]], last[walk.groups[rows]]
        ends = (np.minimum(np.maximum(slots[rows] + at, start), end) for at in (low, high + 1))
        return Related(walk.line, *ends)

    for width in widths:
        spans = [(-width, -1), (1, width), (-width, 0), (0, width)]
        for span in spans:
            yield Relation(origin, partial(counted, *span), walk.order.is_time and span[0] >= 0)
        if width > 1:
            yield Relation(origin, partial(counted, -width, -width))
        if width <= 7:
            yield Relation(origin, partial(counted, -width, width))
            yield Relation(origin, partial(less, partial(counted, -width, width), own))
    if widths != WIDTHS or walk.order.columns not in ([name] for name in table.dates) or (walk.line < 0).any():
        return
    days = np.nan_to_num(walk.order.values, nan=np.nanmax(walk.order.values))
    stamps = days - days.min() + walk.groups * (np.ptp(days) + 3 * DAYS[-1])
    in_turn = stamps[walk.line]

    def timed(low: float, high: float, rows: Array) -> Related:
        return Related(walk.line, *(np.searchsorted(in_turn, stamps[rows] + at) for at in (low, high)))

    for width, moment in product(DAYS, (-1e-5, 1e-5)):
        yield Relation(origin, partial(timed, moment - width, moment))
        yield Relation(origin, partial(timed, moment, moment + width), True)


def by_distance(table: Table) -> Iterator[Relation]:
    """The nearest rows in two columns, as on a map, or in all the measurements."""
    signals = [s for name, s in table.signals.items() if name not in table.hidden and len(s.levels) > 30]
    axes = [(s, s.numbers) for s in signals if s.numbers is not None and not np.isnan(s.numbers).any()]
    axes = sorted(axes, key=lambda axis: -len(axis[0].levels))[: 2 * MOST_AXES]
    spread = {signal: np.log(numbers.std() or 1) for signal, numbers in axes}

    def unlikeness(pair: tuple[tuple[Signal, Array], ...]) -> float:
        one, other = (signal for signal, _ in pair)
        return float(abs(spread[one] - spread[other]) + abs(np.log(len(one.levels) / len(other.levels))))

    spaces: list[tuple[tuple[Signal, Array], ...]] = [*sorted(combinations(axes, 2), key=unlikeness)[:MOST_SPACES]]
    if len(table.is_test) > LARGE:
        spaces = spaces[:2]
    elif 3 < len(axes) <= MOST_AXES:
        spaces += combinations(axes, len(axes) - 1)
    for space in spaces:
        points = np.column_stack([numbers for _, numbers in space])
        is_map = len(space) == 2 and np.ptp([spread[signal] for signal, _ in space]) < 1
        search = Search(points if is_map else standardised(points))
        origin = fact("nearest-rows", columns=[signal.origin for signal, _ in space])
        for count, skipped in product(NEAREST, (1, 0)):
            if count > 1 or skipped:
                yield Relation(origin, partial(search.nearest, skipped, count))


class Search:
    def __init__(self, points: Array) -> None:
        self.points, self.tree = points, KDTree(points, balanced_tree=False)
        self.rows = self.line = np.empty(0, dtype=int)

    def nearest(self, skipped: int, count: int, rows: Array) -> Related:
        most = min(NEAREST[-1] + 1, len(self.points))
        if rows is not self.rows:
            self.rows, self.line = rows, self.tree.query(self.points[rows], most)[1].ravel()
        starts = most * np.arange(len(rows))
        return Related(self.line, starts + skipped, starts + min(skipped + count, most))


def by_links(links: list[Link]) -> Iterator[Relation]:
    for link in links:
        ways = link.ways()
        itself_too = link.matrix + sparse.identity(len(link.matrix.indptr) - 1, format="csr")
        for origin, matrix in [
            *ways,
            *((ways[0][0], m) for m in (link.matrix.maximum(link.matrix.T).tocsr(), itself_too)),
        ]:
            yield Relation(origin, partial(grouped, matrix.indices, matrix.indptr[:-1], matrix.indptr[1:]))


def links_of(table: Table) -> list[Link]:
    """Between any two places where rows name the same things: cells, lists in cells, and records of side tables."""
    size, ids = len(table.is_test), table.task.rows.ids
    many = [s for name, s in table.signals.items() if len(s.levels) > max(12, 0.015 * size) and name not in table.dates]
    many = sorted(filter(is_whole, many), key=lambda s: (s.numbers is not None, -len(s.levels)))
    cells = [ids, *(s for s in many[:MOST_NAMES] if s.name not in table.content)]
    named = {signal: mentions_in(signal) for signal in cells}
    lists = [found for s in many[:MOST_NAMES] if s.name not in table.hidden and (found := listed_in(s))]
    several = [*table.mentions, *lists]

    # Two columns of whole numbers share values by chance, unless one names single rows or both are codes.
    pairs = [
        (named[a], named[b], 0.5)
        for (first, a), (second, b) in product(enumerate(cells), repeat=2)
        if a is not b and a is not ids
        if len(b.levels) == size or (first < second and len(a.levels) < size and is_code(a) and is_code(b))
    ]
    pairs = [
        (a, b, 0.05) for a in several for b in (a, *(named[s] for s in cells if len(s.levels) == size or is_code(s)))
    ] + pairs
    links = (link_of(source, target, least, size) for source, target, least in pairs)
    return sorted(filter(None, links), key=lambda link: -link.matrix.getnnz(axis=0).astype(bool).mean())[:MOST_LINKS]


def mentions_in(signal: Signal) -> Mentions:
    rows, words = np.flatnonzero(signal.filled), signal.words
    if signal.numbers is not None and any("." in word for word in words[:5]):
        words = [word.removesuffix(".0") for word in words]
    return Mentions(signal.origin, key_of(signal).columns, None, rows, signal.codes[rows], words)


def listed_in(signal: Signal) -> Mentions | None:
    """The items of a list, or the references in a text: its tokens that hold a digit."""
    sample = signal.words[:100]
    is_list = sum(bool(re.search(r"[;|]|,\S", word)) for word in sample) >= len(sample) / 3

    def references(word: str) -> list[str]:
        return [token for token in LISTED.findall(word[:1_000]) if is_list or re.search(r"\d", token)]

    if signal.numbers is not None or sum(references(word) not in ([], [word]) for word in sample) < 10:
        return None
    by_level = [*map(references, signal.words), []]
    rows = np.repeat(np.arange(len(signal.codes)), np.array([len(found) for found in by_level])[signal.codes])
    codes, words = pd.factorize(np.array([token for code in signal.codes for token in by_level[code]], dtype=object))
    return Mentions(signal.origin, key_of(signal).columns, None, rows, codes, list(words))


def link_of(source: Mentions, target: Mentions, least: float, size: int) -> Link | None:
    """None unless the share `least` of the source's mentions lead somewhere, and to few rows."""
    if not len(source.rows) or target.places.keys().isdisjoint(source.words[:200]):
        return None
    places = np.array([target.places.get(word, -1) for word in source.words])[source.codes]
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
