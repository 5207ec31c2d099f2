"""Reads the task and its tables."""

import io
import json
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .lists import expand_lists

INPUT = Path("input")
MAX_TRAINING_ROWS = 100_000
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
    # How much each row counts, where they differ.
    weights: Array | None = None


def read_options(text_columns: list[str]) -> dict[str, Any]:
    """Only an empty cell is missing: `NA` and `None` can be real values."""
    return {"dtype": dict.fromkeys(text_columns, str), "keep_default_na": False, "na_values": [""]}


def count_rows(path: Path, max_rows: int) -> tuple[int, bool]:
    """The rows, and whether each is one line. Where even the lines are few, the count may be too high."""
    lines, quoted = 0, False
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            quoted = quoted or b'"' in block
    if quoted and lines - 1 > max_rows:
        return sum(map(len, pd.read_csv(path, usecols=[0], dtype=str, chunksize=MAX_TRAINING_ROWS))), False
    return lines - 1, not quoted


def read_training_rows(task: dict[str, Any], options: dict[str, Any], max_rows: int) -> pd.DataFrame:
    """Keeps memory and time bounded on a huge table: its latest rows for a forecast, otherwise a sample."""
    path = INPUT / "train.csv"
    rows, one_line_each = count_rows(path, max_rows)
    source: Path | io.BytesIO = path
    if rows > max_rows:
        if (task.get("split") or {}).get("kind") == "time":
            chosen = np.arange(rows - max_rows, rows)
        else:
            chosen = np.random.default_rng(0).choice(rows, max_rows, replace=False)
        # The header comes first, and is kept.
        kept = (np.bincount(np.append(chosen + 1, 0), minlength=rows + 1) > 0).tobytes()
        if one_line_each:
            with path.open("rb") as file:
                source = io.BytesIO(b"".join(compress(file, kept)))
        else:
            options = options | {"skiprows": lambda row: row < len(kept) and not kept[row]}
    train: pd.DataFrame = pd.read_csv(source, low_memory=False, **options)
    if train.empty:
        raise ValueError("train.csv has no rows")
    return train


def load_data(max_rows: int = MAX_TRAINING_ROWS) -> Data:
    task = json.loads((INPUT / "task.json").read_text(encoding="utf-8"))
    id_column, targets = task["idColumn"], task["targets"]
    options = read_options([id_column, *targets])
    train = read_training_rows(task, options, max_rows)
    test = pd.read_csv(INPUT / "test.csv", low_memory=False, **options)
    shared = [column for column in test.columns if column in train.columns and column not in targets]
    rows = pd.concat([train[shared], test[shared]], ignore_index=True)
    keys = [id_column, task.get("queryColumn", ""), *np.ravel((task.get("split") or {}).get("column", [])).tolist()]
    keys += [entry["column"] for entry in task.get("media") or []]
    keys += [key["column"] for table in task.get("sideTables") or [] for key in table["keys"]]
    rows = expand_lists(rows, keys)
    return Data(task, rows, train[targets].fillna("").reset_index(drop=True), test[id_column].tolist())
