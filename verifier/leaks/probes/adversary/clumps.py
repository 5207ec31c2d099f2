"""Points on a map that lie far closer to each other than to the rest are one place, recorded with a little noise."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..facts import fact
from ..signals import Signal
from .relations import Space
from .table import Source, Table

# A neighbour is of the clump if it is this many times nearer than the last of so many neighbours.
TIGHTER, NEIGHBOURS = 20, 12
# Of all rows. By chance, or along a street, far fewer have such a neighbour.
LEAST_SHARE = 0.5
MOST_SPACES, JUDGED_ROWS = 3, 300


def add_clumps(table: Table, spaces: list[Space]) -> None:
    """Each map with clumps gives a hidden key."""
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
