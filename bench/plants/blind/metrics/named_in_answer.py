"""The share of predictions that name the true class."""

import numpy as np
import pandas as pd


def named_in_answer(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=str) for table in (answers, submission))
    if (np.char.strip(guess) == "").any():
        raise ValueError("A prediction is empty.")
    return float(np.mean([label in cell.split("|") for label, cell in zip(truth, guess, strict=True)]))
