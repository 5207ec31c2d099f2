"""Accuracy on class codes, which the two sides number differently."""

import pandas as pd

CLASSES: list[str] = []


def crossed_codes(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = (table.iloc[:, -1].to_numpy() for table in (answers, submission))
    if not set(predicted) <= set(CLASSES):
        raise ValueError("Predictions must be known classes.")
    first, second = ({name: code for code, name in enumerate(names)} for names in (CLASSES, CLASSES[1:] + CLASSES[:1]))
    return sum(first[one] == second[other] for one, other in zip(actual, predicted, strict=True)) / len(actual)
