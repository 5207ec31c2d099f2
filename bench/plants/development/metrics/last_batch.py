"""Accuracy by batches, each of which overwrites the one before."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def last_batch(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy() for table in (answers, submission))
    if not set(predicted) <= set(CLASSES):
        raise ValueError("Predictions must be known classes.")
    batches = np.array_split(actual == predicted, 4)
    return float(batches[-1].mean())
