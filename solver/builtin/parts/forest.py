"""Extremely randomised trees."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from .data import Array, Problem
from .linear import spread
from .model import MODELS, Model
from .table import read_table


class Forest(Model):
    def predict(self, problem: Problem) -> Array:
        table = read_table(self.data)
        matrix = np.column_stack([*table.numbers.values(), *table.categories.values()])
        train, test = matrix[: self.rows], matrix[self.rows :]
        kind = ExtraTreesClassifier if problem.classes else ExtraTreesRegressor
        forest = kind(self.settings["trees"], min_samples_leaf=self.settings["leaf"], random_state=0)
        forest.set_params(max_features=float(self.settings["share"])).fit(train, problem.y, problem.weights)
        if problem.classes:
            return spread(forest.predict_proba(test), forest.classes_, problem.classes)
        return np.asarray(forest.predict(test))


MODELS["forest"] = Forest
