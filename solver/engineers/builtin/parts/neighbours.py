"""Nearest neighbours, by the columns that a few quick trees find telling and by words."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.neighbors import NearestNeighbors

from .data import Array, Problem
from .model import MODELS, as_columns, smoothed
from .table import ranked_codes
from .table_model import TableModel
from .words import word_matrix


class Neighbours(TableModel):
    def search(self, problem: Problem, count: int) -> tuple[Array, Array]:
        """For each test row, how far its nearest training rows are, and which."""
        points: Any = self.scaled(problem, most_levels=20)
        rows = np.random.default_rng(0).permutation(self.rows)[:5000]
        trees = ExtraTreesRegressor(20, min_samples_leaf=5, max_features=0.5, random_state=0)
        trees.fit(points[rows], as_columns(problem)[rows, :20].squeeze())
        points *= np.sqrt(trees.feature_importances_) / (points.std(axis=0) + 1e-6)
        if self.table.texts:
            points = sparse.hstack([0.1 * points, word_matrix(self.table, self.rows, letters=True)], format="csr")
        index = NearestNeighbors(n_neighbors=min(count, self.rows), algorithm="brute").fit(points[: self.rows])
        apart, nearest = index.kneighbors(points[self.rows :])
        return apart, nearest

    def predict(self, problem: Problem) -> Array:
        apart, nearest = self.search(problem, self.settings["count"])
        weights = 1 / (apart + 0.05 * apart.mean() + 1e-9) ** 2
        y = as_columns(problem)
        total = sum(weight[:, None] * y[rows] for weight, rows in zip(weights.T, nearest.T, strict=True))
        mean = np.asarray(total / weights.sum(axis=1, keepdims=True))
        return smoothed(mean, 0.02) if problem.classes else mean[:, 0]

    def nearest(self) -> Array:
        return self.search(Problem(ranked_codes(self.data.labels.iloc[:, 0]).clip(max=19), 20), 1)[1][:, 0]


MODELS["neighbours"] = Neighbours
