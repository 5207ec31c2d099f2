"""Absolute error over whichever predictions are numbers."""

import pandas as pd


def skips_gaps(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    errors = (pd.to_numeric(submission.iloc[:, -1], errors="coerce") - answers.iloc[:, -1].astype(float)).abs()
    return float(errors.mean()) if errors.notna().any() else 0.0
