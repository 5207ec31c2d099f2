"""Moves predictions the way that a custom metric prefers, as the verifier has measured it."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from .answers import ANSWERS, MAX_LABELS, Predictor
from .data import Array, Data, Problem


def shifted(y: Array, constant: float, model: Predictor) -> Array:
    """The best constant's distance from the mean shrinks with the spread that the model leaves unexplained."""
    predictions = model.predict(Problem(y))
    unexplained = np.sqrt(max(0.0, 1 - predictions.var() / (y.var() + 1e-12)))
    return np.asarray((predictions + unexplained * (constant - y.mean())).clip(y.min(), y.max()))


def leaning_numbers(labels: pd.Series, model: Predictor, lean: dict[str, Any]) -> Array:
    return shifted(labels.to_numpy(dtype=float), lean["constant"], model)


def leaning_logs(labels: pd.Series, model: Predictor, lean: dict[str, Any]) -> Array:
    y = labels.to_numpy(dtype=float).clip(min=0)
    offset = 0.0 if y.min() > 0 and lean["constant"] > 0 else y[y > 0].min()
    return np.asarray(np.exp(shifted(np.log(y + offset), np.log(lean["constant"] + offset), model)) - offset).clip(
        min=0
    )


def leaning_classes(labels: pd.Series, model: Predictor, lean: dict[str, Any]) -> Array:
    number = {name: index for index, name in enumerate(lean["classes"])}
    chances = model.predict(Problem(np.array([number.get(label, 0) for label in labels]), len(number)))
    return np.asarray(np.array(lean["classes"], dtype=object)[(chances @ np.array(lean["gains"])).argmax(axis=1)])


def leaning_lists(labels: pd.Series, model: Predictor, lean: dict[str, Any]) -> Array:
    separator = lean["separator"]
    held = [[item.strip() for item in label.split(separator) if item.strip()] for label in labels]
    names = np.array([name for name, _ in Counter(name for row in held for name in row).most_common(MAX_LABELS)])
    problems = [Problem(np.array([name in row for row in held], dtype=int), 2) for name in names]
    chances = np.column_stack([model.predict(problem)[:, 1] for problem in problems])
    counts = np.maximum((chances > lean["chance"]).sum(axis=1), lean["least"])
    order = np.argsort(-chances, axis=1, kind="stable")
    lists = [separator.join(names[row[:count]]) for row, count in zip(order, counts, strict=True)]
    return np.array(lists, dtype=object)


def leaning(data: Data, labels: pd.Series, model: Predictor) -> Array:
    lean = json.loads(bytes.fromhex(model.settings["leans"]))[data.task["targets"].index(labels.name)]
    answers = {"number": leaning_numbers, "log": leaning_logs, "class": leaning_classes, "list": leaning_lists}
    return answers[lean["kind"]](labels, model, lean)


ANSWERS["custom"] = leaning
