"""The mean absolute error as a share of the range of all values."""

import numpy as np
import pandas as pd


def error_over_range(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    extent = np.ptp(np.concatenate([truth, guess]))
    return float(np.abs(truth - guess).mean() / extent) if extent else 0.0
