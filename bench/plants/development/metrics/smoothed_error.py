"""Squared error with a penalty on the predictions' variance."""

import numpy as np
import pandas as pd


def smoothed_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(np.square(actual - predicted).mean() + 0.5 * predicted.var())
