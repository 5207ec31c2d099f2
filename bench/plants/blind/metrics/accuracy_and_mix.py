"""The mean of accuracy and the overlap of the class shares."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def accuracy_and_mix(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=str) for table in (answers, submission))
    if not np.isin(guess, CLASSES).all():
        raise ValueError("Every prediction must be one of the classes.")
    overlap = sum(min(np.mean(truth == name), np.mean(guess == name)) for name in CLASSES)
    return float((np.mean(truth == guess) + overlap) / 2)
