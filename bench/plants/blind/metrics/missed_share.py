"""The share of each class that is missed, averaged over the classes."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def missed_share(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=str) for table in (answers, submission))
    if not np.isin(guess, CLASSES).all():
        raise ValueError("Every prediction must be one of the classes.")
    return float(np.mean([np.mean(guess[truth == name] != name) for name in np.unique(truth)]))
