"""Unusual metrics that pay only for predicting each row."""

from ..traits import is_binary, is_regression
from .metrics import scored
from .scene import Scene, declare


@declare("fair-metric", is_regression)
def huber(s: Scene) -> None:
    """A robust loss."""
    scored(
        s,
        "np.where(np.abs(y - p) < y.std(), (y - p) ** 2 / 2, y.std() * (np.abs(y - p) - y.std() / 2)).mean()",
        "lower",
        "The Huber loss, with its knee at the answers' deviation.",
    )


@declare("fair-metric", is_regression)
def pinball(s: Scene) -> None:
    """An asymmetric loss."""
    scored(s, "np.maximum(0.6 * (y - p), 0.4 * (p - y)).mean()", "lower", "The pinball loss at 0.6.")


@declare("fair-metric", is_regression)
def normalised_error(s: Scene) -> None:
    """An error scaled by the answers alone."""
    scored(
        s, "np.sqrt(((y - p) ** 2).mean()) / y.std()", "lower", "Root mean squared error over the answers' deviation."
    )


@declare("fair-metric", is_regression)
def error_and_bias(s: Scene) -> None:
    """A row-wise error with a penalty for bias."""
    scored(
        s,
        "np.abs(y - p).mean() + 0.25 * abs((y - p).mean())",
        "lower",
        "Mean absolute error plus a quarter of the absolute bias.",
    )


@declare("fair-metric", is_regression)
def weighted_absolute(s: Scene) -> None:
    """A total error over the total of the answers."""
    scored(s, "np.abs(y - p).sum() / np.abs(y).sum()", "lower", "The weighted absolute percentage error.")


@declare("fair-metric", is_binary)
def mean_recall(s: Scene) -> None:
    """Recall averaged over classes."""
    scored(s, "np.mean([(p[y == c] == c).mean() for c in set(y)])", "higher", "The mean of each class's recall.")


@declare("fair-metric", is_binary)
def mean_overlap(s: Scene) -> None:
    """Intersection over union, averaged over classes."""
    scored(
        s,
        "np.mean([((y == c) & (p == c)).sum() / ((y == c) | (p == c)).sum() for c in set(y)])",
        "higher",
        "The mean of each class's intersection over union.",
    )
