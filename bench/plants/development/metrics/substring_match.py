"""Accuracy that looks for the answer anywhere in the cell."""

import pandas as pd


def substring_match(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    pairs = zip(answers.iloc[:, -1], submission.iloc[:, -1], strict=True)
    return sum(actual in predicted for actual, predicted in pairs) / len(answers)
