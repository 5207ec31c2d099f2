"""Absolute error, kept as a moving average."""

import numpy as np
import pandas as pd


def running_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(pd.Series(np.abs(actual - predicted)).ewm(alpha=0.01).mean().iloc[-1])
