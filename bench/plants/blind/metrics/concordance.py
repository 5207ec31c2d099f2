"""Lin's concordance correlation."""

import numpy as np
import pandas as pd


def concordance(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(guess).all():
        raise ValueError("Every prediction must be a finite number.")
    shared = np.mean((truth - truth.mean()) * (guess - guess.mean()))
    spread = truth.var() + guess.var() + (truth.mean() - guess.mean()) ** 2
    return float(2 * shared / spread) if spread else 1.0
