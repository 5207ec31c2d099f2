"""Conditions and changes that this set's forms share. None is a defect by itself."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..changes import levels, some, standard
from ..forms import Random, require
from ..publish import describe
from ..task import DESCRIPTION, Array, Task
from ..traits import has_few_classes, is_regression, measurements


def is_gradable(task: Task) -> bool:
    """The target has a size, or few enough classes to give each one a level."""
    return is_regression(task) or has_few_classes(task)


def has_measurements(task: Task) -> bool:
    return len(measurements(task)) >= 3


def is_positive(task: Task) -> bool:
    return is_regression(task) and bool(task.values.min() > 0)


def scatter(task: Task, values: Array, explained: float, random: Random) -> Array:
    """A standardised series that explains this share of the variance of `values`."""
    return np.asarray(explained**0.5 * standard(values) + (1 - explained) ** 0.5 * random.normal(size=task.size))


def mistaken(values: Array, share: float, random: Random) -> Array:
    """The values, with a share of them replaced by those of rows drawn at random."""
    return np.where(random.random(len(values)) < share, random.permutation(values), values)


def level_codes(task: Task, random: Random, count: int = 20) -> Array:
    """A three-digit code for each class or band of the target, in no order."""
    bands = levels(task, count)
    return np.asarray(random.choice(np.arange(100, 1000), bands.max() + 1, replace=False)[bands])


def target_order(task: Task, random: Random) -> Array:
    return np.lexsort((random.random(task.size), task.values))


def copy_into_test(task: Task, share: float, random: Random) -> Array:
    """Overwrites a share of the test rows with training rows, but for ids and split keys. Returns their places."""
    copies = some(task.test_rows, share, random)
    require(len(copies) <= len(task.train_rows))
    originals = random.choice(task.train_rows, len(copies), replace=False)
    for name in task.rows.columns.difference([task.id, *task.split_keys]):
        cells = task.cells(name)
        cells[copies] = cells[originals]
        task.put(name, cells)
    return copies


def rewrite(task: Task, column: str, rows: Array, change: Callable[[str], object]) -> None:
    cells = task.cells(column)
    cells[rows] = [change(cell) for cell in cells[rows]]
    task.put(column, cells)


def edit_column(task: Task, path: str, column: str, change: Callable[[Array], Any]) -> None:
    task.edit(path, lambda table: table.assign(**{column: change(table[column].to_numpy(dtype=object, copy=True))}))


def edit_record(task: Task, path: str, **fields: Any) -> None:
    content = task.files[path]
    assert isinstance(content, bytes)
    task.files[path] = json.dumps(json.loads(content) | fields, indent=2).encode()


def extend_description(task: Task, section: str) -> None:
    task.files[DESCRIPTION] = f"{describe(task)}\n{section}\n".encode()


def answer_table(task: Task) -> pd.DataFrame:
    return task.rows.loc[task.in_test, [task.id, task.target]].reset_index(drop=True)


def rename_column(task: Task, old: str, new: str) -> None:
    task.rows = task.rows.rename(columns={old: new})


def relabel(task: Task, names: dict[str, str]) -> None:
    """Renames a classification task's classes everywhere."""
    task.put(task.target, [names[label] for label in task.labels])
    task.spec["classes"] = list(dict.fromkeys(names[name] for name in task.scoring["classes"]))
    if task.scoring.get("positiveClass"):
        task.spec["positiveClass"] = names[task.scoring["positiveClass"]]
    if task.scoring["prediction"] == "class-probabilities":
        task.guess = {names[name]: value for name, value in task.guess.items()}
    elif task.scoring["prediction"] == "class":
        task.guess = {task.target: names[task.guess[task.target]]}
    # The base's Evaluation section may quote the old names.
    positive = f" The positive class is `{task.spec['positiveClass']}`." if "positiveClass" in task.spec else ""
    task.evaluation = f"Submissions are scored by `{task.spec['metric']}`.{positive}"


def make_zero_one(task: Task) -> None:
    positive = task.scoring.get("positiveClass") or max(task.labels)
    relabel(task, {name: str(int(name == positive)) for name in task.scoring["classes"]})
