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


MODELS: dict[str, type[Model]] = {}
