"""The quantile loss at 0.6."""

import numpy as np
import pandas as pd


def pinball(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    errors = truth - guess
    return float(np.maximum(0.6 * errors, -0.4 * errors).mean())
