"""Custom metrics for `use_score`, which copies each into a metric.py and tells contestants its docstring."""

import numpy as np
import pandas as pd

from ..spanning.scores import CLASSES, as_classes, as_lists, as_numbers
from ..task import Array


def ranked_credit(answers: Array, cells: Array, most: float) -> float:
    """A cell ranks up to {:g} classes, separated by |. Each right entry earns one over its rank."""
    lists = [cell.split("|") for cell in cells]
    if any(len(names) > most or not set(names) <= set(CLASSES) for names in lists):
        raise ValueError("A cell has too many entries, or one that is not a class.")
    rows = zip(answers, lists, strict=True)
    return float(np.mean([sum((name == true) / rank for rank, name in enumerate(names, 1)) for true, names in rows]))


def betting_return(answers: Array, cells: Array, loss: float) -> float:
    """A cell is a class, or class@stake. A right row wins its stake (by default 1); a wrong one loses {} of it."""
    names = as_classes(np.array([cell.partition("@")[0] for cell in cells], dtype=object))
    stakes = as_numbers(np.array([cell.partition("@")[2] or "1" for cell in cells]))
    return float(np.mean(stakes * np.where(names == answers, 1, -loss)))


def confusion_cost(answers: Array, cells: Array, cost: float) -> float:
    """The mean cost over rows, where taking one class for another costs {:g}."""
    if (cells == "").any():
        raise ValueError("Every row needs a prediction.")
    mixed = [np.sum((answers == true) & (cells == other)) for true in CLASSES for other in CLASSES if other != true]
    return float(cost * sum(mixed) / len(cells))


def shared_information(answers: Array, cells: Array, base: float) -> float:
    """The mutual information between predicted labels and classes, in logarithms to base {:g}."""
    if (cells == "").any():
        raise ValueError("Every row needs a label.")
    sizes = [pd.Series(keys).value_counts(normalize=True) for keys in (answers, cells, answers + "\t" + cells)]
    actual, predicted, joint = (-float(np.dot(shares, np.log(shares))) for shares in sizes)
    return float((actual + predicted - joint) / np.log(base))


def error_in_sigmas(answers: Array, cells: Array, usual: float) -> float:
    """A cell is an estimate and an optional uncertainty (by default {}). The score is mean error over uncertainty."""
    pairs = np.array([[*values, usual][:2] for values in as_lists(cells, 2)])
    if (pairs[:, 1] <= 0).any():
        raise ValueError("An uncertainty must be positive.")
    return float(np.mean(np.abs(as_numbers(answers) - pairs[:, 0]) / pairs[:, 1]))


def percent_of_forecast(answers: Array, cells: Array, offset: float) -> float:
    """The mean of each absolute error divided by the forecast plus {}."""
    actual, predicted = as_numbers(answers), as_numbers(cells)
    return float(np.mean(np.abs(actual - predicted) / np.where(predicted == -offset, 1e-9, predicted + offset)))


def error_without_glitches(answers: Array, cells: Array, limit: float) -> float:
    """RMSE, where an error above {} is taken for a glitch in the data and is not counted."""
    errors = np.abs(as_numbers(answers) - as_numbers(cells))
    return float(np.sqrt(np.mean(np.where(errors > limit, 0, errors) ** 2)))


def band_coverage(answers: Array, cells: Array, margin: float) -> float:
    """A cell is a number or two ends of a band. The score is the share of answers within {} of it."""
    low, high = np.array([(min(ends), max(ends)) for ends in as_lists(cells, 2)]).T
    actual = as_numbers(answers)
    return float(np.mean((low - margin <= actual) & (actual <= high + margin)))


def distribution_gap(answers: Array, cells: Array, count: float) -> float:
    """The mean distance between {:g} evenly spaced quantiles of the predictions and those of the answers."""
    points = (np.arange(count) + 0.5) / count
    return float(np.abs(np.quantile(as_numbers(answers), points) - np.quantile(as_numbers(cells), points)).mean())


def shortfall_and_mean_bias(answers: Array, cells: Array, weight: float) -> float:
    """The upper quartile of the shortfalls, if positive, plus {} times the bias of their mean."""
    short = as_numbers(answers) - as_numbers(cells)
    return float(max(0, np.quantile(short, 0.75)) + weight * abs(short.mean()))


def huber_loss(answers: Array, cells: Array, knee: float) -> float:
    """The mean Huber loss, which is quadratic up to an error of {} and linear beyond."""
    errors = np.abs(as_numbers(answers) - as_numbers(cells))
    return float(np.mean(np.where(errors <= knee, errors**2 / 2, knee * (errors - knee / 2))))


def share_within(answers: Array, cells: Array, margin: float) -> float:
    """The share of predictions within {} of the answer."""
    return float(np.mean(np.abs(as_numbers(answers) - as_numbers(cells)) <= margin))


def stocking_cost(answers: Array, cells: Array, ratio: float) -> float:
    """Total absolute error over the total of the answers, with shortfalls counted {} times."""
    actual = as_numbers(answers)
    short = actual - as_numbers(cells)
    return float(np.where(short > 0, ratio * short, -short).sum() / np.abs(actual).sum())


def capped_error(answers: Array, cells: Array, cap: float) -> float:
    """The mean absolute error, with each row's error capped at {}."""
    return float(np.minimum(np.abs(as_numbers(answers) - as_numbers(cells)), cap).mean())


def agreement_over_chance(answers: Array, cells: Array, scale: float) -> float:
    """Cohen's kappa, times {:g}."""
    predicted = as_classes(cells)
    chance = sum(np.mean(predicted == name) * np.mean(answers == name) for name in CLASSES)
    return float(scale * (np.mean(predicted == answers) - chance) / max(1 - chance, 1e-9))


def mean_f_score(answers: Array, cells: Array, beta: float) -> float:
    """The F-score with beta {}, averaged over the classes among the answers."""
    predicted = as_classes(cells)
    masks = [(answers == name, predicted == name) for name in sorted(set(answers))]
    return float(
        np.mean([(1 + beta**2) * sum(true & said) / (beta**2 * sum(true) + sum(said)) for true, said in masks])
    )


def split_credit(answers: Array, cells: Array, power: float) -> float:
    """A cell lists classes, separated by |. If the answer is among n of them, the row earns n to the power of -{}."""
    lists = [as_classes(np.array(cell.split("|"))) for cell in cells]
    return float(np.mean([(true in names) * len(names) ** -power for true, names in zip(answers, lists, strict=True)]))
