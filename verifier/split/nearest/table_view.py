"""Near copies among table rows, by record linkage: two rows are alike by how unlikely their agreement is."""

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from .neighbours import REFERENCE_RANK, Floats, Indexes, Neighbours, best_candidates

# A copy's agreement is e to this power less likely than its reference neighbour's. Chance gaps average 2 to 3.
COPY_NATS = 8.0
# In standard deviations, a jittered copy is at most this share of its reference neighbour's distance away.
COPY_RATIO = 0.15
# Each tree searches a few columns, so that some tree misses a changed cell and none is slowed by many dimensions.
TREES = 6
TREE_COLUMNS = 5
# Past this many columns, small chance agreements add up to gaps as large as a copy's.
MOST_COLUMNS = 24


def table_neighbours(rows: pd.DataFrame, pool: Indexes, queries: Indexes, own: Indexes) -> Neighbours:
    described = [describe(rows[name]) for name in rows]
    information = np.array([-np.log(high - low).mean() for low, high, _, _ in described])
    kept = np.argsort(-information, kind="stable")[:MOST_COLUMNS]
    places = np.column_stack([described[column][2] for column in kept])
    candidates = np.hstack([search(places[:, columns], pool, queries) for columns in subspaces(information[kept])])

    evidence = np.zeros(candidates.shape, np.float32)
    squares = np.zeros(candidates.shape, np.float32)
    others, asked = pool[candidates], queries[:, None]
    for column in kept:
        low, high, place, ordered = described[column]
        # The share of all rows that lie between the two values, both included: the chance of agreeing this well.
        span = np.maximum(high[asked], high[others]) - np.minimum(low[asked], low[others])
        comparable = (ordered[asked] & ordered[others]) | (low[asked] == low[others])
        evidence -= np.where(comparable, np.log(span), 0)
        squares += np.where(comparable, (place[asked] - place[others]) ** 2, 1)
    distances = np.sqrt(1e-4 - best_candidates(candidates, -squares, own)[1])
    isolation = np.log(distances[:, 0] / distances[:, -1]) / np.log(COPY_RATIO)
    nearest, evidence = best_candidates(candidates, evidence, own)
    return Neighbours(nearest, (evidence[:, 0] - evidence[:, -1]) / np.float32(COPY_NATS), isolation)


def describe(column: pd.Series) -> tuple[Floats, Floats, Floats, np.ndarray]:
    """For each cell: the interval that its value takes up in the column, a place, and whether it is a number."""
    numeric = pd.api.types.is_float_dtype(column)
    codes = pd.factorize(column, sort=numeric, use_na_sentinel=False)[0]
    counts = np.bincount(codes)
    high = np.cumsum(counts)
    ordered = np.isfinite(column.to_numpy()) if numeric else np.zeros(len(column), bool)
    if ordered.any():
        values = column.to_numpy()
        place = np.where(ordered, (values - values[ordered].mean()) / (values[ordered].std() or 1), -5)
    else:
        place = np.random.default_rng(0).permutation(len(counts))[codes].astype(float)
    interval = [(bound[codes] / len(column)).astype(np.float32) for bound in (high - counts, high)]
    return interval[0], interval[1], place.astype(np.float32), ordered


def subspaces(information: np.ndarray) -> list[Indexes]:
    """Sets of columns that favour the informative ones, which come first. Each of those is left out once."""
    count = len(information)
    random = np.random.default_rng(0)
    chosen = [np.arange(min(count, TREE_COLUMNS + 3))]
    for left_out in range(min(count, TREES - 1) if count > 1 else 0):
        weights = np.delete(information, left_out) ** 2 + 1e-9
        rest = np.delete(np.arange(count), left_out)
        chosen.append(random.choice(rest, min(len(rest), TREE_COLUMNS), replace=False, p=weights / weights.sum()))
    return chosen


def search(places: Floats, pool: Indexes, queries: Indexes) -> Indexes:
    # A tree cannot split equal points, and would compare a query with every one of them.
    spread = places[pool] + np.random.default_rng(0).normal(0, 1e-4, (len(pool), places.shape[1]))
    tree = cKDTree(spread, balanced_tree=False, compact_nodes=False)
    return np.asarray(tree.query(places[queries], k=REFERENCE_RANK + 2, eps=1)[1], np.intp)
