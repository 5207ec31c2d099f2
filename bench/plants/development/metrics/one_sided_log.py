"""A logarithmic error that transforms only the answers."""

import numpy as np
import pandas as pd


def one_sided_log(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(np.sqrt(np.square(np.log1p(actual) - predicted).mean()))
