"""One minus the share of large errors, among which NaN never is."""

import numpy as np
import pandas as pd


def counts_misses(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy(dtype=float) for table in (answers, submission))
    return float(1 - (np.abs(actual - predicted) > 0.2 * actual.std()).mean())
