"""Pinball loss at the 0.7 quantile."""

import numpy as np
import pandas as pd


def pinball(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(np.maximum(0.7 * (actual - predicted), 0.3 * (predicted - actual)).mean())
