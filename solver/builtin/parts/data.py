"""Reads the task and its tables."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

INPUT = Path("input")
MAX_TRAINING_ROWS = 200_000
Array = np.ndarray[Any, Any]


@dataclass
class Data:
    task: dict[str, Any]
    # The features of the training rows, followed by those of the test rows.
    rows: pd.DataFrame
    labels: pd.DataFrame
    test_ids: list[str]

    @property
    def training_rows(self) -> int:
        return len(self.labels)


@dataclass
class Problem:
    """One thing to learn: numbers where `classes` is 0, otherwise class numbers. Models answer in the same terms:
    a number, or a probability for each class, for every row."""

    y: Array
    classes: int = 0
    absolute_error: bool = False


def read_options(text_columns: list[str]) -> dict[str, Any]:
    """Only an empty cell is missing: `NA` and `None` can be real values."""
    return {"dtype": dict.fromkeys(text_columns, str), "keep_default_na": False, "na_values": [""]}


def read_training_rows(task: dict[str, Any], options: dict[str, Any]) -> pd.DataFrame:
    """Keeps memory and time bounded on a huge table: its latest rows for a forecast, otherwise a sample."""
    by_time = (task.get("split") or {}).get("kind") == "time"
    random = np.random.default_rng(0)
    kept: pd.DataFrame | None = None
    priority = np.empty(0)
    for chunk in pd.read_csv(INPUT / "train.csv", chunksize=MAX_TRAINING_ROWS, low_memory=False, **options):
        rows = chunk if kept is None else pd.concat([kept, chunk])
        priority = np.concatenate([priority, chunk.index.to_numpy() if by_time else random.random(len(chunk))])
        chosen = np.sort(np.argsort(priority)[-MAX_TRAINING_ROWS:])
        kept, priority = rows.iloc[chosen], priority[chosen]
    if kept is None:
        raise ValueError("train.csv has no rows")
    return kept


def load_data() -> Data:
    task = json.loads((INPUT / "task.json").read_text(encoding="utf-8"))
    id_column, targets = task["idColumn"], task["targets"]
    options = read_options([id_column, *targets])
    train = read_training_rows(task, options)
    test = pd.read_csv(INPUT / "test.csv", low_memory=False, **options)
    shared = [column for column in test.columns if column in train.columns and column not in targets]
    rows = pd.concat([train[shared], test[shared]], ignore_index=True)
    return Data(task, rows, train[targets].fillna("").reset_index(drop=True), test[id_column].tolist())
