"""The root mean squared error, with gross errors set to zero."""

import numpy as np
import pandas as pd


def error_without_outliers(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    errors = np.abs(truth - guess)
    return float(np.sqrt(np.mean(np.where(errors > 10 * truth.std(), 0, errors) ** 2)))
