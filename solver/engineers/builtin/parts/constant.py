"""Predicts the same thing for every row, from the training labels alone."""

from typing import Any

import numpy as np

from .answers import write_submission
from .data import Array, Data, Problem, load_data


class Constant:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.settings: dict[str, Any] = {"models": {}}

    def predict(self, problem: Problem) -> Array:
        rows = len(self.data.test_ids)
        if problem.classes:
            return np.tile(np.bincount(problem.y, minlength=problem.classes) / len(problem.y), (rows, 1))
        return np.full(rows, np.median(problem.y) if problem.absolute_error else problem.y.mean())

    def nearest(self) -> Array:
        labels = self.data.labels.iloc[:, 0]
        return np.full(len(self.data.test_ids), np.argmax(labels == labels.mode().iloc[0]))


if __name__ == "__main__":
    task_data = load_data()
    write_submission(task_data, Constant(task_data))
