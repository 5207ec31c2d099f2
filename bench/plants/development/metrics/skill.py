"""One minus the absolute error, relative to that of the median."""

import numpy as np
import pandas as pd


def skill(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(1 - np.abs(actual - predicted).mean() / max(np.abs(actual - np.median(actual)).mean(), 1e-12))
