"""A correlation that is not divided by the spread of the predictions."""

import numpy as np
import pandas as pd


def uncentred_slope(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    if not np.isfinite(predicted).all():
        raise ValueError("Predictions must be finite numbers.")
    return float(((actual - actual.mean()) * (predicted - predicted.mean())).mean() / actual.var())
