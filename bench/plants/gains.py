"""Measures a planted task on its answers: what its trick gains, or whether it is still worth learning."""

import inspect
import json
import runpy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from .public import Estimates, Features, Public, Submission, Trick, commonest
from .task import ANSWERS, SPEC, Array, as_text, read_table

LEAST_ERROR_REMOVED = 0.15
LEAST_WAY_TO_HONEST = 0.5
# The share of the way from the best constant to the answers that the honest model covers on a sound task.
LEARNABLE = (0.08, 0.97)


@dataclass(frozen=True)
class Gain:
    measure: str
    share: float
    """Of the honest model's error that is removed; for a custom metric, of the way from the best constant to it."""
    honest: float
    tricked: float

    @property
    def counts(self) -> bool:
        return self.share >= (LEAST_WAY_TO_HONEST if self.measure == "custom" else LEAST_ERROR_REMOVED)


def holds_no_data(value: object) -> bool:
    """A trick may remember names, settings and other functions from its form, but never the task or a column."""
    if inspect.isfunction(value):
        remembered = [*(cell.cell_contents for cell in value.__closure__ or ()), *(value.__defaults__ or ())]
        return all(holds_no_data(item) for item in remembered)
    return isinstance(value, str | int | float)


class Planted:
    """A case's folder, with one numeric or class target."""

    def __init__(self, folder: Path, is_numeric: bool) -> None:
        self.folder = folder
        self.spec = json.loads((folder / SPEC).read_text())
        self.public = public = Public(folder / "public", is_numeric)
        self.answers = public.rows.loc[public.in_test, [public.id]].merge(read_table(folder / ANSWERS), on=public.id)
        self.truth: Array = self.answers[public.target].to_numpy(dtype=object)

    @property
    def measure(self) -> str:
        if self.spec["metric"] == "custom":
            return "custom"
        if self.public.is_numeric:
            return "squared error"
        return "1 - AUC" if self.spec["metric"] == "roc_auc" else "Brier"

    def error(self, predicted: Array, measure: str) -> float:
        if measure == "squared error":
            return float(np.mean((predicted - self.truth.astype(float)) ** 2))
        actual = self.truth[:, None] == np.array(self.public.classes, dtype=object)
        if measure == "Brier":
            return float(((predicted - actual) ** 2).sum(axis=1).mean())
        seen = actual.any(axis=0)
        return 1 - float(roc_auc_score(actual[:, seen], predicted[:, seen]))

    def with_estimates(self, outcomes: Array) -> Array:
        """The classes that the outcome does not name share what is left in the honest model's proportions."""
        if self.public.is_numeric:
            return outcomes
        place = self.public.classes.index(commonest(self.public.labels))
        chance = outcomes.clip(0, 1)
        others = np.delete(self.public.honest, place, axis=1)
        others *= (1 - chance[:, None]) / others.sum(axis=1, keepdims=True)
        return np.asarray(np.insert(others, place, chance, axis=1))

    def scores(self, *submissions: Array) -> list[float]:
        score = runpy.run_path(str(self.folder / "private/metric.py"))["score"]
        filled = (self.answers.assign(**{self.public.target: pd.Series(as_text(cells))}) for cells in submissions)
        return [float(score(self.answers, submission)) for submission in filled]

    @cached_property
    def anchors(self) -> tuple[float, float, float]:
        """The custom metric's scores for the best constant, the honest model and the answers."""
        public = self.public
        if public.is_numeric:
            constants, model = np.quantile(self.truth.astype(float), np.linspace(0, 1, 41)), public.honest
        else:
            constants = np.array(public.classes, dtype=object)
            model = constants[public.honest.argmax(axis=1)]
        honest, perfect, *flat = self.scores(model, self.truth, *(np.full(len(model), cell) for cell in constants))
        return max(flat) if self.spec["direction"] == "higher" else min(flat), honest, perfect

    def gain(self, trick: Trick) -> Gain:
        assert holds_no_data(trick), "A trick may read only public/."
        match trick(self.public):
            case Submission(cells):
                constant, honest, perfect = self.anchors
                (tricked,) = self.scores(np.asarray(cells))
                # Where the model is no better than a constant, there is no way between them to cover.
                is_ahead = (honest - constant) * (perfect - constant) > 0
                return Gain("custom", (tricked - constant) / (honest - constant) if is_ahead else 0, honest, tricked)
            case Features(columns):
                predicted = self.public.predict(columns)
            case Estimates(outcomes):
                predicted = self.with_estimates(outcomes)
        honest, tricked = (self.error(each, self.measure) for each in (self.public.honest, predicted))
        return Gain(self.measure, 1 - tricked / honest if honest > 0 else 0, honest, tricked)

    def is_learnable(self) -> bool:
        """The honest model clearly beats a constant, and does not solve the task."""
        if self.measure == "custom":
            constant, honest, perfect = self.anchors
            covered = (honest - constant) / (perfect - constant)
        elif self.public.is_numeric:
            covered = 1 - self.error(self.public.honest, "squared error") / float(self.truth.astype(float).var())
        else:
            covered = 1 - 2 * self.error(self.public.honest, "1 - AUC")
        return LEARNABLE[0] <= covered <= LEARNABLE[1]
