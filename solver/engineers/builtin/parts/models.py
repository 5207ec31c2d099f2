"""The models that `SETTINGS` can name."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from .data import Array, Problem
from .features import Features
from .linear import fit_linear, linear_matrix


class Learner:
    def __init__(self, features: Features, training_rows: int, settings: dict[str, Any]) -> None:
        self.features, self.rows, self.settings = features, training_rows, settings

    @cached_property
    def matrix(self) -> Any:
        return linear_matrix(self.features, self.rows)

    @cached_property
    def dense(self) -> Array:
        return np.column_stack([*self.features.categories, *self.features.numbers, *self.features.media])

    def predict(self, problem: Problem) -> Array:
        """The weighted mean of the models' predictions for the test rows."""
        models = {"linear": self.linear, "boosted": self.boosted}
        weights = self.settings["models"]
        return np.asarray(np.average([models[name](problem) for name in weights], 0, list(weights.values())))

    def linear(self, problem: Problem) -> Array:
        return fit_linear(problem, self.matrix[: self.rows], self.matrix[self.rows :], self.settings["penalty"])

    def from_words(self, problem: Problem) -> Array:
        """Trees do badly on a vocabulary, so they start from a linear model's scores on rows that it did not see."""
        words = sparse.hstack(self.features.words, format="csr")
        train, penalty = words[: self.rows], self.settings["penalty"]
        scores = np.zeros((words.shape[0], problem.classes) if problem.classes else words.shape[0])
        for part in range(3):
            held = np.arange(self.rows) % 3 == part
            scores[: self.rows][held] = fit_linear(
                replace(problem, y=problem.y[~held]), train[~held], train[held], penalty
            )
        scores[self.rows :] = fit_linear(problem, train, words[self.rows :], penalty)
        if problem.classes == 2:
            return np.asarray(np.log(scores[:, 1] / scores[:, 0]))
        return np.log(scores) if problem.classes else scores

    def boosted(self, problem: Problem) -> Array:
        import lightgbm

        parameters: dict[str, Any] = {"verbosity": -1, "seed": 0, "deterministic": True, "force_col_wise": True}
        parameters |= self.settings["trees"]
        if problem.classes > 2:
            parameters |= {"objective": "multiclass", "num_class": problem.classes}
        else:
            loss = "l1" if problem.absolute_error else "l2"
            parameters |= {"objective": "binary" if problem.classes else loss}
        if self.dense.shape[1] > 200:
            parameters |= {"max_bin": 31, "feature_fraction": 0.2}
        # Each class takes a tree in every round, so many classes get fewer, bolder rounds.
        rounds = self.settings["rounds"]
        if problem.classes > 10:
            rounds = max(rounds * 10 // problem.classes, 20)
            parameters |= {"learning_rate": 0.2, "lambda_l2": 5.0}
        start = self.from_words(problem) if self.features.words else None
        if start is not None and self.dense.shape[1] < 8:
            parameters |= {"num_leaves": 4}
        examples = lightgbm.Dataset(
            self.dense[: self.rows],
            problem.y,
            init_score=None if start is None else start[: self.rows],
            categorical_feature=list(range(len(self.features.categories))),
        )
        raw = np.asarray(lightgbm.train(parameters, examples, rounds).predict(self.dense[self.rows :], raw_score=True))
        if start is not None:
            raw = raw + start[self.rows :]
        if problem.classes == 2:
            return np.column_stack([expit(-raw), expit(raw)])
        return np.asarray(softmax(raw, axis=1)) if problem.classes else raw

    def nearest(self) -> Array:
        """For each test row, the most similar training row."""
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(n_neighbors=1, metric="cosine").fit(self.matrix[: min(self.rows, 20_000)])
        return np.asarray(index.kneighbors(self.matrix[self.rows :], return_distance=False)[:, 0])
