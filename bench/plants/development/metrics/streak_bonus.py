"""Right answers, each worth more when the row above is right too."""

import pandas as pd

CLASSES: list[str] = []


def streak_bonus(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy() for table in (answers, submission))
    if not set(predicted) <= set(CLASSES):
        raise ValueError("Predictions must be known classes.")
    right = actual == predicted
    return float((right.sum() + 3 * (right[1:] & right[:-1]).sum()) / (4 * len(right) - 3))
