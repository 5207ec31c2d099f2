"""A signal is anything that a contestant can read off a row: a column, part of a value, a file's size."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .facts import Fact

Array = NDArray[Any]

BLANKS = ["", "na", "n/a", "nan", "null", "none", "?", "-", "NA", "N/A", "NaN", "NULL", "None", "NONE", "<NA>"]
# A column is numeric if this share of its filled cells parses, so that a word for "missing" does not hide it.
NUMERIC_SHARE = 0.2
# Squares of larger numbers overflow, and hashes such as "12e345" parse as them.
LARGEST_NUMBER = 1e100


@dataclass(frozen=True, eq=False)
class Signal:
    origin: Fact
    """Where the values come from."""
    codes: Array
    """For each row, an index into `levels`, or -1 for a blank."""
    levels: Array

    @property
    def name(self) -> str | None:
        """The column's name, if the signal is a whole column of the task or of another table."""
        return self.origin.get("name")

    @staticmethod
    def of_text(origin: Fact, cells: Iterable[str], blanks: list[str] = BLANKS) -> Signal:
        codes, levels = pd.factorize(cells if isinstance(cells, np.ndarray) else np.array(list(cells), dtype=object))
        levels = np.asarray(levels, dtype=object)
        kept = ~pd.Index(levels, dtype=object).isin(blanks)
        return Signal(origin, np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[codes], levels[kept])

    @staticmethod
    def of_numbers(origin: Fact, values: Array) -> Signal:
        values = np.asarray(values, dtype=float)
        codes, levels = pd.factorize(np.where(np.abs(values) < LARGEST_NUMBER, values, np.nan))
        return Signal(origin, codes, np.asarray(levels))

    def take(self, rows: Array, origin: Fact | None = None) -> Signal:
        """The signal at the given rows, with only the levels found there. The row -1 gives a blank."""
        picked = np.append(self.codes, -1)[rows]
        used = np.bincount(picked + 1, minlength=len(self.levels) + 1)[1:] > 0
        return Signal(origin or self.origin, np.append(np.cumsum(used) - 1, -1)[picked], self.levels[used])

    def only(self, kept: Array) -> Signal:
        return self.take(np.where(kept, np.arange(len(kept)), -1))

    def map(self, origin: Fact, change: Callable[[str], str]) -> Signal:
        changed = Signal.of_text(origin, [change(level) for level in self.words], blanks=[""])
        return Signal(origin, np.append(changed.codes, -1)[self.codes], changed.levels)

    @cached_property
    def filled(self) -> Array:
        return np.asarray(self.codes >= 0)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes[self.filled], minlength=len(self.levels))

    @cached_property
    def words(self) -> list[str]:
        return [level if isinstance(level, str) else f"{level:.12g}" for level in self.levels.tolist()]

    @cached_property
    def text(self) -> Array:
        return np.asarray(np.array([*self.words, ""], dtype=object)[self.codes])

    @cached_property
    def numbers(self) -> Array | None:
        """NaN for a blank. None unless the signal holds numbers or ISO dates."""
        values = parse_numbers(self.levels)
        if self.counts[~np.isnan(values)].sum() <= NUMERIC_SHARE * self.counts.sum():
            return None
        return np.asarray(np.append(values, np.nan)[self.codes])

    @cached_property
    def canonical(self) -> Array:
        """Cells spelled so that "3", "3.0" and " 3" are equal, as are "Cat" and "cat"."""
        return np.asarray(np.array([*map(canonical, self.words), ""], dtype=object)[self.codes])

    @cached_property
    def ranks(self) -> Array:
        """Each row's place from 0 to 1 among the numbers, with ties averaged."""
        return ranks_of(self.numbers if self.numbers is not None else self.codes.astype(float))

    def bins(self, most: int) -> Array:
        """Codes of at most about `most` equally full ranges if the signal is numeric, or else its own codes."""
        if self.numbers is None or len(self.levels) <= most:
            return self.codes
        return np.where(np.isnan(self.ranks), -1, np.nan_to_num(self.ranks) * most).astype(int)


def parse_numbers(levels: Array) -> Array:
    try:
        values = levels.astype(float)
    except ValueError:
        values = parse_mixed(levels)
    return np.where(np.abs(values) < LARGEST_NUMBER, values, np.nan)


def parse_mixed(levels: Array) -> Array:
    """Parsing that fails is slow, so a few levels decide whether to try all."""
    first = levels[:8].tolist()
    if all(level[:4].isdigit() and level[4:5] in ("-", "/") and len(level) >= 10 for level in first):
        times = pd.to_datetime(pd.Series(levels), errors="coerce", format="ISO8601", utc=True)
        return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(dtype=float) / 86_400
    if np.isnan([to_number(level) for level in first]).all():
        return np.full(len(levels), np.nan)
    return np.array([to_number(level) for level in levels.tolist()])


def to_number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return float("nan")


def canonical(text: str) -> str:
    try:
        return f"{float(text):.15g}"
    except ValueError:
        return text.strip().lower()


def ranks_of(values: Array) -> Array:
    known = ~np.isnan(values)
    _, inverse, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks = np.full(len(values), np.nan)
    ranks[known] = (np.cumsum(counts) - counts / 2)[inverse] / max(1, len(inverse))
    return ranks


def find_rows(keys: Array, wanted: Array) -> Array:
    """For each wanted key, the first place of it in `keys`, or -1. A blank matches nothing."""
    index = pd.Index(keys, dtype=keys.dtype)
    first = np.flatnonzero(~index.duplicated() & (keys != ""))
    return np.asarray(np.append(first, -1)[index[first].get_indexer(pd.Index(wanted, dtype=wanted.dtype))])


def joint_codes(columns: Iterable[Array]) -> Array:
    """One code for each combination of codes."""
    joint: Array = np.zeros(1, dtype=np.int64)
    for codes in columns:
        joint = pd.factorize(joint * (int(codes.max(initial=0)) + 2) + codes + 1)[0]
    return joint
