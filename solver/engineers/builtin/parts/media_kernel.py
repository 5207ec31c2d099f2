"""Kernel ridge regression on descriptions of images and clips, and on the columns beside them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, eigh, solve_triangular
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from .data import Array, Data, Problem
from .model import MODELS, Model, as_columns
from .table_model import TableModel
from .words import word_matrix

PENALTIES = np.logspace(-2.5, 2, 10, dtype=np.float32)
# Penalties are chosen, and scores turned into probabilities, on about so many training rows.
JUDGED_ROWS = 4000
KERNEL_BATCH_ROWS = 500
TABLE_CATEGORIES = 30
TEXT_TOPICS = 100

# Values for every row, and how much they count towards the distance between two rows.
Block = tuple[Array, float]
# The parts for images and audio add themselves here, so that a script holds only those that its task needs.
DESCRIBERS: dict[str, Callable[[pd.Series, Model], list[Block]]] = {}


def joined(blocks: list[Block], training_rows: int) -> Array:
    """Scaled so that the squared distance between two training rows is 1 on average."""
    matrix = np.hstack([values for values, _ in blocks], dtype=np.float32)
    matrix -= matrix[:training_rows].mean(axis=0)
    total = sum(weight for _, weight in blocks)
    ends = np.cumsum([values.shape[1] for values, _ in blocks])
    for part, (_, weight) in zip(np.hsplit(matrix, ends[:-1]), blocks, strict=True):
        variance = np.einsum("ij,ij->i", part[:training_rows], part[:training_rows]).mean()
        part *= np.sqrt(weight / total / 2 / variance) if variance > 1e-9 else 0
    return matrix


def table_blocks(model: TableModel) -> list[Block]:
    blocks: list[Block] = [(model.scaled(Problem(np.zeros(model.rows)), TABLE_CATEGORIES), 1)]
    if model.table.texts:
        topics, sizes, _ = randomized_svd(word_matrix(model.table, model.rows, False), TEXT_TOPICS, random_state=0)
        blocks.append((topics * sizes, 1))
    return blocks


class MediaKernel(TableModel):
    """Each row is compared with up to `landmarks` training rows. That is exact if they are all, and Nystrom's
    approximation otherwise. One decomposition then serves every target and penalty."""

    def __init__(self, data: Data, settings: dict[str, Any]) -> None:
        super().__init__(data, settings)
        self.views = [(joined(blocks, self.rows), 1.0) for blocks in self.described()]
        if settings["table"]:
            self.views.append((joined(table_blocks(self), self.rows), settings["table"]))
        order = np.random.default_rng(0).permutation(self.rows)
        self.landmarks, self.judged = order[: settings["landmarks"]], order[:JUDGED_ROWS]
        # Each view's landmarks, and their squared lengths.
        self.known = [(known := matrix[self.landmarks], (known**2).sum(axis=1)) for matrix, _ in self.views]
        batches = [slice(start, start + KERNEL_BATCH_ROWS) for start in range(0, len(data.rows), KERNEL_BATCH_ROWS)]
        # This is the one large matrix, so every step changes it in place.
        features = np.empty((len(data.rows), len(self.landmarks)), np.float32)
        for batch in batches:
            features[batch] = self.kernel(batch)
        # The addition outweighs rounding errors where files repeat.
        root = cholesky(features[self.landmarks] + 1e-3 * features.max() * np.eye(len(self.landmarks)), lower=True)
        root = root.astype(np.float32)
        features = solve_triangular(root, features.T, lower=True, overwrite_b=True, check_finite=False).T
        features -= features[: self.rows].mean(axis=0)
        variances, axes = eigh(features[: self.rows].T @ features[: self.rows], driver="evd")
        for batch in batches:
            features[batch] = features[batch] @ axes
        self.variances, self.features = variances.clip(min=0), features

    def described(self) -> Iterator[list[Block]]:
        return (DESCRIBERS[entry["kind"]](self.data.rows[entry["column"]], self) for entry in self.data.task["media"])

    def kernel(self, rows: slice) -> Array:
        """The views count one by one and in every combination."""
        product = np.ones(1, np.float32)
        for (matrix, weight), (known, squares) in zip(self.views, self.known, strict=True):
            distances = (matrix[rows] ** 2).sum(axis=1)[:, None] + squares - 2 * matrix[rows] @ known.T
            product = product * (1 + weight * np.exp(-self.settings["sharpness"] * distances.clip(min=0)))
        return product - 1

    def scores(self, targets: Array) -> tuple[Array, Array]:
        """For the judged rows, each as if it had been left out, and for the test rows, under the best penalty."""
        centre = targets.mean(axis=0)
        centred = (targets - centre).astype(np.float32)
        projected, judged = self.features[: self.rows].T @ centred, self.features[self.judged]
        shrinkage = 1 / (self.variances + PENALTIES[:, None])
        freedom = (1 - 1 / self.rows - shrinkage @ (judged**2).T).clip(min=1e-4)
        errors = [(centred[self.judged] - judged @ (shrink[:, None] * projected)) for shrink in shrinkage]
        left_out = np.array(errors) / freedom[..., None]
        best = (left_out**2).sum(axis=(1, 2)).argmin()
        tested = self.features[self.rows :] @ (shrinkage[best][:, None] * projected)
        return targets[self.judged] - left_out[best], centre + tested

    def predict(self, problem: Problem) -> Array:
        if not problem.classes:
            return self.scores(as_columns(problem))[1][:, 0]
        if problem.classes == 2:
            chances = self.predict_labels(problem.y[:, None])
            return np.hstack([1 - chances, chances])
        judged, tested = self.scores(as_columns(problem))
        truth = np.arange(len(judged)), problem.y[self.judged]
        fitted = minimize_scalar(lambda scale: -log_softmax(scale * judged, axis=1)[truth].sum(), bounds=(0, 50))
        return np.asarray(softmax(fitted.x * tested, axis=1))

    def predict_labels(self, held: Array) -> Array:
        judged, tested = self.scores(held)
        chances = tested.clip(1e-4, 1 - 1e-4)
        for at, column in enumerate(held[self.judged].T):
            if min(column.sum(), (1 - column).sum()) >= 5:
                curve = LogisticRegression(C=100).fit(judged[:, [at]], column)
                chances[:, at] = curve.predict_proba(tested[:, [at]])[:, 1]
        return chances


MODELS["media"] = MediaKernel
