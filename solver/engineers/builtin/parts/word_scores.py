"""Lets models that cannot read a vocabulary use texts, through a linear model's scores on rows that it did not see."""

import numpy as np
from sklearn.linear_model import Ridge

from .data import Array, Problem
from .model import as_columns
from .table_model import LEARNED, PARTS, TableModel
from .words import word_matrix, word_sets

MOST_SCORED_CLASSES = 12


def score_words(model: TableModel, problem: Problem) -> list[Array]:
    if not model.table.texts:
        return []
    words = word_matrix(model.table, model.rows, model.settings.get("letters", False))
    y = as_columns(problem).astype(np.float32)
    y = y[:, np.argsort(-y.sum(axis=0), kind="stable")[: MOST_SCORED_CLASSES if problem.classes > 2 else 1]]
    train, test = words[: model.rows], words[model.rows :]
    scores = np.zeros((words.shape[0], y.shape[1]))
    for part in np.unique(model.parts):
        held = model.parts == part
        ridge = Ridge(alpha=1.5, solver="sparse_cg", tol=0.01).fit(train[~held], y[~held])
        scores[: model.rows][held] = ridge.predict(train[held]).reshape(-1, y.shape[1])
        scores[model.rows :] += ridge.predict(test).reshape(-1, y.shape[1]) / PARTS
    sizes = [np.array([(len(a & b), len(a - b), len(b - a)) for a, b in pairs]) for pairs in word_sets(model.table)]
    return list(np.hstack([scores, *sizes]).T)


LEARNED.append(score_words)
