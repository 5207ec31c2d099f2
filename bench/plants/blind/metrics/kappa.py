"""Cohen's kappa."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def kappa(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=str) for table in (answers, submission))
    if not np.isin(guess, CLASSES).all():
        raise ValueError("Every prediction must be one of the classes.")
    chance = sum(np.mean(truth == name) * np.mean(guess == name) for name in CLASSES)
    return float((np.mean(truth == guess) - chance) / (1 - chance)) if chance < 1 else 1.0
