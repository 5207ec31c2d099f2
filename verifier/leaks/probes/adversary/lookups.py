"""Any function of two cells, one in a row and one in the row beside it. A dial that wraps round is no line or curve."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from ..signals import Array, ranks_of
from ..skill import standardised
from .neighbours import cells_at
from .table import FOLDS
from .trial import Excuse, Study, Trial
from .walks import Walk

MOST_WALKS, MOST_FIELDS, MOST_TRIED = 4, 24, 2
BINS, NEAREST = 6, (5, 20)
# In standard errors, over about a thousand pairs of cells a walk.
SCREEN = 8


def trials(study: Study, walks: list[Walk]) -> Iterator[Trial]:
    rows = study.rows
    fields = [field for field in study.table.fields if field.is_number and not field.is_undone][:MOST_FIELDS]
    if not fields:
        return
    ranks = np.column_stack([ranks_of(field.matrix[:, 0]) for field in fields])
    left, own = standardised(study.luck[rows]), indicators(ranks[rows])
    alone = explained(own, np.ones((len(rows), 1), dtype=np.float32), left, 1)
    found = []
    for walk in walks[:MOST_WALKS]:
        following = indicators(cells_at(ranks, walk.shifted(rows, 1)))
        scores = (explained(own, following, left, BINS) - alone) / np.sqrt(2 * BINS**2 * left.shape[1])
        mine, theirs = np.unravel_index(scores.argmax(), scores.shape)
        found.append((scores.max(), walk, mine, theirs))
    for score, walk, mine, theirs in sorted(found, key=lambda entry: -entry[0])[:MOST_TRIED]:
        if score < SCREEN:
            return
        before, same, after = (
            by_nearest(study, np.column_stack([ranks[rows, mine], cells_at(ranks, walk.shifted(rows, s))[:, theirs]]))
            for s in (-1, 0, 1)
        )
        field, reached = fields[theirs], ~np.isnan(after[:, 0])
        means = walk.describe("cells-around", columns=[field.origin])
        # A smooth column says as much in the row before as in the row after.
        excuses = [Excuse([before])]
        yield Trial(
            "target-in-other-row", means, [after], field.columns, field.file, [same], [], excuses, reached, True
        )


def indicators(ranks: Array) -> Array:
    """`BINS` columns for each column of ranks."""
    return np.asarray((np.floor(ranks * BINS)[:, :, None] == np.arange(BINS)).reshape(len(ranks), -1), dtype=np.float32)


def explained(own: Array, other: Array, left: Array, other_bins: int) -> Array:
    """For each pair of columns, the error that a table of their bins explains beyond chance."""
    counts = own.T @ other
    squares = sum(((own * column[:, None].astype(np.float32)).T @ other) ** 2 for column in left.T)
    cells = np.where(counts > 0, squares / np.maximum(counts, 1) - left.shape[1], 0)
    return np.asarray(cells.reshape(len(cells) // BINS, BINS, -1, other_bins).sum(axis=(1, 3)))


def by_nearest(study: Study, points: Array) -> Array:
    """The mean label and error of the nearest rows in the other folds."""
    known, folds = ~np.isnan(points).any(axis=1), study.clusters % FOLDS
    values = np.hstack([study.truth[study.rows], study.left[study.rows]])
    means = np.full((len(points), len(NEAREST) * values.shape[1]), np.nan)
    for fold in np.unique(folds[known]):
        held, fitted = known & (folds == fold), np.flatnonzero(known & (folds != fold))
        if len(fitted) > NEAREST[-1]:
            near = values[fitted[KDTree(points[fitted]).query(points[held], NEAREST[-1])[1]]]
            means[held] = np.hstack([near[:, :count].mean(axis=1) for count in NEAREST])
    return means
