"""Which rows belong with a row: those of its key, in a window around it, near it, or linked to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..facts import Fact, fact
from ..signals import Array, Signal, joint_codes
from ..skill import standardised
from .pointers import Link
from .table import LARGE, MOST_RELATED, Key, Table
from .walks import Walk

WIDTHS = (*range(1, 17), 20, 21, 24, 28, 30, 48, 60)
FEW_WIDTHS, FEW_WALKS, MOST_WALKS = (1, 5), 3, 18
DAYS = (1, 3, 7, 14, 28, 30, 60, 90)
NEAREST = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25)
MOST_SPACES, MOST_AXES, MOST_FOLDS = 10, 8, 10
# However large a group is, its total less its training labels tells something of up to this many test rows.
MOST_UNKNOWN = 16

Space = tuple[list[Signal], Array]
"""Some columns, and each row as a point in them."""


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

    def is_telling(self, is_test: Array) -> Array:
        """The rows with few others, and the test rows with few unknown labels among theirs. That bounds the memory."""
        unknown = replace(self, without=None).total(is_test[:, None], {})[:, 0]
        return np.asarray((self.end - self.start <= 2 * MOST_RELATED) | (is_test & (unknown <= MOST_UNKNOWN)))

    def matrix(self, is_kept: Array) -> sparse.csr_matrix:
        sizes = (self.end - self.start) * is_kept
        ends = np.cumsum(sizes)
        found = self.line[np.arange(ends[-1]) + np.repeat(self.start - ends + sizes, sizes)]
        ones = sparse.csr_matrix(((found >= 0) * 1.0, np.maximum(found, 0), np.append(0, ends)), (len(sizes),) * 2)
        ones.sum_duplicates()
        ones = (ones - self.without.matrix(is_kept)).maximum(0) if self.without else ones
        ones.eliminate_zeros()
        return ones


@dataclass(frozen=True)
class Relation:
    origin: Fact
    of: Callable[[Array], Related]
    """It is screened on a few rows, and only then worked out for all."""
    is_later: bool = False
    """Whether the rows come later in time, so that a column could be a cause of their labels."""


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
        is_small = 1 < np.median(key.sizes) <= MOST_RELATED or 1.3 < key.sizes.mean() <= MOST_RELATED
        tested = key.codes[table.is_test]
        is_thinly_tested = key.sizes.mean() > MOST_RELATED and len(tested) <= MOST_UNKNOWN * len(np.unique(tested))
        if not is_small and not is_thinly_tested:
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
    likeliest = dict.fromkeys([walks[0], *[walk for walk in walks if walk.key][:1], *promising[:1], *walks[:2]])
    chosen = list(dict.fromkeys([*likeliest, *walks]))
    for walk in chosen[: MOST_WALKS if len(table.is_test) <= LARGE else FEW_WALKS]:
        yield from by_windows(table, walk, WIDTHS if walk in likeliest else FEW_WIDTHS)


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


def spaces_of(table: Table) -> list[Space]:
    """The rows as points: in two columns, as on a map, or in all the measurements. The likeliest maps come first."""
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
    found = []
    for space in spaces:
        points = np.column_stack([numbers for _, numbers in space])
        is_map = len(space) == 2 and np.ptp([spread[signal] for signal, _ in space]) < 1
        found.append(([signal for signal, _ in space], points if is_map else standardised(points)))
    return found


def by_distance(spaces: list[Space]) -> Iterator[Relation]:
    for signals, points in spaces:
        search, origin = Search(points), fact("nearest-rows", columns=[signal.origin for signal in signals])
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
