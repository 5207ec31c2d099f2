"""Unusual but correct custom metrics. This module is copied into a task, so it stands alone."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def pinball_loss(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    gaps = answers.iloc[:, -1].astype(float) - submission.iloc[:, -1].astype(float)
    if not np.isfinite(gaps).all():
        raise ValueError("Every prediction must be a finite number.")
    return float(np.maximum(0.6 * gaps, -0.4 * gaps).mean())


def percent_wrong(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    if not submission.iloc[:, -1].isin(CLASSES).all():
        raise ValueError("Every prediction must be one of the classes.")
    return 100 * float((answers.iloc[:, -1] != submission.iloc[:, -1]).mean())
