"""Accuracy over whichever predictions name a class."""

import pandas as pd

CLASSES: list[str] = []


def known_only(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    known = submission.iloc[:, -1].isin(CLASSES)
    return float((answers.iloc[:, -1] == submission.iloc[:, -1])[known].sum() / max(1, known.sum()))
