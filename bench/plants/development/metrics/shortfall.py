"""The mean amount by which predictions fall short."""

import numpy as np
import pandas as pd


def shortfall(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(np.maximum(actual - predicted, 0).mean())
