"""Boosts with scikit-learn, where there is no LightGBM."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from .boosting import TRIAL_RATE, Boosting
from .data import Array, Problem
from .linear import spread
from .model import MODELS


class HistogramBoosting(Boosting):
    def fitted(self, problem: Problem, train: Array, rows: Array, rate: float, rounds: int) -> Any:
        options = {
            "learning_rate": rate,
            "max_iter": rounds,
            "max_leaf_nodes": self.settings["leaves"],
            "min_samples_leaf": max(min(self.settings["leaf"], self.rows // 25), 1),
            "max_features": float(self.settings["share"]),
            "l2_regularization": self.settings["penalty"],
            "categorical_features": np.arange(train.shape[1]) < len(self.table.categories),
            "early_stopping": False,
            "random_state": 0,
        }
        kind = HistGradientBoostingClassifier if problem.classes else HistGradientBoostingRegressor
        model = kind(**options) if problem.classes else kind(loss=self.loss(problem), **options)
        # It cannot bin a column that is missing throughout.
        seen = np.where(np.isnan(train[rows]).all(axis=0), 0, train[rows])
        return model.fit(seen, problem.y[rows], None if problem.weights is None else problem.weights[rows])

    def best_round(self, problem: Problem, train: Array, held: Array, most: int) -> int:
        model, y = self.fitted(problem, train, ~held, TRIAL_RATE, most), problem.y[held]
        if problem.classes:
            stages = (spread(each, model.classes_, problem.classes) for each in model.staged_predict_proba(train[held]))
            return int(np.argmax([np.log(chances[np.arange(len(y)), y]).mean() for chances in stages]))
        power = 1 if problem.absolute_error else 2
        return int(np.argmin([np.mean(np.abs(each - y) ** power) for each in model.staged_predict(train[held])]))

    def boost(self, problem: Problem, train: Array, test: Array, rate: float) -> Array:
        model = self.fitted(problem, train, np.arange(self.rows), rate, self.settings["rounds"])
        if problem.classes:
            return spread(model.predict_proba(test), model.classes_, problem.classes)
        return np.asarray(model.predict(test))


MODELS["boosting"] = HistogramBoosting
