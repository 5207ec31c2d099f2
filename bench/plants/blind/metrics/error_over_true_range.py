"""The root mean squared error as a share of the range of the answers."""

import numpy as np
import pandas as pd


def error_over_true_range(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    return float(np.sqrt(np.mean((truth - guess) ** 2)) / (np.ptp(truth) or 1))
