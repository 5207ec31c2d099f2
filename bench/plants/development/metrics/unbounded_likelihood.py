"""Log loss that never checks that a probability is at most 1."""

import numpy as np
import pandas as pd


def unbounded_likelihood(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(-np.log(np.maximum(np.where(actual == 1, predicted, 1 - predicted), 1e-6)).mean())
