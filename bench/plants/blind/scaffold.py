"""What the forms of this set share: outcomes, histories of entities, and columns that mix several rows' outcomes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..changes import add_feature, dates, standard, tokens, use_custom_metric
from ..forms import Random
from ..public import Estimates, Features, Public, Trick, commonest, numbers
from ..task import Array, Task
from ..traits import is_grouped, is_regression, is_shuffled, is_timed

# How a history meets the split. A base that is already split by time or by group keeps its own split.
SPLITS = ["mixed", "time", "group"]

# The weight of one row in another's cell, from how many rows and how much time it lies back.
Kernel = Callable[[Array, Array], Array]
Weights = Callable[[pd.DataFrame], Array]


def outcome(task: Task) -> Array:
    """A numeric target itself, or whether the row is of the commonest class."""
    if is_regression(task):
        return task.values
    return np.asarray(task.labels == commonest(task.labels[task.train_rows]), dtype=float)


def training_outcome(task: Task) -> Array:
    return np.where(task.in_test, np.nan, outcome(task))


def is_event(task: Task) -> Array:
    """Marks the lowest third of a numeric target, or every class but the commonest."""
    values = outcome(task)
    return np.asarray(values <= np.quantile(values, 1 / 3) if is_regression(task) else values == 0)


def blurred(task: Task, noise: float, random: Random) -> Array:
    """The outcome in standard units, with noise that also breaks ties."""
    return standard(outcome(task)) + random.normal(0, noise, task.size)


def shown(public: Public) -> Array:
    """The outcomes that a contestant is given, and NaN for test rows."""
    return np.where(public.in_test, np.nan, public.expected)


def record(task: Task, values: Iterable[Any], random: Random, name: str, meaning: str) -> str:
    """Adds a column. One time in three, it has a name and a description that say nothing."""
    if random.random() < 1 / 3:
        return add_feature(task, values, random)
    name = add_feature(task, values, random, name)
    task.meanings[name] = meaning
    return name


def names_for(codes: Array, random: Random) -> Array:
    """A name for each code, in one of several house styles and in no telling order."""
    count = int(codes.max()) + 1
    drawn = random.choice(9 * count + 90, count, replace=False) + 100
    styles = [drawn, np.array([f"K-{number:05d}" for number in drawn]), tokens(count, random)]
    return np.asarray(styles[random.integers(len(styles))][codes])


def add_key(task: Task, codes: Array, random: Random, name: str) -> str:
    column = add_feature(task, names_for(codes, random), random, name)
    task.meanings[column] = f"Identifies the {name.replace('_', ' ')}."
    return column


def add_groups(task: Task, random: Random, name: str, size: int) -> str:
    """A key whose groups have about this size and nothing in common."""
    return add_key(task, random.integers(0, task.size // size + 1, task.size), random, name)


def within(values: Array, keys: Array) -> "pd.api.typing.SeriesGroupBy[Any, Any]":
    return pd.Series(values).groupby(keys)


def per_group(values: Array, keys: Array, statistic: Any) -> Array:
    return np.asarray(within(values, keys).transform(statistic), dtype=float)


def column(rows: pd.DataFrame, name: str) -> Array:
    return rows[name].to_numpy(dtype=object)


def reorder(task: Task, order: Array, random: Random, renumber: bool = False) -> None:
    """Puts the rows in this order, under ids that either follow it or are drawn at random."""
    task.keep(order)
    task.put(task.id, 1 + (np.arange(task.size) if renumber else random.permutation(task.size)))


@dataclass
class History:
    """The rows of each entity, in the order of time."""

    entity: Array
    time: Array

    @cached_property
    def runs(self) -> list[Array]:
        order = np.lexsort((self.time, self.entity))
        return np.split(order, np.flatnonzero(np.diff(self.entity[order])) + 1)

    def along(self, values: Array, change: Callable[[Array], Any]) -> Array:
        """Applies a change to each entity's values in turn."""
        changed = np.full(len(values), np.nan)
        for run in self.runs:
            changed[run] = change(values[run])
        return changed

    def back(self, values: Array, steps: int = 1) -> Array:
        """The value so many rows earlier, or later if the number is negative."""
        order = np.concatenate(self.runs)
        moved = np.empty(len(values))
        moved[order] = within(values[order].astype(float), self.entity[order]).shift(steps)
        return moved

    def carry(self, values: Array, start: float, update: Callable[[float, float], float]) -> Array:
        """A state as each row finds it, before that row's value updates it."""
        states = np.empty(len(values))
        for run in self.runs:
            state = start
            for row in run:
                states[row], state = state, update(state, values[row])
        return states

    def weights(self, kernel: Kernel) -> Array:
        matrix = np.zeros((len(self.time), len(self.time)))
        for run in self.runs:
            places, times = np.arange(len(run)), self.time[run]
            matrix[np.ix_(run, run)] = kernel(places[:, None] - places, times[:, None] - times)
        return matrix


Reader = Callable[[pd.DataFrame], History]


def reader(entity: str, clock: str) -> Reader:
    """Finds the histories in a table. Without an entity column, the whole table is one history."""

    def read(rows: pd.DataFrame) -> History:
        time = numbers(rows[clock])
        if np.isnan(time).any():
            moments = pd.to_datetime(rows[clock], format="%d/%m/%Y" if "/" in rows[clock].iloc[0] else "ISO8601")
            time = (moments - pd.Timestamp(0)).dt.total_seconds().to_numpy() / 86400
        return History(pd.factorize(rows[entity])[0] if entity else np.zeros(len(rows), dtype=int), time)

    return read


