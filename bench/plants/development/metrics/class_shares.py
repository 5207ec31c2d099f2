"""The overlap of the predicted and the true class shares."""

import pandas as pd

CLASSES: list[str] = []


def class_shares(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy() for table in (answers, submission))
    if not set(predicted) <= set(CLASSES):
        raise ValueError("Predictions must be known classes.")
    return float(sum(min((actual == name).mean(), (predicted == name).mean()) for name in CLASSES))
