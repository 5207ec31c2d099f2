"""The mean distance from each answer to the closest prediction, and back."""

import numpy as np
import pandas as pd


def closest_match(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    distances = np.abs(truth[:, None] - guess)
    return float(distances.min(axis=0).mean() + distances.min(axis=1).mean())
