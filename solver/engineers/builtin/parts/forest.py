"""Extremely randomised trees, and random forests."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

from .data import Array, Problem
from .linear import spread
from .model import MODELS, as_columns, smoothed
from .table_model import TableModel, bell_shaped

TREES_AT_ONCE = 25


def ordered_by_target(codes: Array, problem: Problem) -> Array:
    """Puts a category's levels in an order that one cut can use. Many levels would memorise the target."""
    if codes.max() * 30 > len(problem.y):
        return codes
    y, seen = as_columns(problem)[:, -1], codes[: len(problem.y)]
    sums, counts = (np.bincount(seen, weights, codes.max() + 1) for weights in (y - y.mean(), None))
    return np.asarray(np.argsort(np.argsort(sums / (counts + 20), kind="stable"))[codes])


class Forest(TableModel):
    def predict(self, problem: Problem) -> Array:
        # Missing values get a place of their own at the low end, since trees are much slower where there is NaN.
        numbers = [np.nan_to_num(values, nan=-6) for values in self.spread_out(problem)]
        categories = [ordered_by_target(codes, problem) for codes in self.table.categories.values()]
        matrix = np.column_stack([*numbers, *categories]).astype(np.float32)
        # Grown in batches, since a whole forest with many classes can fill the memory.
        batches = range(max(self.settings["trees"] // TREES_AT_ONCE, 1))
        mean = sum(self.grow(problem, matrix, seed) for seed in batches) / len(batches)
        return smoothed(np.asarray(mean)) if problem.classes else np.asarray(mean)

    def spread_out(self, problem: Problem) -> list[Array]:
        """Random cuts fall evenly between a column's extremes, so a long tail would draw most of them."""
        ranks = self.settings.get("ranks", 0.5)
        return [bell_shaped(values, self.rows, ranks) + 0 * values for values in self.numbers(problem)]

    def grow(self, problem: Problem, matrix: Array, seed: int) -> Array:
        if self.settings.get("randomCuts"):
            kind = ExtraTreesClassifier if problem.classes else ExtraTreesRegressor
        else:
            kind = RandomForestClassifier if problem.classes else RandomForestRegressor
        share = float(self.settings["share"])
        forest = kind(TREES_AT_ONCE, min_samples_leaf=self.settings["leaf"], max_features=share, random_state=seed)
        forest.fit(matrix[: self.rows], problem.y, problem.weights)
        if problem.classes:
            return spread(forest.predict_proba(matrix[self.rows :]), forest.classes_, problem.classes)
        return np.asarray(forest.predict(matrix[self.rows :]))


MODELS["forest"] = Forest
