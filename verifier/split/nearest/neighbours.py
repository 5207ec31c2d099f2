"""What every view reports about the training rows that lie nearest to a row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]
Floats = NDArray[np.floating[Any]]

# A copy stands out from the row in this place, which is far enough back to survive a few copies of one original.
REFERENCE_RANK = 6


@dataclass
class Neighbours:
    """For each row that was looked up."""

    # Training rows, nearest first: REFERENCE_RANK of them.
    nearest: Indexes
    # How far the nearest stands out from the last, scaled so that 1 is what a copy reaches and chance rarely does.
    closeness: Floats
    # A second opinion on the same scale, for data whose natural near repeats drown out the first.
    isolation: Floats


def best_candidates(candidates: Indexes, similarity: Floats, own: Indexes) -> tuple[Indexes, Floats]:
    """Keeps each row's most similar candidates, once each, and never the row itself (`own`; -1 for a test row)."""
    order = np.argsort(candidates, axis=1, kind="stable")
    candidates, similarity = np.take_along_axis(candidates, order, 1), np.take_along_axis(similarity, order, 1)
    unusable = candidates == own[:, None]
    unusable[:, 1:] |= candidates[:, 1:] == candidates[:, :-1]
    similarity = np.where(unusable, similarity.min(axis=1, keepdims=True) - 1e-6, similarity)
    order = np.argsort(-similarity, axis=1, kind="stable")[:, :REFERENCE_RANK]
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(similarity, order, 1)
