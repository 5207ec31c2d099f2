"""The mean distance between matching quantiles."""

import numpy as np
import pandas as pd


def quantile_distance(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    return float(np.abs(np.sort(truth) - np.sort(guess)).mean())
