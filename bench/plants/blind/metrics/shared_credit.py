"""One point for each row, divided among the classes that its prediction names."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def shared_credit(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = (table.iloc[:, -1].to_numpy(dtype=str) for table in (answers, submission))
    named = [set(cell.split("|")) for cell in guess]
    if not all(names <= set(CLASSES) for names in named):
        raise ValueError("A prediction may name only the classes.")
    return float(np.mean([(label in names) / len(names) for label, names in zip(truth, named, strict=True)]))
