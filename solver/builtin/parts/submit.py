"""Fits the model that `SETTINGS` names and writes what the task's metric asks for."""

import json
import sys
from collections import Counter

import numpy as np
import pandas as pd

from .answers import ABSOLUTE_METRICS, PRIOR_DISCOUNT, class_problem, comparable
from .data import Array, Data, Problem, load_data
from .features import JOINS
from .model import MODELS, Model

MOST_LABELS = 300


def write_table(path: str, data: Data, cells: Array, columns: list[str], digits: str | None = None) -> None:
    table = pd.DataFrame(cells, columns=columns)
    table.insert(0, data.task["idColumn"], np.array(data.test_ids, dtype=object), allow_duplicates=True)
    table.to_csv(path, index=False, float_format=digits)


def write_probabilities(data: Data, chances: Array, names: Array) -> None:
    """heldout blends these with other scripts' probabilities."""
    if len(data.task["targets"]) == 1 and (listed := data.task.get("classes")):
        cells = pd.DataFrame(chances, columns=names).reindex(columns=listed, fill_value=0.0).to_numpy()
        write_table("probabilities.csv", data, cells.round(5), listed)


def answer_numbers(data: Data, labels: pd.Series, model: Model) -> Array:
    y, metric = labels.to_numpy(dtype=float), data.task["metric"]
    if metric == "rmsle" or (model.settings.get("target") == "log" and y.min() >= 0):
        return np.asarray(np.expm1(model.predict(Problem(np.log1p(y))).clip(0, np.log1p(y.max()) + 1)))
    predictions = model.predict(Problem(y, absolute_error=metric in ABSOLUTE_METRICS))
    return predictions.clip(min=0) if y.min() >= 0 else predictions


def answer_classes(data: Data, labels: pd.Series, model: Model) -> Array:
    problem, names = class_problem(data, labels)
    prior = np.bincount(problem.y, minlength=problem.classes) / len(problem.y)
    chances = model.predict(problem)
    write_probabilities(data, chances, names)
    if data.task["metric"] == "qwk":
        # Kappa rewards predictions that are spread like the labels, so scores are cut at the labels' quantiles.
        scores = chances @ np.arange(problem.classes)
        return np.asarray(names[np.searchsorted(np.quantile(scores, np.cumsum(prior)[:-1].clip(max=1)), scores)])
    discount = np.where(prior > 0, prior, np.inf) ** PRIOR_DISCOUNT.get(data.task["metric"], 0.0)
    return np.asarray(names[(chances / discount).argmax(axis=1)])


def answer_labels(data: Data, labels: pd.Series, model: Model) -> Array:
    lists = [label.split() for label in labels]
    names = np.array([name for name, _ in Counter(name for row in lists for name in row).most_common(MOST_LABELS)])
    chances = model.predict_labels(np.array([[name in row for name in names.tolist()] for row in lists], dtype=int))
    write_probabilities(data, chances, names)
    if data.task["prediction"] == "ranked-labels":
        counts = np.full(len(chances), data.task.get("k") or 5)
    else:
        counts = np.maximum((chances > 0.3).sum(axis=1), 1 if all(lists) else 0)
    order = np.argsort(-chances, axis=1, kind="stable")
    return np.array([" ".join(names[row[:count]]) for row, count in zip(order, counts, strict=True)], dtype=object)


def answer(data: Data, model: Model) -> Array:
    wanted, columns = data.task["prediction"], [data.labels[target] for target in data.task["targets"]]
    if wanted == "probability":
        positive = comparable(data.task["positiveClass"])
        held = np.column_stack([labels.map(comparable) == positive for labels in columns]).astype(int)
        return model.predict_labels(held) if len(columns) > 1 else model.predict(Problem(held[:, 0], 2))[:, 1:]
    if wanted == "class-probabilities":
        return model.predict(class_problem(data, columns[0])[0])
    each = {"class": answer_classes, "label-set": answer_labels, "ranked-labels": answer_labels}
    return np.column_stack([each.get(wanted, answer_numbers)(data, labels, model) for labels in columns])


SETTINGS = json.loads("{}")

if __name__ == "__main__":
    task_data = load_data(SETTINGS.get("maxRows", sys.maxsize))
    for join in JOINS:
        join(task_data)
    task_cells = answer(task_data, MODELS[SETTINGS["family"]](task_data, SETTINGS))
    write_table("submission.csv", task_data, task_cells, task_data.task["submissionColumns"])
