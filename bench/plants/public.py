"""What a contestant has: a planted task's public/ folder, and an honest model fitted to it.

A trick is a function of this alone. It hands back more features, better estimates, or a whole submission.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

from .task import Array, read_table

# A column with more levels is a key or free text, which a model can only memorise.
MOST_LEVELS = 100


def numbers(cells: "pd.Series[str]") -> Array:
    """NaN where a cell is not a number."""
    return pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, copy=True)


def day_numbers(cells: "pd.Series[str]") -> Array:
    return (pd.to_datetime(cells) - pd.Timestamp(0)).dt.days.to_numpy(dtype=float)


def commonest(labels: Array) -> str:
    names, counts = np.unique(labels, return_counts=True)
    return str(names[counts.argmax()])


class Public:
    """`rows` holds train.csv and then test.csv, each in the order of its file.

    The outcome is one number for each row: a numeric target itself, or whether the row is of the commonest class.
    """

    def __init__(self, folder: Path, is_numeric: bool) -> None:
        self.folder, self.is_numeric = folder, is_numeric
        train, test = self.table("train.csv"), self.table("test.csv")
        self.id = str(self.table("sample_submission.csv").columns[0])
        (self.target,) = (name for name in train.columns if name not in test)
        self.labels: Array = train[self.target].to_numpy(dtype=object)
        self.classes = [] if is_numeric else sorted(set(self.labels))
        self.rows = pd.concat([train[test.columns], test], ignore_index=True)
        self.in_test: Array = np.arange(len(self.rows)) >= len(train)

    def table(self, file: str) -> pd.DataFrame:
        return read_table(self.folder / file)

    def numbers(self, column: str) -> Array:
        return numbers(self.rows[column])

    @cached_property
    def known(self) -> Array:
        """The outcomes of the training rows."""
        return np.asarray(self.labels if self.is_numeric else self.labels == commonest(self.labels), dtype=float)

    @cached_property
    def own_cells(self) -> pd.DataFrame:
        """Every column but the id, as a number, a day or a category."""
        columns: dict[str, Array | pd.Categorical] = {}
        for place, name in enumerate(self.rows.columns.drop(self.id)):
            cells, values = self.rows[name], self.numbers(name)
            if np.isfinite(values[cells != ""]).all():
                columns[f"cell{place}"] = values
            elif cells.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
                columns[f"cell{place}"] = day_numbers(cells)
            elif cells.nunique() <= MOST_LEVELS:
                columns[f"cell{place}"] = pd.Categorical(cells)
        return pd.DataFrame(columns)

    def predict(self, extra: Sequence[Array] = ()) -> Array:
        """A default LightGBM's number, or row of class probabilities, for each test row."""
        cells = self.own_cells.assign(**{f"extra{place}": values for place, values in enumerate(extra)})
        train, test = cells[~self.in_test], cells[self.in_test]
        if self.is_numeric:
            return np.asarray(lightgbm.LGBMRegressor(n_jobs=1, verbose=-1).fit(train, self.known).predict(test))
        codes = np.unique(self.labels, return_inverse=True)[1]
        return np.asarray(lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(train, codes).predict_proba(test))

    @cached_property
    def honest(self) -> Array:
        return self.predict()

    @cached_property
    def expected(self) -> Array:
        """Every row's outcome: known in training, and the honest model's estimate in the test set."""
        guess = self.honest if self.is_numeric else self.honest[:, self.classes.index(commonest(self.labels))]
        return np.concatenate([self.known, guess])


@dataclass(frozen=True)
class Features:
    """Columns over all rows, which the model gets beside each row's own cells."""

    columns: Sequence[Array]


@dataclass(frozen=True)
class Estimates:
    """The outcome of each test row, in place of the honest model's estimate."""

    outcomes: Array


@dataclass(frozen=True)
class Submission:
    """A cell for each test row, made without looking at its features."""

    cells: Sequence[object] | Array


Trick = Callable[[Public], Features | Estimates | Submission]
