"""A sound task in memory, for a form to change.

Every cell is text, and "" is a missing value. `rows` holds training and test rows together, targets and hidden split
keys included. The train, test, answers, sample and description files are all made from it, so a change to `rows` keeps
them in agreement. A form that wants them to disagree registers an `edit`.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Edit = Callable[[pd.DataFrame], pd.DataFrame]

TRAIN = "public/train.csv"
TEST = "public/test.csv"
SAMPLE = "public/sample_submission.csv"
ANSWERS = "private/answers.csv"
SPLIT_KEYS = "private/split_keys.csv"
DESCRIPTION = "public/description.md"
SPEC = "task.json"


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def as_text(values: Iterable[Any]) -> Array:
    """Cells as a CSV file would hold them, with floats to ten digits and NaN as missing."""
    cells = [
        ("" if np.isnan(value) else f"{value:.10g}") if isinstance(value, float) else str(value) for value in values
    ]
    return np.array(cells, dtype=object)


@dataclass
class Task:
    spec: dict[str, Any]
    """task.json."""
    scoring: dict[str, Any]
    """The base task's scoring, with every default filled in. A form that changes the metric changes `spec`."""
    origin: Path
    """The task before it was stripped, with its recipe if it had one."""
    rows: pd.DataFrame
    in_test: Array
    hidden: list[str]
    """The columns of `rows` that go to private/split_keys.csv and not to contestants."""
    guess: dict[str, str]
    """The sample submission's constant for each of its columns after the id."""
    files: dict[str, Path | bytes | pd.DataFrame]
    """Every other file, by its path in the task. A Path is hard-linked. An entry here overrides a generated file."""
    description: str
    """The base task's. Its story, column meanings and Evaluation section are kept and the rest is written afresh."""
    meanings: dict[str, str] = field(default_factory=dict)
    evaluation: str | None = None
    edits: list[tuple[str, Edit]] = field(default_factory=list)
    omitted: set[str] = field(default_factory=set)
    """Paths that are not written, although the task still refers to them."""
    modified: dict[str, float] = field(default_factory=dict)
    """Modification times, in seconds, by path."""
    dialect: dict[str, Any] = field(default_factory=dict)
    """Arguments for `DataFrame.to_csv`."""

    @property
    def id(self) -> str:
        return str(self.spec["idColumn"])

    @property
    def targets(self) -> list[str]:
        return list(self.spec["targets"])

    @property
    def target(self) -> str:
        return self.targets[0]

    @property
    def features(self) -> list[str]:
        return [name for name in self.rows.columns if name not in (self.id, *self.targets, *self.hidden)]

    @property
    def split_kind(self) -> str:
        return str(self.spec.get("split", {}).get("kind", "random"))

    @property
    def split_keys(self) -> list[str]:
        keys = self.spec.get("split", {}).get("column", []) if self.split_kind in ("group", "time") else []
        return [keys] if isinstance(keys, str) else list(keys)

    @property
    def media(self) -> list[str]:
        return [entry["column"] for entry in self.spec.get("media", [])]

    @property
    def free_features(self) -> list[str]:
        """The features that task.json does not name, which can change without breaking anything."""
        joins = [key["column"] for side in self.spec.get("sideTables", []) for key in side["keys"]]
        named = (*self.split_keys, *self.media, *joins, self.spec.get("queryColumn"))
        return [name for name in self.features if name not in named]

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def train_rows(self) -> Array:
        return np.flatnonzero(~self.in_test)

    @property
    def test_rows(self) -> Array:
        return np.flatnonzero(self.in_test)

    @property
    def labels(self) -> Array:
        """The first target, as text."""
        return self.cells(self.target)

    @property
    def values(self) -> Array:
        """The first target as floats: the number itself, or the class's place in text order."""
        if self.scoring["prediction"] == "number":
            return self.numbers(self.target)
        return np.unique(self.labels, return_inverse=True)[1].astype(float)

    def cells(self, column: str) -> Array:
        return self.rows[column].to_numpy(dtype=object, copy=True)

    def numbers(self, column: str) -> Array:
        """NaN where a cell is not a number."""
        return pd.to_numeric(self.rows[column], errors="coerce").to_numpy(dtype=float, copy=True)

    def put(self, column: str, values: Iterable[Any], meaning: str | None = None) -> None:
        """Replaces a column, or adds a feature."""
        self.rows[column] = as_text(values)
        if meaning:
            self.meanings[column] = meaning

    def keep(self, places: Array) -> None:
        """Keeps these rows, in this order, and the media that they name."""
        self.rows, self.in_test = self.rows.iloc[places].reset_index(drop=True), self.in_test[places]

    def edit(self, path: str, change: Edit) -> None:
        """Changes one table as it is written, and no other. It is an error if the table stays the same."""
        self.edits.append((path, change))


def load_task(folder: Path, scoring: dict[str, Any], origin: Path) -> Task:
    spec = json.loads((folder / SPEC).read_text())
    key = spec["idColumn"]
    train, test, answers, sample = (read_table(folder / path) for path in (TRAIN, TEST, ANSWERS, SAMPLE))
    rows = pd.concat([train, test.merge(answers[[key, *spec["targets"]]], on=key)], ignore_index=True)
    hidden: list[str] = []
    if (folder / SPLIT_KEYS).exists():
        keys = read_table(folder / SPLIT_KEYS)
        hidden = [name for name in keys.columns if name not in rows]
        rows = rows.merge(keys[[key, *hidden]], on=key, how="left")
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    generated = (TRAIN, TEST, SAMPLE, ANSWERS, SPLIT_KEYS, DESCRIPTION, SPEC)
    return Task(
        spec=spec,
        scoring=scoring,
        origin=origin,
        rows=rows,
        in_test=np.arange(len(rows)) >= len(train),
        hidden=hidden,
        guess={name: sample[name].iloc[0] for name in sample.columns if name != key},
        files={name: path for name, path in paths.items() if name not in generated},
        description=(folder / DESCRIPTION).read_text(encoding="utf-8"),
    )
