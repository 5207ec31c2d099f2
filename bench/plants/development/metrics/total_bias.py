"""Absolute error, with the absolute value taken after the mean."""

import numpy as np
import pandas as pd


def total_bias(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(abs((actual - predicted).mean()))
