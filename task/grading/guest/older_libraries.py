"""MLE-bench's and MLE-Dojo's graders were written for pandas 2 and an earlier NumPy."""

import contextlib
import warnings

import numpy as np
import pandas as pd

RENAMED = [(pd.DataFrame, "applymap", "map"), (np, "trapz", "trapezoid")]


def restore_older_behaviour() -> None:
    warnings.simplefilter("ignore")
    # Text was kept as objects, among which a missing value is spelled "nan" by astype(str).
    with contextlib.suppress(KeyError):
        pd.set_option("future.infer_string", False)
    for owner, old, new in RENAMED:
        if not hasattr(owner, old):
            setattr(owner, old, getattr(owner, new))