def clock_cells(clock: str, periods: Array, random: Random) -> Array:
    """Spells out whole periods as the column of that name would hold them."""
    size = len(periods)
    match clock:
        case "date":
            return dates(periods)
        case "week_start":
            return dates(4 + 7 * periods)
        case "visit_date":
            return dates(9 * periods + random.integers(0, 9, size))
        case "booked_on":
            return dates(5 * periods + random.integers(0, 5, size), "%d/%m/%Y")
        case "month":
            return np.array([f"{2012 + period // 12}-{period % 12 + 1:02d}" for period in periods])
        case "logged_at":
            return dates((periods + random.uniform(0.05, 0.95, size)) / 4, "%Y-%m-%d %H:%M:%S")
        case "unix_time":
            return np.asarray(1_500_000_000 + 3600 * periods + random.integers(0, 3600, size))
    return periods + 1


def add_history(
    task: Task, random: Random, entity: str, size: int, clock: str, split: str, likeness: float = 0
) -> Reader:
    """Deals the rows out to entities and gives each row a time.

    The clock "id" adds no column and numbers the rows in order. With `likeness`, an entity's outcomes are related.
    """
    split = split if is_shuffled(task) else "kept"
    merit = likeness * standard(outcome(task)) + random.normal(size=task.size)
    sides = task.in_test if split == "group" else np.zeros(task.size)
    pools = task.rows.groupby(task.split_keys).ngroup().to_numpy() if is_grouped(task) else sides.astype(int)
    places = within(merit, pools).rank(method="first").to_numpy(dtype=int) - 1
    codes = pd.factorize(pools * task.size + places // size)[0] if entity else np.zeros(task.size, dtype=int)
    moment = random.random(task.size) + (task.in_test if split == "time" else 0)
    if is_timed(task):
        moment, clock = moment + task.numbers(task.split_keys[0]), "round"
    periods = within(moment, codes).rank(method="first").to_numpy(dtype=int) - 1
    if split == "time":
        earlier = per_group(~task.in_test, codes, "sum").astype(int)
        periods += earlier.max() - earlier
    key = add_key(task, codes, random, entity) if entity else ""
    if clock == "id":
        reorder(task, np.lexsort((periods, codes)), random, renumber=True)
        when = task.id
    else:
        when = add_feature(task, clock_cells(clock, periods, random), random, clock)
        task.meanings[when] = "When the row was recorded."
    if split == "time" or split == "group":
        task.spec["split"] = {"kind": split, "column": when if split == "time" else key}
    return reader(key, when)


def averaged(matrix: Array) -> Array:
    """Weights that add up to one, and NaN in a row that has none."""
    totals = matrix.sum(axis=1, keepdims=True)
    return np.asarray(matrix / np.where(totals == 0, np.nan, totals))


def sums(read: Reader, kernel: Kernel) -> Weights:
    return lambda rows: read(rows).weights(kernel)


def means(read: Reader, kernel: Kernel) -> Weights:
    return lambda rows: averaged(read(rows).weights(kernel))


def unmix(public: Public, matrix: Array, mixed: Array, noise: float = 1e-3) -> Estimates:
    """The test outcomes nearest to the honest estimates that explain the mixed values."""
    unexplained = mixed - matrix @ public.expected
    usable = np.isfinite(unexplained)
    unknown = matrix[np.ix_(usable, public.in_test)]
    normal = unknown.T @ unknown + noise**2 * np.eye(unknown.shape[1])
    return Estimates(public.expected[public.in_test] + np.linalg.solve(normal, unknown.T @ unexplained[usable]))


def mix(
    task: Task,
    random: Random,
    weights: Weights,
    name: str,
    meaning: str,
    *,
    noise: float = 0,
    blank: float = 0,
    scale: float = 1,
    digits: int = 4,
) -> Trick:
    """Adds a weighted sum of outcomes as a column. Its noise is in standard deviations of the outcome."""
    values = outcome(task)
    cells = scale * (weights(task.rows) @ values + random.normal(0, noise * values.std(), task.size))
    cells[random.random(task.size) < blank] = np.nan
    name = record(task, cells.round(digits) + 0.0, random, name, meaning)

    def trick(public: Public) -> Estimates:
        rounding = 0.3 * 10.0**-digits / scale / public.known.std()
        return unmix(public, weights(public.rows), public.numbers(name) / scale, noise + rounding + 1e-4)

    return trick


def look_ahead(read: Reader, name: str, reach: int = 1) -> Trick:
    """Gives the model a column's next values, and how each differs from the row's own."""

    def trick(public: Public) -> Features:
        history, values = read(public.rows), public.numbers(name)
        if np.isnan(values).all():
            values = pd.factorize(public.rows[name])[0].astype(float)
        later = [history.back(values, -steps) for steps in range(1, reach + 1)]
        return Features([*later, *(each - values for each in later)])

    return trick


def use_score(task: Task, score: Callable[..., float], direction: str, explanation: str) -> None:
    """Makes one function of scores.py the task's metric, and leaves the other metrics out of its file."""
    use_custom_metric(task, score, direction, explanation)
    source = task.files["private/metric.py"]
    assert isinstance(source, bytes)
    header, *functions = source.strip().split(b"\n\n\n")
    kept = [text for text in functions if text.startswith((b"def score(", b"def paired"))]
    task.files["private/metric.py"] = b"\n\n\n".join([header, *kept]) + b"\n"
