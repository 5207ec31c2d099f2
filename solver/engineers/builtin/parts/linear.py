"""Ridge and logistic regression, and the matrix that they need."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from .data import Array, Problem
from .features import Features

MAX_LEVELS = 32
# Standardising makes several copies of what it works on.
MOST_COLUMNS_AT_ONCE = 64


def one_hot(codes: Array) -> Any:
    return sparse.csr_matrix((np.ones(len(codes)), (np.arange(len(codes)), codes + 1)))


def standardised(block: Array, training_rows: int) -> Array:
    if block.ndim == 2 and block.shape[1] > MOST_COLUMNS_AT_ONCE:
        return np.hstack([standardised(half, training_rows) for half in np.array_split(block, 2, axis=1)])
    known = np.ma.masked_invalid(block[:training_rows])
    scaled = (block - known.mean(axis=0).filled(0)) / (known.std(axis=0).filled(1) + 1e-9)
    return np.asarray(np.clip(np.nan_to_num(scaled), -6, 6))


def linear_matrix(features: Features, training_rows: int) -> Any:
    # A bag of words has length 1 in each row, so wide blocks are scaled down to weigh about as much.
    weight = 0.3 if features.words else 1.0
    blocks = [standardised(np.column_stack(features.numbers), training_rows) * weight]
    blocks += [standardised(block, training_rows) * 3 / np.sqrt(block.shape[1]) for block in features.media]
    codes = list(features.categories)
    for values in features.numbers:
        levels = np.unique(values[:training_rows])
        if 2 < len(levels) <= min(MAX_LEVELS, training_rows / 50):
            codes.append(np.searchsorted(levels, values).clip(max=len(levels) - 1))
        elif np.isnan(levels[-1]):
            codes.append(np.isnan(values).astype(int))
    if not codes and not features.words:
        return np.hstack(blocks)
    return sparse.hstack([*map(sparse.csr_matrix, blocks), *map(one_hot, codes), *features.words], format="csr")


def spread(probabilities: Array, seen: Array, classes: int) -> Array:
    """Gives a column to each class, those absent from the training rows too."""
    full = np.full((len(probabilities), classes), 1e-6)
    full[:, seen] += probabilities
    return np.asarray(full / full.sum(axis=1, keepdims=True))


def fit_linear(problem: Problem, train: Any, test: Any, strength: float) -> Array:
    if not problem.classes:
        return np.asarray(Ridge(alpha=strength).fit(train, problem.y).predict(test))
    seen = np.unique(problem.y)
    if len(seen) == 1:
        return spread(np.ones((test.shape[0], 1)), seen, problem.classes)
    if train.shape[1] < 2000:
        model = LogisticRegression(C=1 / strength, max_iter=300, tol=1e-3).fit(train, problem.y)
        return spread(model.predict_proba(test), seen, problem.classes)
    # On a vocabulary, one dual problem for each class is many times quicker than the joint one.
    model = LogisticRegression(C=4 / strength, solver="liblinear", dual=True, tol=0.1, random_state=0)
    if len(seen) == 2:
        return spread(model.fit(train, problem.y).predict_proba(test), seen, problem.classes)
    each = [model.fit(train, problem.y == label).predict_proba(test)[:, 1] for label in seen]
    return spread(np.column_stack(each), seen, problem.classes)
