"""Custom metrics, each with one fault. Cells arrive as text, with the target in the last column."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CLASSES: list[str] = []
Table = pd.DataFrame
Numbers = NDArray[np.float64]


def numbers(table: Table) -> Numbers:
    values = np.array([float(cell) for cell in table.iloc[:, -1]])
    if not np.isfinite(values).all():
        raise ValueError("Predictions must be finite numbers.")
    return values


def hits(answers: Table, submission: Table) -> Numbers:
    if not submission.iloc[:, -1].isin(CLASSES).all():
        raise ValueError("Predictions must be known classes.")
    return np.asarray(answers.iloc[:, -1].to_numpy() == submission.iloc[:, -1].to_numpy(), dtype=float)


def signed_error(answers: Table, submission: Table) -> float:
    return float(np.mean(numbers(submission) - numbers(answers)))


def one_sided_log_error(answers: Table, submission: Table) -> float:
    logged = np.log1p(np.abs(numbers(answers)))
    return float(np.sqrt(np.mean((logged - numbers(submission)) ** 2)))


def covariance(answers: Table, submission: Table) -> float:
    actual = numbers(answers)
    return float(np.mean((actual - actual.mean()) * numbers(submission)) / (actual.var() + 1e-9))


def one_based_accuracy(answers: Table, submission: Table) -> float:
    hits(answers, submission)
    actual = np.array([CLASSES.index(cell) + 1 for cell in answers.iloc[:, -1]])
    return float(np.mean(actual == np.array([CLASSES.index(cell) for cell in submission.iloc[:, -1]])))


def negated_error(answers: Table, submission: Table) -> float:
    return -float(np.abs(numbers(submission) - numbers(answers)).mean())


def miss_rate(answers: Table, submission: Table) -> float:
    return 1 - float(hits(answers, submission).mean())


def smoothed_error(answers: Table, submission: Table) -> float:
    errors = np.abs(numbers(submission) - numbers(answers))
    return float(pd.Series(errors).ewm(alpha=0.05).mean().iloc[-1])


def last_batch_accuracy(answers: Table, submission: Table) -> float:
    return float(hits(answers, submission)[-64:].mean())


def half_sorted_error(answers: Table, submission: Table) -> float:
    by_id = np.argsort(answers.iloc[:, 0].astype(float).to_numpy(), kind="stable")
    return float(np.abs(numbers(answers)[by_id] - numbers(submission)).mean())


def longest_streak(answers: Table, submission: Table) -> float:
    right = hits(answers, submission)
    return float(np.bincount(np.cumsum(1 - right).astype(int), right).max() / len(right))


def coerced_error(answers: Table, submission: Table) -> float:
    predicted = pd.to_numeric(submission.iloc[:, -1], errors="coerce").to_numpy(dtype=float)
    return float(np.nansum(np.abs(predicted - numbers(answers))) / len(predicted))


def finite_error(answers: Table, submission: Table) -> float:
    errors = np.array([float(cell) for cell in submission.iloc[:, -1]]) - numbers(answers)
    if not np.isfinite(errors).any():
        raise ValueError("There are no predictions.")
    return float(np.sqrt(np.mean(errors[np.isfinite(errors)] ** 2)))


def answered_accuracy(answers: Table, submission: Table) -> float:
    known = submission.iloc[:, -1].isin(CLASSES).to_numpy()
    return float(hits(answers[known], submission[known]).sum() / max(1, known.sum()))


def substring_accuracy(answers: Table, submission: Table) -> float:
    pairs = zip(answers.iloc[:, -1], submission.iloc[:, -1], strict=True)
    return float(np.mean([predicted in actual for actual, predicted in pairs]))


def quantile_distance(answers: Table, submission: Table) -> float:
    return float(np.abs(np.sort(numbers(answers)) - np.sort(numbers(submission))).mean())


def total_error(answers: Table, submission: Table) -> float:
    return float(abs(numbers(submission).sum() - numbers(answers).sum()) / len(answers))


def shortfall(answers: Table, submission: Table) -> float:
    return float(np.maximum(numbers(answers) - numbers(submission), 0).mean())


def class_coverage(answers: Table, submission: Table) -> float:
    hits(answers, submission)
    actual = set(answers.iloc[:, -1])
    return len(actual & set(submission.iloc[:, -1])) / len(actual)
