"""Fits the model that `SETTINGS` names and writes what the task's metric asks for."""

import json
from collections import Counter

import numpy as np
import pandas as pd

from .copies import drop_copies
from .data import Array, Data, Problem, load_data
from .features import JOINS
from .labels import PRIOR_DISCOUNT, class_problem, comparable, overlap
from .model import MODELS, Model
from .targets import predict_numbers, predict_recent

# More rows than this might not fit in memory.
MOST_ROWS = 2_000_000
MOST_LABELS = 200


def write_table(path: str, data: Data, cells: Array, columns: list[str]) -> None:
    table = pd.DataFrame(cells, columns=columns)
    table.insert(0, data.task["idColumn"], np.array(data.test_ids, dtype=object), allow_duplicates=True)
    table.to_csv(path, index=False)


def write_probabilities(data: Data, chances: Array, names: Array) -> None:
    """heldout blends these with other scripts' probabilities."""
    if len(data.task["targets"]) == 1 and (listed := data.task.get("classes")):
        cells = pd.DataFrame(chances, columns=names).reindex(columns=listed, fill_value=0.0).to_numpy(dtype=float)
        write_table("probabilities.csv", data, cells.round(5), listed)


def answer_numbers(data: Data, labels: pd.Series, model: Model) -> Array:
    return predict_numbers(model, labels.to_numpy(dtype=float))


def answer_classes(data: Data, labels: pd.Series, model: Model) -> Array:
    problem, names = class_problem(data, labels)
    prior = np.bincount(problem.y, minlength=problem.classes) / len(problem.y)
    chances = predict_recent(model, problem)
    write_probabilities(data, chances, names)
    if data.task["metric"] == "qwk":
        # Kappa rewards predictions that are spread like the labels, so scores are cut at the labels' quantiles.
        scores = chances @ np.arange(problem.classes)
        return np.asarray(names[np.searchsorted(np.quantile(scores, np.cumsum(prior)[:-1].clip(max=1)), scores)])
    discount = np.where(prior > 0, prior, np.inf) ** PRIOR_DISCOUNT.get(data.task["metric"], 0.0)
    return np.asarray(names[(chances / discount).argmax(axis=1)])


def answer_labels(data: Data, labels: pd.Series, model: Model) -> Array:
    lists = [label.split() for label in labels]
    names = [name for name, _ in Counter(name for row in lists for name in row).most_common(MOST_LABELS)]
    if data.task["prediction"] == "ranked-labels" and all(len(row) == 1 for row in lists):
        codes = pd.Index(names).get_indexer(pd.Index([row[0] for row in lists]))
        chances = predict_recent(model, Problem(codes % (len(names) + 1), len(names) + 1))[:, :-1]
    else:
        chances = model.predict_labels(np.array([[name in row for name in names] for row in lists], dtype=int))
    write_probabilities(data, chances, np.array(names))
    if data.task["prediction"] == "ranked-labels":
        counts = np.full(len(chances), data.task.get("k") or 5)
    else:
        counts = np.maximum((chances > 0.25).sum(axis=1), 1 if all(lists) else 0)
    best = np.array(names)[np.argsort(-chances, axis=1, kind="stable")]
    return np.array([" ".join(row[:count]) for row, count in zip(best, counts, strict=True)], dtype=object)


def answer_texts(data: Data, labels: pd.Series, model: Model) -> Array:
    """Copies the input that the answers most resemble if `copy` is set, or else borrows a training row's answer."""
    inputs = [name for name in data.rows if name != data.task["idColumn"]]
    if model.settings.get("copy") and inputs:
        sample = labels.head(500)
        likest = max(inputs, key=lambda name: overlap(data.rows[name].head(len(sample)), sample))
        return data.rows[likest].iloc[data.training_rows :].fillna("").to_numpy()
    if labels.nunique() <= min(MOST_LABELS, len(labels) / 10):
        return answer_classes(data, labels, model)
    return np.asarray(labels.to_numpy()[model.nearest()])


def answer_alike(data: Data, labels: pd.Series, model: Model) -> Array:
    """A custom metric does not say what it reads, so predictions imitate the training labels."""
    numeric = pd.to_numeric(labels, errors="coerce").notna().all()
    few = labels.nunique() <= min(20, len(labels) / 10)
    return (answer_numbers if numeric and not few else answer_texts)(data, labels, model)


def answer(data: Data, model: Model) -> Array:
    wanted, columns = data.task["prediction"], [data.labels[target] for target in data.task["targets"]]
    if wanted == "probability":
        positive = comparable(data.task["positiveClass"])
        spellings = [label for label in pd.unique(data.labels.to_numpy().ravel()) if comparable(label) == positive]
        held = data.labels.isin(spellings).to_numpy(dtype=int)
        return model.predict_labels(held) if len(columns) > 1 else predict_recent(model, Problem(held[:, 0], 2))[:, 1:]
    if wanted == "class-probabilities":
        return predict_recent(model, class_problem(data, columns[0])[0])
    each = {
        "number": answer_numbers,
        "rank-score": answer_numbers,
        "class": answer_classes,
        "label-set": answer_labels,
        "ranked-labels": answer_labels,
        "text": answer_texts,
        "custom": answer_alike,
    }
    return np.column_stack([each[wanted](data, labels, model) for labels in columns])


SETTINGS = json.loads("{}")

if __name__ == "__main__":
    task_data = load_data(SETTINGS.get("maxRows", MOST_ROWS))
    drop_copies(task_data)
    for join in JOINS:
        join(task_data)
    task_cells = answer(task_data, MODELS[SETTINGS["family"]](task_data, SETTINGS))
    write_table("submission.csv", task_data, task_cells, task_data.task["submissionColumns"])
