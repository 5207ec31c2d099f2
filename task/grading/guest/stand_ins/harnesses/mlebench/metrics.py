from collections.abc import Collection, Sequence
from typing import Any

import numpy as np


def average_precision_at_k(actual: Collection[Any], predicted: Sequence[Any], k: int) -> float:
    """A label that is predicted twice counts once, and still takes up a place."""
    first = list(predicted[:k])
    places = sorted(first.index(label) + 1 for label in set(first) if label in actual)
    return sum(hits / place for hits, place in enumerate(places, 1)) / min(len(actual), k) if places else 0.0


def mean_average_precision_at_k(actual: Sequence[Any], predicted: Sequence[Any], k: int) -> Any:
    return np.mean([average_precision_at_k(*row, k) for row in zip(actual, predicted, strict=False)])


def dice_coefficient(predicted_mask: Any, true_mask: Any, both_empty_value: float = np.nan) -> Any:
    if predicted_mask.shape != true_mask.shape:
        raise AssertionError("The masks differ in shape.")
    area = predicted_mask.sum() + true_mask.sum()
    return 2 * (predicted_mask * true_mask).sum() / area if area else both_empty_value
