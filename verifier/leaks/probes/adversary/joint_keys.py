"""Keys that two columns hold between them: a place on a map, or the moment from which an age is counted."""

from __future__ import annotations

from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..facts import fact
from ..signals import Signal
from .relations import Space
from .table import Source, Table, is_whole

# A neighbour is of the clump if it is this many times nearer than the last of so many neighbours.
TIGHTER, NEIGHBOURS = 20, 12
# Of all rows. By chance, or along a street, far fewer have such a neighbour.
LEAST_SHARE = 0.5
MOST_SPACES, JUDGED_ROWS = 3, 300
STARTED_ROWS, FEWEST_TICKS, MOST_COUNTS = 5_000, 100, 6
# This share of the rows repeat a start, beyond those that would by chance.
LEAST_SHARED = 0.15


def add_clumps(table: Table, spaces: list[Space]) -> None:
    """Points that lie far closer to each other than to the rest are one place, recorded with a little noise."""
    for signals, points in spaces[:MOST_SPACES] if len(table.is_test) > JUDGED_ROWS else ():
        tree = KDTree(points, balanced_tree=False)
        distances = tree.query(points[table.shuffled[:JUDGED_ROWS]], NEIGHBOURS)[0]
        if ((distances[:, 1] > 0) & (TIGHTER * distances[:, 1] < distances[:, -1])).mean() < LEAST_SHARE:
            continue
        distances, near = tree.query(points, NEIGHBOURS)
        rows, places = np.nonzero(TIGHTER / 2 * distances < distances[:, -1:])
        graph = sparse.csr_matrix((np.ones(len(rows)), (rows, near[rows, places])), (len(points),) * 2)
        origin = fact("clump", columns=[signal.origin for signal in signals])
        clumps = [f"c{clump}" for clump in connected_components(graph, directed=False)[1]]
        table.add(Signal.of_text(origin, clumps), Source([signal.name or "" for signal in signals]))


def add_starts(table: Table) -> None:
    """A time less an age, such as a card's or a machine's uptime, is the same on all of an entity's rows."""
    rows = table.shuffled[:STARTED_ROWS]
    many = [s for name, s in table.signals.items() if name not in table.hidden and len(s.levels) > FEWEST_TICKS]
    counts = [(s, s.numbers) for s in many if s.numbers is not None and s.name not in table.dates and is_whole(s)]
    counts = sorted(counts, key=lambda count: -len(count[0].levels))[:MOST_COUNTS]
    clocks = [(s, np.floor(table.dates[s.name] * n + 1e-3)) for s in many if s.name in table.dates for n in (1, 86_400)]
    for (clock, ticks), (age, elapsed) in [*product(clocks[:MOST_COUNTS], counts), *combinations(counts, 2)]:
        real, chance = (
            len(rows) - len(pd.unique(ticks[rows] - elapsed[others])) for others in (rows, np.roll(rows, 1))
        )
        if real > chance + LEAST_SHARED * len(rows):
            origin = fact("undone", of=clock.origin, word="less", by=age.origin)
            table.add(Signal.of_numbers(origin, ticks - elapsed), Source([age.name or ""]))
