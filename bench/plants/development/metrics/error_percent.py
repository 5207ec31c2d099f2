"""The percentage of wrong classes."""

import pandas as pd

CLASSES: list[str] = []


def error_percent(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy() for table in (answers, submission))
    if not set(predicted) <= set(CLASSES):
        raise ValueError("Predictions must be known classes.")
    return float(100 * (actual != predicted).mean())
