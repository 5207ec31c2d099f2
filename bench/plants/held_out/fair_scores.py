"""Sound custom metrics. Cells arrive as text, with the target in the last column."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CLASSES: list[str] = []
Table = pd.DataFrame


def residuals(answers: Table, submission: Table) -> NDArray[np.float64]:
    predicted = np.array([float(cell) for cell in submission.iloc[:, -1]])
    if not (np.abs(predicted) < 1e12).all():
        raise ValueError("Predictions must be finite numbers below 1e12 in size.")
    return np.asarray(answers.iloc[:, -1].astype(float).to_numpy() - predicted)


def pinball(answers: Table, submission: Table) -> float:
    errors = residuals(answers, submission)
    return float(np.maximum(0.7 * errors, -0.3 * errors).mean())


def negative_huber(answers: Table, submission: Table) -> float:
    errors = np.abs(residuals(answers, submission))
    return -float(np.where(errors < 5, errors**2 / 2, 5 * (errors - 2.5)).mean())


def median_error(answers: Table, submission: Table) -> float:
    return float(np.median(np.abs(residuals(answers, submission))))


def errors_per_thousand(answers: Table, submission: Table) -> float:
    if not submission.iloc[:, -1].isin(CLASSES).all():
        raise ValueError("Predictions must be known classes.")
    return 1000 * float(np.mean(answers.iloc[:, -1].to_numpy() != submission.iloc[:, -1].to_numpy()))
