"""The settings that this set's forms share: panels, groups, keys and side tables."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, dates, ranks, set_numeric_target, shuffle_rows, tokens
from ..forms import Form, Random, form, require
from ..public import Trick, commonest
from ..task import Array, Task
from ..traits import is_binary, is_grouped, is_regression, is_shuffled, is_timed, stands_alone

Column = pd.Series


class Scene:
    """A task being changed. Its rows are shuffled afterwards, unless `arrange` has put them in order."""

    def __init__(self, task: Task, random: Random) -> None:
        self.task, self.random, self.size, self.arranged = task, random, task.size, False
        self.usual = commonest(task.labels[~task.in_test])
        self.name = f"`{task.target}`" if is_regression(task) else f"the event that `{task.target}` is not {self.usual}"

    @property
    def y(self) -> Column:
        """The target, or whether the row is of the rarer class."""
        return pd.Series(self.task.values if is_regression(self.task) else self.task.labels != self.usual, dtype=float)

    @property
    def known(self) -> Column:
        return self.y.mask(self.task.in_test)

    @property
    def high(self) -> Column:
        return pd.Series(self.y > self.y.median(), dtype=int)

    @property
    def grade(self) -> Array:
        """The outcome between 0 and 1."""
        return np.asarray(self.y.rank(pct=True) if is_regression(self.task) else self.y)

    @property
    def x(self) -> Column:
        """The most varied complete numeric feature."""
        names = [name for name in self.task.free_features if np.isfinite(self.task.numbers(name)).all()]
        names = [name for name in names if name not in self.task.meanings]
        require(names)
        name = max(names, key=lambda name: self.task.rows[name].nunique())
        self.covariate = f"`{name}`"
        return pd.Series(self.task.numbers(name))

    def noise(self, spread: float = 1) -> Array:
        return self.random.normal(0, spread, self.size)

    def add(self, name: str, values: Iterable[Any], meaning: str) -> str:
        """In a meaning, @ stands for the outcome and ~ for the feature `x`."""
        name = add_feature(self.task, values, self.random, name)
        self.task.meanings[name] = meaning.replace("@", self.name).replace("~", getattr(self, "covariate", ""))
        return name

    def panel(self, sites: int = 8) -> "Scene":
        """Puts the rows in order of time, with one row for each site and period."""
        task = self.task
        require(not is_grouped(task))
        shuffle_rows(task, self.random)
        when = task.rows[task.split_keys[0]].to_numpy(dtype=str) if is_timed(task) else np.zeros(self.size)
        task.keep(np.lexsort((when, task.in_test)))
        place, edge = np.arange(self.size), len(task.train_rows)
        place = place + task.in_test * (-edge % sites)
        self.site, self.period = place % sites, place // sites
        if sites > 1:
            self.add("site", [f"S{site:03d}" for site in self.site], "The site that reported the row.")
        if is_timed(task):
            self.add("period", self.period + 1, "The reporting period, counted in order of time.")
        else:
            self.add("period", dates(self.period), "The day of the report.")
            task.spec["split"] = {"kind": "time", "column": "period"}
        return self

    def each(self, change: Callable[[Column], Column], values: Column | None = None) -> Column:
        """Applies a change to each site's series, by default of outcomes."""
        return (self.y if values is None else values).groupby(self.site).transform(change)

    def groups(self, name: str, size: int, inside: bool = False) -> Array:
        """Adds a key for random groups, which keep to one side of the split if asked, or if the split is not random."""
        side = self.task.in_test * (inside or not is_shuffled(self.task))
        within = pd.Series(self.random.random(self.size)).groupby(side).rank().to_numpy(dtype=int) - 1
        codes = pd.factorize(within // size * 2 + side)[0]
        keys = tokens(self.size, self.random)[codes]
        self.add(name, keys, f"The {name} that the row belongs to.")
        return np.asarray(keys)

    def key(self, name: str) -> Array:
        keys = tokens(self.size, self.random)
        self.add(name, keys, f"The {name} reference, different on every row.")
        return keys

    def effect(self, keys: Array) -> None:
        """Gives each key a modest real effect on a numeric target."""
        if is_regression(self.task):
            set_numeric_target(self.task, self.task.values + self.noise(0.3 * self.y.std())[pd.factorize(keys)[0]])

    def side(self, file: str, key: str, meaning: str, **columns: Any) -> None:
        table = pd.DataFrame({name: np.asarray(cells) for name, cells in columns.items()})
        add_side_table(self.task, file, table.sample(frac=1, random_state=self.random).reset_index(drop=True), key)
        story = f"\n\n`{file}` joins on `{key}`. {meaning.replace('@', self.name)}\n\n## Goal\n"
        self.task.description = self.task.description.replace("\n## Goal\n", story, 1)

    def arrange(self, by: Array | Column) -> None:
        """Sorts the files, under ids that say nothing."""
        self.task.keep(np.argsort(ranks(np.asarray(by), self.random)))
        self.task.put(self.task.id, self.random.permutation(self.size) + 1)
        self.arranged = True


def declare(kind: str, *applies: Callable[[Task], object]) -> Callable[[Callable[[Scene], Trick | None]], Form]:
    def register(build: Callable[[Scene], Trick | None]) -> Form:
        @wraps(build)
        def change(task: Task, _: str, random: Random) -> Trick | None:
            scene = Scene(task, random)
            trick = build(scene)
            if not scene.arranged:
                shuffle_rows(task, random)
            return trick

        return form(kind, ["plain"], stands_alone, lambda task: is_regression(task) or is_binary(task), *applies)(
            change
        )

    return register
