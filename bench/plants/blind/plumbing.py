"""What the forms of this set share, beyond the plumbing of the spanning set."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Literal

import numpy as np
import pandas as pd

from ..changes import ranks
from ..forms import Change, Form, Random, Strength, form
from ..public import Estimates, Features, Public, Submission, Trick, numbers
from ..spanning.structure import (
    DATE,
    STEP,
    UNIT,
    add,
    any_sequence,
    chunks,
    leaning,
    members,
    named,
    outcome,
    renumber,
    shifted,
    timeline,
)
from ..task import Array, Task
from ..traits import is_timed

Parser = Callable[["pd.Series[str]"], Array]
Statistic = Literal["count", "cumsum", "first", "max", "mean", "rank", "size", "sum"]

SYNONYMS = {
    UNIT: ["store", "customer_ref", "site", "member_no", "device_key", "branch"],
    DATE: ["day_of_record", "period_start", "ds", "logged_on", "snapshot"],
    STEP: ["seq", "round", "attempt_no", "wave"],
}


def rename(task: Task, old: str, new: str) -> None:
    task.rows = task.rows.rename(columns={old: new})
    task.meanings[new] = task.meanings.pop(old)
    if task.split_keys == [old]:
        task.spec["split"]["column"] = new
    if old == UNIT:
        task.meanings = {name: text.replace(UNIT, new.split("_")[0]) for name, text in task.meanings.items()}


def under_old_name(trick: Trick, old: str, new: str) -> Trick:
    def renamed(public: Public) -> Features | Estimates | Submission:
        public.rows = public.rows.rename(columns={new: old})
        return trick(public)

    return renamed


def varied(
    kind: str, strengths: Sequence[Strength], *applies: Callable[[Task], object]
) -> Callable[[Change[Strength]], Form]:
    """Like `form`, but the columns for unit, date and step get different names from case to case."""

    def declare(change: Change[Strength]) -> Form:
        @wraps(change)
        def changed(task: Task, strength: Strength, random: Random) -> Trick | None:
            trick = change(task, strength, random)
            for old, synonyms in SYNONYMS.items():
                new = str(random.choice(synonyms))
                if old in task.meanings and new not in task.rows and not task.spec.get("sideTables"):
                    rename(task, old, new)
                    trick = trick and under_old_name(trick, old, new)
            return trick

        return form(kind, strengths, *applies)(changed)

    return declare


def record(task: Task, values: Array | Sequence[object], random: Random, name: str, meaning: str) -> str:
    """Adds a described column, now and then under a name that tells nothing."""
    return add(task, np.asarray(values), random, meaning, name if random.random() < 0.65 else None)


def add_key(task: Task, groups: Array, random: Random, name: str) -> str:
    return add(task, named(groups, random), random, f"An anonymous code for the row's {name}.", name)


def add_mixed_groups(task: Task, size: int, random: Random, name: str) -> Array:
    """Publishes random groups that take no notice of the split, and returns their keys."""
    return task.cells(add_key(task, chunks(np.zeros(task.size), size, random), random, name))


def rounded(values: Array) -> Array:
    """To about a thousandth of their spread."""
    return np.asarray(np.round(values, 3 - int(np.floor(np.log10(np.nanstd(values)) + 0.5))))


def blurred(values: Array, noise: float, random: Random) -> Array:
    return rounded(values + random.normal(0, noise * np.nanstd(values), len(values)))


def sequence(task: Task, random: Random) -> None:
    """Orders the rows within units. Where a task has a clock of its own, the ids are made to follow it."""
    if is_timed(task):
        renumber(task, np.argsort(task.cells(task.split_keys[0]), kind="stable"))
    any_sequence(task, random)


def panel(task: Task, random: Random, units: int, persistence: float = 0.5) -> int:
    """A time split over units that each keep a level of their own. Returns how many periods the test set has."""
    timeline(task, random, units)
    keys, lean = task.cells(UNIT), leaning(task, persistence, random)
    for period in members(task.cells(DATE)):
        keys[period] = np.sort(keys[period])[ranks(lean[period], random)]
    task.put(UNIT, keys)
    return len(set(task.cells(DATE)[task.in_test]))


def per_group(values: Array, keys: Array, statistic: Statistic) -> Array:
    return np.asarray(pd.Series(values).groupby(keys).transform(statistic), dtype=float)


def seen(task: Task) -> Array:
    """The outcomes, with those of test rows missing."""
    return np.where(task.in_test, np.nan, outcome(task))


def training_outcomes(public: Public) -> Array:
    return np.where(public.in_test, np.nan, public.expected)


def mean_of_others(values: Array, keys: Array) -> Array:
    """Over the other rows with the same key, leaving out missing values."""
    count = per_group(values, keys, "count") - np.isfinite(values)
    return np.asarray((per_group(values, keys, "sum") - np.nan_to_num(values)) / np.where(count > 0, count, np.nan))


def looked_up(keys: "pd.Series[str]", known_keys: "pd.Series[str] | Array", values: Array) -> Array:
    """For each key, the mean of the values filed under it."""
    return keys.map(pd.Series(values).groupby(np.asarray(known_keys)).mean()).to_numpy(dtype=float)


def codes(cells: "pd.Series[str]") -> Array:
    return np.asarray(pd.factorize(cells, sort=True)[0], dtype=float)


def first_number(cells: "pd.Series[str]") -> Array:
    return numbers(cells.str.extract(r"(-?\d+\.?\d*)")[0])


def read_ahead(column: str, steps: int = 1, parse: Parser = numbers) -> Trick:
    """Reads a later row of the unit, with the difference from this row's cell."""

    def trick(public: Public) -> Features:
        cells = parse(public.rows[column])
        later = shifted(public.rows, cells, -steps)
        return Features([later, later - cells])

    return trick
