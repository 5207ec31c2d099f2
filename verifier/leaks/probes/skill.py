"""Simple predictors, and their skill on rows that did not fit them. Skill is 0 for a constant and 1 for perfect."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .signals import Array

# Fewer rows than this, or fewer outside the commonest class, could be matched by luck among thousands of signals.
FEWEST_ROWS = 20
FEWEST_IN_MINORITY = 8
# Classes count equally, so that a rare class is not ignored, except that one smaller than this counts for less.
FULL_CLASS_ROWS = 30

Predictor = Callable[[Array, Array], Array]
"""Fits on the first rows and predicts the second: a class or -1, or a number or NaN."""


@dataclass(frozen=True)
class Score:
    skill: float = 0.0
    rows: int = 0
    accuracy: float = 0.0
    plain_skill: float = 0.0
    """Without weighing classes equally."""
    sure_skill: float = 0.0
    """Lowered by about two standard errors."""


def class_weights(classes: Array) -> Array:
    return np.asarray(1 / np.maximum(np.bincount(classes), FULL_CLASS_ROWS))[classes]


def class_score(predicted: Array, truth: Array) -> Score:
    """The share of a constant's errors that the predictions avoid, over the rows that have one."""
    scored = (predicted >= 0) & (truth >= 0)
    predicted, truth = predicted[scored], truth[scored]
    minority = len(truth) - np.bincount(truth).max(initial=0)
    if len(truth) < FEWEST_ROWS or minority < FEWEST_IN_MINORITY:
        return Score()
    weights, wrong = class_weights(truth), predicted != truth
    blind = weights.sum() - np.bincount(truth, weights).max()
    skill = 1 - weights[wrong].sum() / blind
    doubt = 2 * np.sqrt((weights[wrong] ** 2).sum()) / blind
    return Score(skill, len(truth), 1 - wrong.mean(), 1 - wrong.sum() / minority, skill - doubt)


def number_score(predicted: Array, truth: Array) -> Score:
    """R², or R² without the target's extremes if lower: a few outliers can flatter any column that grows with them."""
    scored = ~np.isnan(predicted + truth)
    errors, truth = (predicted - truth)[scored] ** 2, truth[scored]
    if len(truth) < FEWEST_ROWS:
        return Score()
    spread = (truth - truth.mean()) ** 2
    trimmed = len(truth) // 200
    usual = np.argpartition(spread, -trimmed - 1)[: len(truth) - trimmed]
    if spread.sum() <= 0 or (truth != np.median(truth)).sum() < FEWEST_IN_MINORITY:
        return Score()
    left = errors.sum() / spread.sum()
    if truth[usual].var() > 0:
        left = max(left, errors[usual].mean() / truth[usual].var())
    return Score(1 - left, len(truth), 0, 1 - left, 1 - left * np.exp(4 / np.sqrt(len(truth))))


def cross_fit(predictor: Predictor, rows: Array) -> Array:
    """Predicts each half of the rows from the other."""
    second = predictor(rows[0::2], rows[1::2])
    predicted = np.empty(len(rows), dtype=second.dtype)
    predicted[0::2], predicted[1::2] = predictor(rows[1::2], rows[0::2]), second
    return predicted


