"""Ways to line the rows up, so that each has earlier and later ones: by file, id, time or any column, within keys."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from ..facts import Fact, fact
from ..signals import Array, Signal, joint_codes, ranks_of
from ..skill import correlation
from .table import Key, Table, is_whole, key_of, sortable

CALENDAR = ("year|yr", "quarter|qtr", "month|mnth", "week", "date|day$", "hour|hr(?![a-z])", "minute|min$")
NOT_CALENDAR = re.compile("weekday|weekend|working|holiday|of_?week|lag|prev|mean|avg", re.IGNORECASE)
TIME_NAME = re.compile(r"time|step|seq|period|visit|round|year|month|week|date|day|hour|^ts?$", re.IGNORECASE)
MOST_ORDERS, MOST_AXES, MOST_GRIDS = 16, 24, 3
# Seconds since 1970, from 1985 to 2049.
EPOCH = (5e8, 2.5e9)
# In a grid, two rows share a place this many times less often than chance would have it, and at least so often.
RARER = 10
# The correlation in rank from which a column keeps time.
IN_STEP = 0.98
# A series with rows missing is also walked by its clock, unless it is this many times longer with them.
SPARSEST_GRID = 3


@dataclass(frozen=True, eq=False)
class Order:
    origin: Fact
    values: Array
    is_time: bool
    columns: list[str]

    @property
    def is_counter(self) -> bool:
        """Whether it gives nearly every row a place of its own."""
        return bool(self.codes.max() >= 0.95 * len(self.codes))

    @cached_property
    def rows(self) -> Array:
        return np.argsort(self.values, kind="stable")

    @cached_property
    def codes(self) -> Array:
        codes = np.empty(len(self.rows), dtype=int)
        codes[self.rows] = np.cumsum(np.diff(self.values[self.rows], prepend=np.nan) != 0)
        return codes


@dataclass(frozen=True, eq=False)
class Walk:
    order: Order
    key: Key | None
    line: Array
    """The rows in turn, group after group, with -1 where a tick of the clock has no row."""

    @cached_property
    def slots(self) -> Array:
        slots = np.empty(len(self.order.values), dtype=int)
        slots[self.line[self.line >= 0]] = np.flatnonzero(self.line >= 0)
        return slots

    @cached_property
    def groups(self) -> Array:
        return np.zeros(len(self.order.values), dtype=int) if self.key is None else self.key.codes

    @cached_property
    def places(self) -> Array:
        """How many rows of its group come before each row."""
        rows = self.line[self.line >= 0]
        steps = np.arange(len(rows))
        places = np.empty(len(rows), dtype=int)
        places[rows] = steps - np.maximum.accumulate(np.where(np.diff(self.groups[rows], prepend=-1) != 0, steps, 0))
        return places

    def shifted(self, rows: Array, shift: int) -> Array:
        """The rows `shift` places later in the same group, or -1."""
        slots = self.slots[rows] + shift
        found = self.line[np.clip(slots, 0, len(self.line) - 1)]
        return np.where((slots >= 0) & (slots < len(self.line)) & (self.groups[found] == self.groups[rows]), found, -1)

    def describe(self, kind: str, **fields: object) -> Fact:
        return fact(kind, same=self.key and self.key.origin, order=self.order.origin, **fields)


def walks_of(table: Table, most: int) -> list[Walk]:
    """The likeliest first: the keys whose rows an order tells apart, and then those high in both lists."""
    orders, keys = list(orders_of(table))[:MOST_ORDERS], [None, *table.keys]
    moments = [*table.dates, *(table.task.plan["keys"] if table.split == "time" else ())]
    ranked: list[tuple[float, Order, Key | None]] = []
    for along, within in grids_of(table):
        if within.name not in moments:
            known = (order for order in orders if order.columns == [along.name])
            order = next(known, None) or sorted_by(table, [along], False)
            ranked.append((1.5, order, key_of(within)))
            # Read line by line, a grid has the units beside a row's own at fixed distances too.
            ranked.append((2.0, sorted_by(table, [along, within], order.is_time), None))
    for first, order in enumerate(orders):
        for second, key in enumerate(keys):
            # The rows of one moment have no order but the file's.
            barred = {*order.columns, *(moments if order.columns and not order.is_time else ())}
            if key is None or not (barred & set(key.columns) or (key.is_of_pairs and not is_sequence(order, key))):
                rank = (first + 1) * (second + 1)
                ranked.append((min(rank, 2) if key and first < 6 and numbers_rows(order, key) else rank, order, key))
    walks: dict[bytes, Walk] = {}
    for _, order, key in sorted(ranked, key=lambda entry: entry[0]):
        line = order.rows if key is None else order.rows[np.argsort(key.codes[order.rows], kind="stable")]
        is_within_moment = key is not None and not order.columns and set(key.columns) <= set(moments)
        walk = Walk(replace(order, is_time=False) if is_within_moment else order, key, line)
        for found in filter(None, (walk, by_clock(walk))):
            walks.setdefault(found.line.tobytes() + str(key and key.columns).encode(), found)
        if len(walks) >= most:
            break
    return list(walks.values())


def grids_of(table: Table) -> Iterator[tuple[Signal, Signal]]:
    """Pairs of columns that give each row a place of its own, as a unit and a step do, whatever they are called."""
    size = len(table.is_test)
    axes = [s for s in table.signals.values() if 2 < len(s.levels) <= size / 2 and s.filled.all() and is_whole(s)]
    # The chance that two rows have the same value.
    alike = {signal: float(((signal.counts / size) ** 2).sum()) for signal in axes}
    found = []
    for one, other in combinations(sorted(axes, key=alike.__getitem__)[:MOST_AXES], 2):
        by_chance = alike[one] * alike[other] * size**2 / 2
        if RARER <= by_chance <= 2 * size:
            shared = size - len(pd.unique(one.codes * len(other.levels) + other.codes))
            if RARER * shared <= min(by_chance, size):
                found.append((by_chance, one, other))
    for _, one, other in sorted(found, key=lambda grid: -grid[0])[:MOST_GRIDS]:
        yield from ((along, within) for along, within in ((other, one), (one, other)) if is_numbered(along))


def is_numbered(signal: Signal) -> bool:
    return signal.numbers is not None or bool(re.search(r"\d", signal.words[0]))


def is_epoch(signal: Signal) -> bool:
    """Whether the cells could be moments, in seconds or milliseconds."""
    if signal.numbers is None:
        return False
    low, high = np.nanmin(signal.numbers), np.nanmax(signal.numbers)
    return any(EPOCH[0] < low / unit and high / unit < EPOCH[1] and high - low > 86_400 * unit for unit in (1, 1_000))


def is_sequence(order: Order, key: Key) -> bool:
    """Whether one row of a pair comes after the other. If not they are rivals or partners, which `groups.py` judges."""
    return order.is_time and bool((order.codes != order.codes[key.mates]).mean() > 0.2)


def numbers_rows(order: Order, key: Key) -> bool:
    """As visits number an account's rows: both repeat, but hardly any two rows share both."""
    cells = order.codes.max() * (key.codes.max() + 1)
    if order.codes.max() > 0.9 * len(key.codes) or not 0.9 * len(key.codes) <= cells <= 30 * len(key.codes):
        return False
    return bool(joint_codes([order.codes, key.codes]).max() >= 0.99 * len(key.codes) - 1)


