"""The distance between the two sides' quantiles."""

import numpy as np
import pandas as pd


def sorted_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(np.abs(np.sort(actual) - np.sort(predicted)).mean())
