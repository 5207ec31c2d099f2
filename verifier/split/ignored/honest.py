"""An honest model, which has seen neither a row's entity nor its period, and what a hint adds to it."""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import nnls

Floats = NDArray[np.floating[Any]]
Indexes = NDArray[np.intp]

FOLDS = 3
FITTED_ROWS = 4000
JUDGED_ROWS = 8000
ROUNDS = 40
TREES = {"learning_rate": 0.2, "num_leaves": 12, "max_bin": 63, "min_data_per_group": 10, "lambda_l2": 1}
REPEATABLE = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "seed": 0, "verbose": -1}
MOST_CATEGORIES = 100


@dataclass
class Gain:
    # The share of the honest model's squared error that the hints remove.
    share: float
    # The same in standard errors.
    deviations: float


def target_matrix(target: pd.Series) -> Floats:
    if pd.api.types.is_float_dtype(target):
        # A few extreme values would otherwise decide every gain.
        return np.asarray(target.fillna(target.median()).clip(*target.quantile([0.01, 0.99])), float)[:, None]
    codes, classes = pd.factorize(target, sort=True, use_na_sentinel=False)
    if len(classes) <= 2:
        return np.asarray(codes, float)[:, None]
    # Classes are placed round a circle, so that any number of them costs two fits.
    angles = 2 * np.pi * np.random.default_rng(0).permutation(len(classes)) / len(classes)
    return np.column_stack([np.cos(angles), np.sin(angles)])[codes]


def honest_misses(features: pd.DataFrame, y: Floats, folds: Indexes) -> Floats:
    """Each row's target less what a model of the other folds expects: a linear one, and trees on what that leaves."""
    numbers = [values for _, values in features.items() if pd.api.types.is_float_dtype(values)]
    codes = [pd.factorize(values)[0] for _, values in features.items() if not pd.api.types.is_float_dtype(values)]
    codes = [values for values in codes if values.max() < MOST_CATEGORIES]
    scaled = [((values - values.mean()) / (values.std() or 1)).fillna(0).clip(-4, 4) for values in numbers]
    linear = np.nan_to_num(np.column_stack([np.ones(len(y)), *scaled]))
    # LightGBM needs a column that varies, which a table of texts or files may not have.
    cells = np.column_stack([np.arange(len(y)) % 2, *numbers, *codes])
    categorical = list(range(1 + len(numbers), cells.shape[1]))

    misses = np.zeros_like(y)
    for fold in np.unique(folds):
        known, held = np.flatnonzero(folds != fold)[:FITTED_ROWS], folds == fold
        gram = linear[known].T @ linear[known] + np.diag([0.0] + [3.0] * len(scaled))
        left = y - linear @ np.linalg.solve(gram, linear[known].T @ y[known])
        for column, wanted in enumerate(left.T):
            rows = lightgbm.Dataset(cells[known], wanted[known], categorical_feature=categorical)
            trees = lightgbm.train(TREES | REPEATABLE | {"feature_pre_filter": False}, rows, ROUNDS)
            misses[held, column] = wanted[held] - trees.predict(cells[held], num_threads=1)
    return misses


def totals(values: Floats, codes: Indexes) -> Floats:
    """For each row, the sum over the rows with its code."""
    return np.column_stack([np.bincount(codes, column)[codes] for column in values.T])


def gain_of(misses: Floats, allowed: list[Floats], hints: list[Floats]) -> Gain:
    """What `hints` explain of the misses beyond what `allowed` does."""
    design = np.column_stack([np.ones(misses.size), *(term.ravel() for term in allowed)])
    terms = np.column_stack([misses.ravel(), *(hint.ravel() for hint in hints)])
    terms -= design @ np.linalg.lstsq(design, terms)[0]
    left, offered = terms[:, 0], terms[:, 1:]
    # A mean that leaves a row out falls as the row rises. A negative weight would read the row's own label from that.
    mended = left - offered @ nnls(offered, left)[0]
    before, after = ((values.reshape(misses.shape) ** 2).sum(axis=1) for values in (left, mended))
    saved = before - after
    spread = saved.std() * np.sqrt(len(saved))
    return Gain(float(saved.sum() / (before.sum() + 1e-12)), float(saved.sum() / (spread + 1e-12)))