def class_lookup(codes: Array, classes: Array, balanced: bool = True) -> Predictor:
    """The likeliest class of each level. Rows must be filled on both sides."""

    def predict(fit: Array, scored: Array) -> Array:
        width, size = int(classes.max()) + 1, int(codes.max()) + 1
        cells = codes[fit] * width + classes[fit]
        weights = class_weights(classes[fit]) if balanced else np.ones(len(fit))
        if size * width <= 50_000:
            table = np.bincount(cells, weights, size * width).reshape(size, width)
            return np.asarray(np.where(table.any(axis=1), table.argmax(axis=1), -1)[codes[scored]])
        cells, inverse = np.unique(cells, return_inverse=True)
        cells = cells[np.argsort(np.bincount(inverse, weights), kind="stable")]
        best = np.full(size, -1)
        best[cells // width] = cells % width
        return np.asarray(best[codes[scored]])

    return predict


def mean_lookup(codes: Array, values: Array) -> Predictor:
    def predict(fit: Array, scored: Array) -> Array:
        size = int(codes.max()) + 1
        return np.asarray(group_means(codes[fit], values[fit], size)[codes[scored]])

    return predict


def nearest_value(numbers: Array, truth: Array) -> Predictor:
    """The answer of the row with the closest number, which follows any function, however jagged."""

    def predict(fit: Array, scored: Array) -> Array:
        levels, first = np.unique(numbers[fit], return_index=True)
        return np.asarray(truth[fit[first]][np.searchsorted((levels[1:] + levels[:-1]) / 2, numbers[scored])])

    return predict


def nearest_centre(numbers: Array, classes: Array) -> Predictor:
    """The class whose mean is closest, which is the best rule for a label with noise added."""

    def predict(fit: Array, scored: Array) -> Array:
        centres = group_means(classes[fit], numbers[fit], 0)
        order = np.argsort(centres)[: np.count_nonzero(~np.isnan(centres))]
        return np.asarray(order[np.searchsorted((centres[order][1:] + centres[order][:-1]) / 2, numbers[scored])])

    return predict


def line(numbers: Array, values: Array) -> Predictor:
    def predict(fit: Array, scored: Array) -> Array:
        centre = numbers[fit].mean()
        centred = numbers[fit] - centre
        slope = centred @ values[fit] / (centred @ centred or 1)
        return np.asarray(values[fit].mean() + slope * (numbers[scored] - centre))

    return predict


def group_means(codes: Array, values: Array, size: int) -> Array:
    return np.asarray(np.bincount(codes, values, size) / np.bincount(codes, minlength=size))


def standardised(matrix: Array) -> Array:
    """Columns with mean 0 and variance 1. Blanks, and constant columns, become 0."""
    # Each column is made contiguous, since NumPy is slow to sum down the rows of a narrow matrix.
    columns = np.array(matrix.T, dtype=matrix.dtype if matrix.dtype.kind == "f" else float, order="C")
    blank = np.isnan(columns)
    blanks = np.count_nonzero(blank, axis=-1, keepdims=True) if blank.any() else None
    if blanks is None:
        columns -= columns.sum(axis=-1, keepdims=True) / max(len(matrix), 1)
    else:
        np.putmask(columns, blank, 0)
        columns -= columns.sum(axis=-1, keepdims=True) / np.maximum(len(matrix) - blanks, 1)
        np.putmask(columns, blank, 0)
    spread = np.sqrt(np.einsum("...i,...i->...", columns, columns) / max(len(matrix), 1))[..., None]
    # Rounding leaves a constant column a little off its own mean.
    is_varied = (
        np.isfinite(spread) & (spread > 0) & (np.abs(columns.sum(axis=-1, keepdims=True)) < 0.01 * spread * len(matrix))
    )
    columns /= spread
    columns[~is_varied[..., 0]] = 0
    return columns.T


def correlation(first: Array, second: Array) -> float:
    known = ~np.isnan(first + second)
    if known.sum() < 3:
        return 0.0
    first, second = first[known] - first[known].mean(), second[known] - second[known].mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) or 1))


def agreement(cells: Array, classes: Array) -> float:
    """How much likelier two rows are to share a class if they share a cell, from 0 to 1. A quick screen."""
    width = int(classes.max()) + 1

    def pairs(codes: Array) -> float:
        counts = np.bincount(codes) if codes.max() < 50_000 else np.unique(codes, return_counts=True)[1]
        return float(counts @ counts - len(codes))

    sharing, chance = pairs(cells), pairs(classes) / (len(classes) * (len(classes) - 1) or 1)
    if sharing < FEWEST_ROWS or chance >= 1:
        return 0.0
    return (pairs(cells * width + classes) / sharing - chance) / (1 - chance)
