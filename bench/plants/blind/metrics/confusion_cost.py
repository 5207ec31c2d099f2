"""The mean cost of confusions, where a rarer class costs more to miss."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def confusion_cost(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=str) for table in (answers, submission))
    if (np.char.strip(guess) == "").any():
        raise ValueError("A prediction is empty.")
    costs = [
        np.sum((truth == name) & (guess != name) & np.isin(guess, CLASSES)) / np.sum(truth == name)
        for name in np.unique(truth)
    ]
    return float(np.mean(costs))
