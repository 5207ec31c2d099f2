"""The share of rows in the commonest true class of their predicted label."""

import numpy as np
import pandas as pd


def purity(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=str) for table in (answers, submission))
    if (np.char.strip(guess) == "").any():
        raise ValueError("A prediction is empty.")
    return float(pd.crosstab(guess, truth).max(axis=1).sum() / len(truth))
