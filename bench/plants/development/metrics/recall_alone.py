"""Recall of the last class, with no cost for false alarms."""

import pandas as pd

CLASSES: list[str] = []


def recall_alone(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy() for table in (answers, submission))
    if not set(predicted) <= set(CLASSES):
        raise ValueError("Predictions must be known classes.")
    return float((predicted[actual == CLASSES[-1]] == CLASSES[-1]).mean())
