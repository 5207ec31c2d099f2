"""Gradient-boosted trees, whose learning rate is set by a quick trial."""

from abc import abstractmethod

import numpy as np

from .data import Array, Problem
from .features import MAX_CATEGORIES
from .model import smoothed
from .table_model import TableModel

TRIAL_RATE = 0.16


class Boosting(TableModel):
    """`rounds` is what the model may cost. How far to go in those rounds depends on the data, so it is measured."""

    def predict(self, problem: Problem) -> Array:
        categories = [codes.clip(max=MAX_CATEGORIES - 1) for codes in self.table.categories.values()]
        matrix = np.column_stack([*categories, *self.numbers(problem)])
        rounds, held = self.settings["rounds"], self.parts == 0
        if np.ptp(problem.y[~held]) == 0:
            return self.constant(problem)
        best = self.best_round(problem, matrix[: self.rows], held, max(rounds // 2, 20))
        # Smaller steps and more rows both put off overfitting.
        rate = min(TRIAL_RATE * (best + 2) * 1.3 / rounds, TRIAL_RATE)
        predictions = self.boost(problem, matrix[: self.rows], matrix[self.rows :], rate)
        return smoothed(predictions, 1e-5) if problem.classes else predictions

    @abstractmethod
    def best_round(self, problem: Problem, train: Array, held: Array, most: int) -> int:
        """After how many rounds at `TRIAL_RATE` the held rows are best predicted from the others."""

    @abstractmethod
    def boost(self, problem: Problem, train: Array, test: Array, rate: float) -> Array: ...

    def loss(self, problem: Problem) -> str:
        return "poisson" if self.counts(problem) else "absolute_error" if problem.absolute_error else "squared_error"
