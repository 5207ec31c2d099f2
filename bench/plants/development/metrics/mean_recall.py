"""Recall, averaged over the classes among the answers."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def mean_recall(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy() for table in (answers, submission))
    if not set(predicted) <= set(CLASSES):
        raise ValueError("Predictions must be known classes.")
    return float(np.mean([(predicted[actual == name] == name).mean() for name in sorted(set(actual))]))
