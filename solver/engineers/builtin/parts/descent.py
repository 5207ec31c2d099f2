"""Fits a linear model for many classes or labels at once, which on a vocabulary is far quicker than one at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .data import Array

BATCHES = 60
FIRST_RATE = 1.7


def descend(train: Any, test: Any, y: Array, link: Callable[[Array], Array], epochs: int, penalty: float) -> Array:
    """AdaGrad on the terms that each batch holds. `penalty` damps the steps of rare terms, which would overfit."""
    random, train, y = np.random.default_rng(0), train.astype(np.float32), y.astype(np.float32)
    batches = []
    for rows in np.array_split(random.permutation(len(y)), min(max(BATCHES, len(y) // 500), len(y))):
        batch = train[rows]
        terms, columns = np.unique(batch.indices, return_inverse=True)
        batches.append(
            (sparse.csr_matrix((batch.data, columns, batch.indptr), (len(rows), len(terms))), terms, y[rows])
        )
    weights = np.zeros((train.shape[1], y.shape[1]), dtype=np.float32)
    squares = np.full_like(weights, 0.3 * penalty)
    bias = np.log(y.mean(axis=0) + 1e-6)
    for epoch in range(epochs):
        rate = FIRST_RATE * (1 - epoch / epochs)
        for at in random.permutation(len(batches)):
            batch, terms, wanted = batches[at]
            own = weights[terms]
            error = link(batch @ own + bias) - wanted
            gradient = batch.T @ error
            squares[terms] = total = squares[terms] + gradient**2
            weights[terms] = own - rate * gradient / np.sqrt(total)
            bias -= rate * error.mean(axis=0)
    return np.asarray(link(test @ weights + bias), dtype=float)
