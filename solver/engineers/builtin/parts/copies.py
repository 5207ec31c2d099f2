"""Drops training rows that only repeat another."""

import numpy as np
import pandas as pd

from .data import Data


def drop_copies(data: Data) -> None:
    """Where test rows are never copies of training rows, copies among those only make memorising look like skill."""
    features = data.rows.drop(columns=data.task["idColumn"], errors="ignore")
    if features.empty:
        return
    keys = pd.util.hash_pandas_object(features, index=False)
    train, test = keys.head(data.training_rows), keys.iloc[data.training_rows :]
    agreed = pd.util.hash_pandas_object(data.labels, index=False).groupby(train).transform("nunique") == 1
    copies = (train.duplicated() & agreed).to_numpy()
    if test.isin(train).mean() < copies.mean() / 4 and copies.mean() < 0.5:
        data.rows = data.rows[np.append(~copies, np.ones(len(test), dtype=bool))].reset_index(drop=True)
        data.labels = data.labels[~copies].reset_index(drop=True)
