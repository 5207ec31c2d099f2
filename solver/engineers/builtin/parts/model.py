"""What every family of models provides."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from .data import Array, Data, Problem


class Model(ABC):
    """Made once for a script, then asked for each target. `data.rows` holds the training rows, then the test rows."""

    def __init__(self, data: Data, settings: dict[str, Any]) -> None:
        self.data, self.settings, self.rows = data, settings, data.training_rows

    @abstractmethod
    def predict(self, problem: Problem) -> Array:
        """For each test row, a number, or a probability for each of `problem.classes`, seen in training or not."""

    def predict_labels(self, held: Array) -> Array:
        """For each test row, the probability of each label. `held` has a column of 0 and 1 for each."""
        return np.column_stack([self.predict(Problem(column, 2))[:, 1] for column in held.T])

    def counts(self, problem: Problem) -> bool:
        """Whether to use a loss for counts and amounts, whose errors grow with their size."""
        spread_out = problem.y.min() >= 0 and problem.y.std() > problem.y.mean() / 2
        return bool(self.settings.get("loss") == "poisson" and spread_out and not problem.absolute_error)

    def constant(self, problem: Problem) -> Array:
        """The best prediction that ignores the features."""
        rows, mean = len(self.data.test_ids), np.average(as_columns(problem), axis=0, weights=problem.weights)
        if problem.classes:
            return smoothed(np.tile(mean, (rows, 1)), 1e-5)
        order = np.argsort(problem.y, kind="stable")
        mass = np.cumsum(np.ones(self.rows) if problem.weights is None else problem.weights[order])
        median = problem.y[order[np.searchsorted(mass, mass[-1] / 2)]]
        return np.full(rows, median if problem.absolute_error else mean[0])

    def nearest(self) -> Array:
        """For each test row, the training row whose answer it should borrow."""
        labels = self.data.labels.iloc[:, 0]
        return np.full(len(self.data.test_ids), np.argmax(labels == labels.mode().iloc[0]))


def smoothed(chances: Array, floor: float = 1e-3) -> Array:
    """Makes probabilities of estimates that may reach 0, which a log loss would never forgive."""
    raised = chances.clip(min=0).astype(float) + floor / chances.shape[1]
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))


def as_columns(problem: Problem) -> Array:
    """The target as something to take means of: its numbers, or a column of 0 and 1 for each class."""
    return problem.y[:, None] == np.arange(problem.classes) if problem.classes else problem.y[:, None]


MODELS: dict[str, type[Model]] = {}