def by_clock(walk: Walk) -> Walk | None:
    if not walk.order.is_time:
        return None
    steps = np.diff(walk.order.values[walk.line])
    within = np.diff(walk.groups[walk.line]) == 0
    if not within.any() or not (steps[within] > 0).all():
        return None
    ticks = np.where(within, np.maximum(np.round(steps / np.quantile(steps[within], 0.2)), 1), 1)
    if not 1.005 * len(ticks) < ticks.sum() < SPARSEST_GRID * len(ticks):
        return None
    line = np.full(int(ticks.sum()) + 1, -1)
    line[np.append(0, np.cumsum(ticks)).astype(int)] = walk.line
    return Walk(walk.order, walk.key, line)


def orders_of(table: Table) -> Iterator[Order]:
    signals, is_timed = table.signals, table.split == "time"
    declared = [name for name in table.task.plan["keys"] if name in signals and is_timed]
    parts = [n for part in CALENDAR for n in signals if re.search(part, n, re.I) and not NOT_CALENDAR.search(n)]
    calendar = [name for name in dict.fromkeys(parts) if is_whole(signals[name]) or name in table.dates]
    named = [n for n, s in signals.items() if TIME_NAME.search(n) and not NOT_CALENDAR.search(n) and is_whole(s)]
    stamps = [*table.dates, *(name for name, s in signals.items() if name not in table.hidden and is_epoch(s))]
    # The split may go by years, while a counter of any name tells the order within them.
    coarse = max((len(signals[name].levels) for name in declared), default=len(table.is_test))
    finer = [n for n, s in signals.items() if n not in table.hidden and len(s.levels) > coarse and is_whole(s)]
    finer = [n for n in finer if signals[n].numbers is not None and correlation(signals[n].ranks, table.time) > IN_STEP]
    times = [declared, finer[:1], calendar[:6], *([name] for name in [*stamps[:3], *named[:3]])]
    for names in dict.fromkeys(tuple(names) for names in times if names):
        yield sorted_by(table, [signals[name] for name in names], True)
    yield Order(fact("file-order"), np.arange(len(table.is_test), dtype=float), is_timed, [])
    yield sorted_by(table, [table.task.rows.ids], is_timed)
    others = [
        signal
        for name, signal in signals.items()
        if name not in table.hidden or (is_whole(signal) and signal.numbers is not None)
        if [name] not in times and name not in table.content and len(signal.levels) > 2
        if is_numbered(signal)
    ]
    # A counter is whole, a running total has a value for each row, and either may part the two files.
    others.sort(key=lambda s: (not parts_files(table, s.ranks), not is_whole(s), -len(s.levels)))
    for signal in others:
        yield sorted_by(table, [signal], False)


def parts_files(table: Table, ranks: Array) -> bool:
    return bool(abs(np.nanmean(ranks[table.is_test]) - np.nanmean(ranks[~table.is_test])) > 0.4)


def sorted_by(table: Table, signals: list[Signal], is_time: bool) -> Order:
    values = sortable(signals[0])
    for signal in signals[1:]:
        values = ranks_of(values) + ranks_of(sortable(signal)) / (2 * len(values))
    if len(signals) > 1:
        values = np.unique(values, return_inverse=True)[1].astype(float)
    if is_time and table.split == "time" and np.nanmean(values[table.is_test]) < np.nanmean(values[~table.is_test]):
        ranks = ranks_of(values)
        values = -values if parts_files(table, ranks) else values
    origin = fact("sorted-by", columns=[signal.origin for signal in signals])
    return Order(origin, values, is_time, [signal.name for signal in signals if signal.name in table.signals])
