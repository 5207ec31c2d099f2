"""Reshapes a numeric target so that a model's loss suits the metric, and weighs a forecast's rows by age."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .data import Array, Problem
from .dates import is_forecast, time_steps
from .labels import ABSOLUTE_METRICS, predict_share
from .model import Model

RELATIVE_METRICS = ("rmsle", "mape", "smape")
# A trend seldom keeps its pace, so only this share of it is carried past the training rows.
TREND_CARRIED = 0.5
TREND_PERIODS = 8
# `levels.py` adds itself here, so that only the scripts that use it hold it.
FORECASTERS: list[Callable[[Any, Problem], Array]] = []
# As does `breaks.py` here.
BREAK_FINDERS: list[Callable[[Any, Array], Array | None]] = []


def ages(model: Model) -> Array:
    """From 1 at the first training row to 0 at the last. Test rows are below 0."""
    steps = time_steps(model.data)
    return np.asarray(1 - steps / max(steps[: model.rows].max(), 1))


def predict_recent(model: Model, problem: Problem) -> Array:
    """`halfLife` is the share of the training period over which a row's weight halves."""
    if is_forecast(model.data) and (half_life := model.settings.get("halfLife")):
        weights = 0.5 ** (ages(model)[: model.rows] / half_life) * (1 if problem.weights is None else problem.weights)
        problem = replace(problem, weights=weights / weights.mean())
    return FORECASTERS[0](model, problem) if model.settings.get("levels") else model.predict(problem)


def steady_trend(model: Model, y: Array) -> Array | None:
    if not model.settings.get("trend") or np.ptp(age := ages(model)) == 0:
        return None
    seen = age[: model.rows]
    slope = np.cov(seen, y)[0, 1] / (seen.var() + 1e-12)
    # Seasons and swings also tilt a line, so the slope counts only as far as the periods' means lie along it.
    periods = np.minimum((seen - seen.min()) / (np.ptp(seen) + 1e-12) * TREND_PERIODS, TREND_PERIODS - 1).astype(int)
    means = (np.bincount(periods, y) / np.bincount(periods).clip(min=1))[periods]
    slope *= min(abs(slope) * seen.std() / (means.std() + 1e-12), 1)
    return np.asarray(slope * np.where(age < 0, TREND_CARRIED * age, age))


def predict_level(model: Model, problem: Problem, multiplies: bool) -> Array:
    """Takes a break, or a steady rise or fall, out of the target and puts it back afterwards."""
    y = problem.y
    multiplies = multiplies and y.min() >= 0 and y.max() > 0
    level = BREAK_FINDERS[0](model, y) if BREAK_FINDERS else None
    if level is not None and (not multiplies or level.min() > 0):
        trend = y.mean() * np.log(level / y.mean()) if multiplies else level
    elif (steady := steady_trend(model, y)) is not None:
        trend = steady
    else:
        return predict_recent(model, problem)
    if multiplies:
        growth = np.exp((trend / y.mean()).clip(-3, 3))
        return np.asarray(predict_recent(model, replace(problem, y=y / growth[: model.rows])) * growth[model.rows :])
    return np.asarray(predict_recent(model, replace(problem, y=y - trend[: model.rows])) + trend[model.rows :])


def predict_numbers(model: Model, y: Array) -> Array:
    metric, shape = model.data.task["metric"], model.settings.get("target")
    if metric == "kl_divergence":
        return predict_share(model.data, y, lambda shares: predict_recent(model, shares))
    problem = Problem(y, absolute_error=metric in ABSOLUTE_METRICS and model.settings.get("loss") != "squared")
    if metric == "mape" and y.all():
        problem.weights = (1 / np.abs(y)) / np.mean(1 / np.abs(y))
    if shape == "rank":
        ranks = predict_level(model, Problem(rankdata(y) / len(y)), multiplies=False)
        return np.asarray(np.quantile(y, ranks.clip(0, 1)) + 1e-3 * y.std() * ranks)
    if y.min() < 0 or y.max() == 0:
        return predict_level(model, problem, multiplies=False)
    if metric in RELATIVE_METRICS or shape == "log":
        shift = 1.0 if metric == "rmsle" else y[y > 0].min()
        logs = predict_level(model, replace(problem, y=np.log(y + shift)), multiplies=False)
        return np.asarray((np.exp(logs.clip(max=np.log(y.max() + shift) + 1)) - shift).clip(min=0))
    return predict_level(model, problem, multiplies=True).clip(min=0)
