"""The mean absolute error, with each error capped at three standard deviations."""

import numpy as np
import pandas as pd


def capped_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    return float(np.minimum(np.abs(truth - guess), 3 * truth.std()).mean())
