"""The error of the running total."""

import numpy as np
import pandas as pd


def drifting_total(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(np.abs(np.cumsum(actual - predicted)).mean())
