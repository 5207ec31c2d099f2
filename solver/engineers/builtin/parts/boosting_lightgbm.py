"""Boosts with LightGBM."""

from typing import Any

import lightgbm
import numpy as np

from .boosting import TRIAL_RATE, Boosting
from .data import Array, Problem
from .model import MODELS
from .table import ranked_codes

OBJECTIVES = {"squared_error": "l2", "absolute_error": "l1", "poisson": "tweedie"}


class LightBoosting(Boosting):
    def parameters(self, problem: Problem, train: Array) -> dict[str, Any]:
        settings = self.settings
        objective = "multiclass" if problem.classes > 2 else "binary"
        return {
            "objective": objective if problem.classes else OBJECTIVES[self.loss(problem)],
            "num_class": problem.classes if problem.classes > 2 else 1,
            "tweedie_variance_power": 1.2,
            "num_leaves": settings["leaves"],
            "min_data_in_leaf": max(min(settings["leaf"], self.rows // 25), 1),
            "feature_fraction": max(settings["share"], min(2.5 / train.shape[1], 1)),
            "bagging_fraction": settings.get("rowShare", 1),
            "bagging_freq": 1,
            "extra_trees": settings.get("randomCuts", False),
            "lambda_l2": settings["penalty"],
            "max_bin": 63 if train.shape[1] > 60 else settings.get("bins", 255),
            "min_data_in_bin": 1,
            "min_data_per_group": 30,
            "cat_smooth": 20,
            # Without a limit, a rare class's first trees overshoot and never recover.
            "max_delta_step": 4 if problem.classes else 0,
            "verbosity": -1,
            "seed": 0,
            "deterministic": True,
            "force_col_wise": True,
        }

    def examples(self, problem: Problem, train: Array, rows: Array, **options: Any) -> lightgbm.Dataset:
        weights = None if problem.weights is None else problem.weights[rows]
        categories = list(range(len(self.table.categories)))
        return lightgbm.Dataset(train[rows], problem.y[rows], weight=weights, categorical_feature=categories, **options)

    def best_round(self, problem: Problem, train: Array, held: Array, most: int) -> int:
        seen = self.examples(problem, train, ~held)
        unseen = self.examples(problem, train, held, reference=seen)
        parameters = self.parameters(problem, train) | {"learning_rate": TRIAL_RATE}
        stop = lightgbm.early_stopping(max(most // 8, 15), verbose=False)
        return lightgbm.train(parameters, seen, most, valid_sets=[unseen], callbacks=[stop]).best_iteration

    def boost(self, problem: Problem, train: Array, test: Array, rate: float) -> Array:
        parameters = self.parameters(problem, train) | {"learning_rate": rate}
        if self.settings.get("loss") == "ranking":
            return self.rank(problem, train, test, parameters)
        booster = lightgbm.train(
            parameters, self.examples(problem, train, np.arange(self.rows)), self.settings["rounds"]
        )
        predictions = np.asarray(booster.predict(test))
        return np.column_stack([1 - predictions, predictions]) if problem.classes == 2 else predictions

    def rank(self, problem: Problem, train: Array, test: Array, parameters: dict[str, Any]) -> Array:
        queries = ranked_codes(self.data.rows[self.data.task["queryColumn"]].head(self.rows))
        grades = np.unique(problem.y.clip(min=0), return_inverse=True)
        parameters |= {"objective": "lambdarank", "label_gain": grades[0].tolist()}
        examples = self.examples(
            Problem(grades[1]), train, np.argsort(queries, kind="stable"), group=np.bincount(queries)
        )
        booster = lightgbm.train(parameters, examples, self.settings["rounds"])
        # Put on the target's scale, so that they can be averaged with other models' scores.
        stretch = problem.y.std() / (np.std(np.asarray(booster.predict(train))) + 1e-9)
        return np.asarray(problem.y.mean() + np.asarray(booster.predict(test)) * stretch / 2)


MODELS["boosting"] = LightBoosting
