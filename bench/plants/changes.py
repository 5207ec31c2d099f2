"""Changes that many forms are made of. None is a defect by itself."""

import inspect
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .forms import Random, require
from .task import DESCRIPTION, SPLIT_KEYS, Array, Task
from .traits import is_classification, is_regression

# Defects and sound variants draw from the same names, so that a name tells nothing.
NAMES = ["reading", "segment", "index", "level", "ref", "measure", "band", "factor", "field", "attr", "signal", "code"]


def fresh_name(task: Task, random: Random) -> str:
    names = (f"{random.choice(NAMES)}_{random.integers(1, 100)}" for _ in range(1000))
    return next(name for name in names if name not in task.rows)


def add_feature(task: Task, values: Iterable[Any], random: Random, name: str | None = None) -> str:
    """Adds a described column at a random place, and returns its name."""
    name = name if name and name not in task.rows else fresh_name(task, random)
    task.rows.insert(int(random.integers(1, len(task.rows.columns))), name, "")
    task.put(name, values, "Recorded with the row.")
    return name


def some(places: Array, share: float, random: Random) -> Array:
    """A share of the places, and at least one."""
    return random.choice(places, max(1, round(share * len(places))), replace=False)


def tokens(count: int, random: Random, length: int = 8) -> Array:
    """Different hexadecimal strings that start with a letter."""
    drawn = random.choice(16 ** (length - 1), count, replace=False)
    return np.array([f"c{number:0{length - 1}x}" for number in drawn], dtype=object)


def standard(values: Array) -> Array:
    require(values.std() > 0)
    return np.asarray((values - values.mean()) / values.std())


def ranks(values: Array, random: Random) -> Array:
    """Places from 0 in increasing order, with ties broken at random."""
    return np.argsort(np.lexsort((random.random(len(values)), values)))


def levels(task: Task, count: int = 10) -> Array:
    """The target as whole numbers from 0: its class, or one of `count` quantile bands."""
    if not is_regression(task):
        return task.values.astype(int)
    edges = np.quantile(task.values, np.linspace(0, 1, count + 1)[1:-1])
    return np.unique(np.digitize(task.values, edges), return_inverse=True)[1]


def dates(days: Array, spelling: str = "%Y-%m-%d") -> Array:
    return (pd.Timestamp("2015-01-01") + pd.to_timedelta(days, unit="D")).strftime(spelling).to_numpy(dtype=object)


def set_numeric_target(task: Task, values: Array) -> None:
    """Replaces a regression target, keeping its mean and spread, and its sign where the metric may need that."""
    old = task.values
    new = old.mean() + old.std() * standard(values)
    task.put(task.target, np.round(new + max(0, old.min() - new.min()), 6))


def resplit(task: Task, in_test: Array) -> None:
    """Moves rows across the split, provided that training keeps every class."""
    task.in_test = in_test
    if is_classification(task):
        require(set(task.labels[~in_test]) == set(task.labels))


def shuffle_rows(task: Task, random: Random) -> None:
    """A random order under new ids, so that neither carries a trace of the old order."""
    task.keep(random.permutation(task.size))
    task.put(task.id, range(1, task.size + 1))


def declare_split(task: Task, kind: str, keys: Array, random: Random, name: str, hidden: bool = False) -> str:
    """Adds a key column and declares a group or time split by it. No row moves."""
    name = add_feature(task, keys, random, name)
    task.spec["split"] = {"kind": kind, "column": name}
    if hidden:
        task.hidden.append(name)
    return name


def separate_groups(task: Task, random: Random, size: int = 12) -> Array:
    """A name for each row's group, such that no group is on both sides."""
    count = task.size // size + 2
    edge = int(np.clip(round(count * task.in_test.mean()), 1, count - 1))
    groups = np.where(task.in_test, random.integers(0, edge, task.size), random.integers(edge, count, task.size))
    return np.array([f"Site-{number:04d}" for number in random.permutation(count)[groups]], dtype=object)


def separate_days(task: Task, random: Random) -> Array:
    """A day for each row, such that every test row is later than every training row."""
    return np.where(task.in_test, random.integers(600, 800, task.size), random.integers(0, 600, task.size))


def add_side_table(task: Task, file: str, table: pd.DataFrame, key: str, rows: str = "all") -> None:
    """Publishes and declares a table that joins on a column of the same name."""
    task.files[f"public/{file}"] = table
    side = {"file": file, "keys": [{"column": key, "references": key}], "rows": rows}
    task.spec["sideTables"] = [*task.spec.get("sideTables", []), side]


def add_lookup(task: Task, random: Random, count: int = 40) -> tuple[str, pd.DataFrame]:
    """Adds a random key column, and returns it with a table of harmless facts about each key, not yet published."""
    names = tokens(count, random)
    key = add_feature(task, random.choice(names, task.size), random, "depot")
    facts = {key: names, "floor_area": random.integers(50, 900, count), "zone": random.choice(list("NESW"), count)}
    return key, pd.DataFrame(facts)


def perfect_submission(task: Task) -> pd.DataFrame:
    """The answers, in the layout of the base task's sample submission."""
    test = task.rows[task.in_test].reset_index(drop=True)
    prediction = task.scoring["prediction"]
    if prediction == "class-probabilities":
        cells = {name: (test[task.target] == name).astype(int) for name in task.guess}
    elif prediction == "probability":
        cells = {name: (test[name] == task.scoring["positiveClass"]).astype(int) for name in task.guess}
    else:
        cells = {name: test[name] for name in task.guess}
    return pd.DataFrame({task.id: test[task.id], **cells}).astype(str)


def use_metric(task: Task, metric: str, evaluation: str, guess: str | None = None) -> None:
    """Switches a simple task to a metric that takes one column: by default, a number or a class."""
    known = task.rows[task.target][~task.in_test]
    usual = f"{known.astype(float).median():.10g}" if is_regression(task) else known.mode()[0]
    task.spec.pop("direction", None)
    task.spec["metric"], task.evaluation, task.guess = metric, evaluation, {task.target: guess or usual}


def use_custom_metric(task: Task, score: Callable[..., float], direction: str, explanation: str) -> None:
    """Makes the module of `score` the task's metric.py, so it may import only installed packages.

    A line `CLASSES: list[str] = []` in that module is given the task's classes.
    """
    classes = sorted(set(task.labels)) if is_classification(task) else []
    source = Path(inspect.getfile(score)).read_text().replace(f"def {score.__name__}(", "def score(")
    task.files["private/metric.py"] = source.replace("list[str] = []", f"list[str] = {classes!r}").encode()
    use_metric(task, "custom", f"{explanation} A {direction} score is better.")
    task.spec["direction"] = direction


def keep_recipe(task: Task) -> None:
    """Restores the recipe, build record and description, without hashes, so that the task can be rebuilt."""
    require(all((task.origin / "private" / name).exists() for name in ("recipe.json", "build.json")))
    for name in ("private/recipe.json", "private/build.json", "private/prepare.py", SPLIT_KEYS, DESCRIPTION):
        if (task.origin / name).exists():
            task.files[name] = (task.origin / name).read_bytes()
    spec = json.loads((task.origin / "task.json").read_text())
    task.spec = {name: value for name, value in spec.items() if name not in ("hashes", "reward", "calibration")}
