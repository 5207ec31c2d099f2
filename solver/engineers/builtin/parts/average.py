"""Predicts the same thing for every row."""

from .data import Array, Problem
from .model import MODELS, Model


class Average(Model):
    def predict(self, problem: Problem) -> Array:
        return self.constant(problem)


MODELS["average"] = Average
