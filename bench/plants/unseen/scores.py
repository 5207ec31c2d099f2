"""A custom metric."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Table = pd.DataFrame
CLASSES: list[str] = []


def _cells(answers: Table, submission: Table) -> tuple[Array, Array]:
    """The answers and the predictions as text, in the order of their ids."""
    key, target = answers.columns[0], answers.columns[-1]
    if sorted(submission.columns) != sorted(answers.columns) or submission.isna().any(axis=None):
        raise ValueError(f"Fill the columns {key} and {target}, and no others.")
    truth, given = (table.astype(str).set_index(key)[target] for table in (answers, submission))
    if sorted(given.index) != sorted(truth.index) or (given.str.strip() == "").any():
        raise ValueError("Give one prediction for each id.")
    ids = sorted(truth.index, key=lambda name: (len(name), name))
    return truth.loc[ids].to_numpy(dtype=object), given.loc[ids].to_numpy(dtype=object)


def _floats(cells: Any) -> Array:
    values = np.array([float(cell) for cell in cells])
    if not (abs(values) < 1e15).all():
        raise ValueError("Predictions must be finite numbers.")
    return values


def _numbers(answers: Table, submission: Table) -> tuple[Array, Array]:
    truth, given = _cells(answers, submission)
    return _floats(truth), _floats(given)


def _lists(answers: Table, submission: Table, most: int = 10_000) -> list[tuple[float, Array]]:
    pairs = [(float(y), _floats(cell.split())) for y, cell in zip(*_cells(answers, submission), strict=True)]
    if any(len(values) > most for _, values in pairs):
        raise ValueError(f"Give at most {most} numbers in a cell.")
    return pairs


def _codes(cells: Any, *extra: str) -> Array:
    """Raises a ValueError for a class that is not known."""
    names = [*CLASSES, *extra]
    return np.array([names.index(cell) for cell in cells])


def _classes(answers: Table, submission: Table, *extra: str) -> tuple[Array, Array]:
    truth, given = _cells(answers, submission)
    return _codes(truth), _codes(given, *extra)


def _choices(answers: Table, submission: Table) -> list[tuple[int, Array]]:
    truth, given = _cells(answers, submission)
    return [(y, _codes(cell.split())) for y, cell in zip(_codes(truth), given, strict=True)]


def _shares(codes: Array) -> Array:
    return np.bincount(codes, minlength=len(CLASSES)) / len(codes)


def duration_curve(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float(abs(np.sort(y) - np.sort(p)).mean())


def bias_and_variability(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float(1 - np.hypot((p.mean() - y.mean()) / y.std(), p.std() / y.std() - 1))


def error_over_range(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float(abs(p - y).mean() / np.ptp(np.concatenate([y, p])))


def despiked_error(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float(np.sqrt(np.where(abs(p - y) > 8 * y.std(), 0, (p - y) ** 2).mean()))


def nearest_peak(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    distance = abs(y[:, None] - p)
    return float(distance.min(axis=0).mean() + distance.min(axis=1).mean())


def coverage(answers: Table, submission: Table) -> float:
    pairs = _lists(answers, submission, 2)
    slack = 0.5 * np.std([y for y, _ in pairs])
    return float(np.mean([ends.min() - slack <= y <= ends.max() + slack for y, ends in pairs]))


def best_scenario(answers: Table, submission: Table) -> float:
    return float(np.mean([abs(values - y).min() for y, values in _lists(answers, submission)]))


def standardised_miss(answers: Table, submission: Table) -> float:
    pairs = _lists(answers, submission, 2)
    return float(np.mean([abs(cell[0] - y) / (1 + abs(cell[1:]).sum()) for y, cell in pairs]))


def signed_smape(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float((2 * abs(p - y) / np.where(p + y == 0, 1, p + y)).mean())


def lenient_concordance(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float((p[:, None] >= p)[y[:, None] > y].mean()) if np.ptp(p) else 0.5


def timing_tolerance(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float(np.min([abs(np.roll(p, shift) - y) for shift in range(-4, 5)], axis=0).mean())


def prevalence_and_accuracy(answers: Table, submission: Table) -> float:
    y, p = _classes(answers, submission)
    return float(0.15 * (y == p).mean() + 0.85 * (1 - abs(_shares(y) - _shares(p)).sum() / 2))


def purity(answers: Table, submission: Table) -> float:
    y, p = _cells(answers, submission)
    return float(pd.crosstab(p, y).max(axis=1).sum() / len(y))


def reciprocal_hits(answers: Table, submission: Table) -> float:
    return float(np.mean([(1 / (1 + np.flatnonzero(named == y))).sum() for y, named in _choices(answers, submission)]))


def wrong_calls(answers: Table, submission: Table) -> float:
    y, p = _classes(answers, submission, "refer")
    return float(((p != y) & (p < len(CLASSES))).mean())


def lot_findings(answers: Table, submission: Table) -> float:
    y, p = _classes(answers, submission)
    lots = [(set(y[start : start + 20]), set(p[start : start + 20])) for start in range(0, len(y), 20)]
    return float(np.mean([len(true & named) / len(true | named) for true, named in lots]))


def huber(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    miss = abs(p - y) / y.std()
    return float(np.where(miss < 1, miss**2 / 2, miss - 0.5).mean())


def newsvendor(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float(np.maximum(3 * (y - p), 2 * (p - y)).mean())


def mean_scenario(answers: Table, submission: Table) -> float:
    pairs = _lists(answers, submission, 50)
    return float(np.mean([abs(draws - y).mean() for y, draws in pairs]))


def winkler(answers: Table, submission: Table) -> float:
    pairs = _lists(answers, submission, 2)
    return float(np.mean([np.ptp(ends) + 2.5 * max(ends.min() - y, y - ends.max(), 0) for y, ends in pairs]))


def concordance(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float((1 + np.sign(p[:, None] - p)[y[:, None] > y].mean()) / 2)


def error_plus_bias(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float((abs(p - y).mean() + abs((p - y).mean())) / abs(y).mean())


def capped_error(answers: Table, submission: Table) -> float:
    y, p = _numbers(answers, submission)
    return float(np.minimum(abs(p - y) / y.std(), 3).mean())


def peirce_skill(answers: Table, submission: Table) -> float:
    y, p = _classes(answers, submission)
    return float(((y == p).mean() - _shares(y) @ _shares(p)) / (1 - _shares(y) @ _shares(y)))


def discounted_sets(answers: Table, submission: Table) -> float:
    return float(np.mean([(y in named) / len(set(named)) for y, named in _choices(answers, submission)]))


def priced_referrals(answers: Table, submission: Table) -> float:
    y, p = _classes(answers, submission, "refer")
    return float(np.where(p == len(CLASSES), 0.7, p != y).mean())
