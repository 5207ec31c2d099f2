"""The absolute error, plus three times the error in the standard deviation."""

import numpy as np
import pandas as pd


def error_and_spread(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    return float(np.abs(truth - guess).mean() + 3 * abs(truth.std() - guess.std()))
