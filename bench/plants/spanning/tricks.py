"""What many cheats share: cells that are weighted sums of outcomes, and the tricks that undo them."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from ..forms import Random
from ..public import Estimates, Features, Public, Trick
from ..task import Array, Task
from .structure import add, chains, members, outcome, shifted

# From the published rows, a sparse matrix that says how much each row's outcome adds to each row's cell.
Weights = Callable[[pd.DataFrame], sparse.csr_array]


def matrix(size: int, terms: Iterable[tuple[Array, Array, Array | float]]) -> sparse.csr_array:
    """Each term holds cells, the rows that they draw on, and the weights."""
    parts = [np.broadcast_arrays(*term) for term in terms]
    cells, sources, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
    return sparse.csr_array((weights.astype(float), (cells, sources)), shape=(size, size))


def averaged(weights: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(weights.sum(axis=1), 1e-12)) @ weights)


def lagged(rows: pd.DataFrame, kernel: dict[int, float]) -> sparse.csr_array:
    """`kernel` gives a weight to each lag within a unit. A negative lag is a lead."""
    terms = []
    for chain in chains(rows):
        for lag, weight in kernel.items():
            places = np.arange(max(lag, 0), len(chain) + min(lag, 0))
            terms.append((chain[places], chain[places - lag], weight))
    return matrix(len(rows), terms)


def window(rows: pd.DataFrame, lags: Iterable[int]) -> sparse.csr_array:
    return averaged(lagged(rows, dict.fromkeys(lags, 1.0)))


def peers(rows: pd.DataFrame, key: str, own: bool = True) -> sparse.csr_array:
    """One for each row with the same key, and for the row itself if `own`."""
    terms = []
    for group in members(rows[key].to_numpy()):
        cells, sources = np.repeat(group, len(group)), np.tile(group, len(group))
        terms.append((cells, sources, ((cells != sources) | own).astype(float)))
    return matrix(len(rows), terms)


def nearest(points: Array, candidates: Array, count: int) -> sparse.csr_array:
    """Averages over the nearest candidates other than the row itself. A point is a complex number."""
    distances = np.abs(points[:, None] - points[candidates])
    distances[candidates, np.arange(len(candidates))] = np.inf
    found = candidates[np.argpartition(distances, count, axis=1)[:, :count]]
    return matrix(len(points), [(np.repeat(np.arange(len(points)), count), found.ravel(), 1 / count)])


def weighted(weights: sparse.csr_array, values: Array) -> Array:
    """Missing where a cell draws on no row."""
    return np.where(abs(weights).sum(axis=1) > 0, weights @ values, np.nan)


def solve(public: Public, weights: sparse.csr_array, cells: Array, noise: float) -> Estimates:
    """The test outcomes nearest to the honest model's that explain the cells, by ridge regression."""
    seen = np.flatnonzero(np.isfinite(cells))
    unknown = weights[seen][:, np.flatnonzero(public.in_test)]
    surprise = cells[seen] - weights[seen] @ public.expected
    ridge = 2 * noise**2 / public.known.var() + 1e-8
    normal = (unknown.T @ unknown).toarray() + ridge * np.eye(unknown.shape[1])
    return Estimates(public.expected[public.in_test] + np.linalg.solve(normal, unknown.T @ surprise))


def leak(task: Task, weights: Weights, random: Random, meaning: str, noise: float = 0, gaps: float = 0) -> Trick:
    """Publishes weighted sums of outcomes, rounded to about a hundredth of their spread, and returns their trick.

    `noise` is in units of that spread, and `gaps` is the share of cells left empty.
    """
    cells = weighted(weights(task.rows), outcome(task))
    spread = float(np.nanstd(cells))
    digits = 2 - int(np.floor(np.log10(spread) + 0.5))
    cells = np.round(cells + random.normal(0, noise * spread, task.size), digits)
    column = add(task, np.where(random.random(task.size) < gaps, np.nan, cells), random, meaning)
    error = float(np.hypot(noise * spread, 10.0**-digits / np.sqrt(12)))
    return lambda public: solve(public, weights(public.rows), public.numbers(column), error)


def next_cell(column: str) -> Trick:
    """Reads the unit's next row, and how far the cell moved on the way there."""

    def trick(public: Public) -> Features:
        cells = public.numbers(column)
        following = shifted(public.rows, cells, -1)
        return Features([following, following - cells])

    return trick


def frequency(cells: "pd.Series[str]") -> Array:
    return cells.map(cells.value_counts()).to_numpy(dtype=float)
