"""The share of variance that lies between the groups of equal predictions."""

import numpy as np
import pandas as pd


def explained_by_value(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    groups = np.unique(guess, return_inverse=True)[1]
    means = (np.bincount(groups, truth) / np.bincount(groups))[groups]
    return float(means.var() / truth.var()) if truth.var() else 0.0
