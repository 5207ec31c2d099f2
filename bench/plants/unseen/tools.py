"""What the forms of this set are made of. The outcome is a numeric target, or 1 for any class but the commonest."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..changes import add_feature, add_side_table, dates, ranks, standard, tokens, use_custom_metric
from ..forms import Random
from ..public import Estimates, Features, Public, Trick, commonest, numbers
from ..task import Array, Task
from ..traits import is_binary, is_grouped, is_regression, is_timed

Rows = pd.DataFrame
Weights = Callable[[Rows], Array]
CLOCKS = ("date", "timestamp", "period", "visit")


def ungrouped(task: Task) -> bool:
    return not is_grouped(task)


def untimed(task: Task) -> bool:
    return not is_timed(task)


def is_positive(task: Task) -> bool:
    return is_regression(task) and bool(task.values.min() > 0)


def is_balanced(task: Task) -> bool:
    return is_binary(task) and bool(outcome(task).mean() > 0.33)


def outcome(task: Task) -> Array:
    return task.values if is_regression(task) else (task.labels != commonest(task.labels[~task.in_test])).astype(float)


def noisy(task: Task, random: Random, noise: float) -> Array:
    return np.asarray(standard(outcome(task)) + random.normal(0, noise, task.size))


def bands(task: Task, random: Random, count: int, noise: float = 0.3) -> Array:
    """The outcome, blurred, in steps of equal width from 0."""
    values = noisy(task, random, noise)
    low, high = np.quantile(values, [0.05, 0.95])
    return np.digitize(values, np.linspace(low, high, count + 1)[1:-1])


def tidy(task: Task, values: Array, digits: int = 3) -> Array:
    """Rounds to some digits of the outcome's spread."""
    return np.round(values, digits - int(np.floor(np.log10(outcome(task).std()))))


def worded(task: Task, text: str) -> str:
    """Names the outcome where the text says <y>."""
    if is_regression(task):
        return text.replace("<y>", f"`{task.target}`")
    events = " or ".join(f"`{name}`" for name in sorted(set(task.labels[outcome(task) == 1])))
    return text.replace("<y>", f"the event flag (1 where `{task.target}` is {events})")


def add(task: Task, random: Random, name: str, values: Iterable[Any], meaning: str) -> str:
    assert name.lower() not in task.rows.columns.str.lower(), f"{name} is taken."
    task.meanings[add_feature(task, values, random, name)] = worded(task, meaning)
    return name


def tell(task: Task, text: str) -> None:
    task.description = task.description.replace("\n## Goal\n", f"\n{worded(task, text)}\n\n## Goal\n", 1)


def side(task: Task, file: str, columns: dict[str, Any], about: str, rows: str = "all", **more: Any) -> None:
    """Publishes, declares and describes a table that joins on its first column."""
    key = next(iter(columns))
    add_side_table(task, file, pd.DataFrame(columns), key, rows)
    task.spec["sideTables"][-1].update(more)
    tell(task, f"`{file}` joins on `{key}`. {about}")


def attach(task: Task, random: Random, contents: Iterable[str], meaning: str) -> Array:
    """Gives each row a text file, and returns the paths within the task."""
    paths = "documents/" + tokens(task.size, random) + ".txt"
    task.spec["attachments"] = [add(task, random, "document", paths, meaning)]
    task.files |= {f"public/{path}": text.encode() for path, text in zip(paths, contents, strict=True)}
    return np.asarray("public/" + paths)


def reorder(task: Task, order: Array) -> None:
    """Writes the rows in this order, numbered down the training file and then the test file."""
    task.keep(order[np.argsort(task.in_test[order], kind="stable")])
    task.put(task.id, range(1, task.size + 1))


def named(codes: Array, random: Random) -> Array:
    distinct, places = np.unique(codes, return_inverse=True)
    return tokens(len(distinct), random)[places]


def batches(task: Task, random: Random, size: int, apart: bool = False) -> Array:
    """Keys of random groups of one size, which keep to one side of the split if `apart`."""
    if apart:
        return repeated(task, random, np.full(task.size, size))
    return named(random.permutation(task.size) // size, random)


def repeated(task: Task, random: Random, times: Array) -> Array:
    """Keys that keep to one side of the split, each row's recurring as often as `times` says."""
    order = random.permutation(task.size)
    strata = (2 * times + task.in_test)[order]
    groups = np.empty(task.size, dtype=int)
    groups[order] = strata * task.size + places(strata) // times[order]
    return named(groups, random)


def split_by(task: Task, kind: str, column: str) -> None:
    task.rows, task.hidden = task.rows.drop(columns=task.hidden), []
    task.spec["split"] = {"kind": kind, "column": column}


def places(keys: Any) -> Array:
    """How many rows above have the same key."""
    return pd.Series(np.asarray(keys)).groupby(np.asarray(keys)).cumcount().to_numpy()


def per(keys: Any, values: Array, how: Any) -> Array:
    return pd.Series(values).groupby(np.asarray(keys)).transform(how).to_numpy(dtype=float)


def counts(keys: Any) -> Array:
    return per(keys, np.ones(len(keys)), "sum")


def look_up(keys: Any, values: Any, wanted: Any) -> Array:
    return pd.Series(np.asarray(values), np.asarray(keys)).reindex(np.asarray(wanted)).to_numpy(dtype=float)


def coded(cells: "pd.Series[str]") -> Array:
    """Numbers as they are, and anything else by its place in text order."""
    values = numbers(cells)
    return values if np.isfinite(values[cells != ""]).all() else pd.factorize(cells, sort=True)[0].astype(float)


def same(rows: Rows, column: str) -> Array:
    codes = pd.factorize(rows[column])[0]
    return np.asarray(codes[:, None] == codes)


def others(rows: Rows, column: str) -> Array:
    return np.asarray(same(rows, column) & ~np.eye(len(rows), dtype=bool))


def averaged(weights: Array) -> Array:
    weights = np.nan_to_num(weights.astype(float))
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))


def series(task: Task, random: Random, unit: str, count: int) -> str:
    """Lays the rows out as regular series, and returns the column that names them ("" for a single one).

    A group split keeps its groups as the series. Any other becomes a time split, with `count` series whose outcomes
    persist mildly. No label changes, and no row changes sides.
    """
    if is_grouped(task):
        unit = task.split_keys[0]
        reorder(task, random.permutation(task.size))
        add(task, random, "visit", places(task.rows[unit]) + 1, f"The period of the row, counted within `{unit}`.")
    else:
        slot = np.arange(task.size) + -len(task.train_rows) % count
        step, member = slot // count, slot % count
        drift = pd.DataFrame(random.normal(size=(step.max() + 1, count))).ewm(alpha=0.4).mean().to_numpy()
        latent = random.normal(size=count)[member] + 1.5 * drift[step, member]
        era = np.asarray(coded(task.rows[task.split_keys[0]]) if is_timed(task) else task.in_test)
        order = np.empty(task.size, dtype=int)
        order[np.lexsort((latent, np.sort(era)))] = np.lexsort((noisy(task, random, 2), era))
        task.keep(order)
        clock, times = ("date", dates(step)) if count > 2 else ("timestamp", hours(step))
        clock, times = ("period", step + 1) if is_timed(task) else (clock, times)
        split_by(task, "time", add(task, random, clock, times, "The period that the row belongs to."))
        names = [f"{unit[0].upper()}{number:03d}" for number in member]
        unit = add(task, random, unit, names, f"The {unit} that the row belongs to.") if count > 1 else ""
    step, member = steps(task.rows), units(task.rows, unit)
    reorder(task, np.lexsort((member, step) if random.random() < 0.5 else (step, member)))
    if unit and random.random() < 0.25:
        reorder(task, random.permutation(task.size))
    return unit


def hours(count: Array) -> Array:
    moments = pd.Timestamp("2021-03-01") + pd.to_timedelta(np.round(count * 3600), unit="s")
    return moments.strftime("%Y-%m-%d %H:%M:%S").to_numpy(dtype=object)


def steps(rows: Rows) -> Array:
    return np.unique(coded(rows[next(name for name in CLOCKS if name in rows)]), return_inverse=True)[1]


def units(rows: Rows, unit: str) -> Array:
    return pd.factorize(rows[unit], sort=True)[0] if unit else np.zeros(len(rows), dtype=int)


def shifted(rows: Rows, unit: str, values: Array, back: int) -> Array:
    slot = units(rows, unit) * 100_000 + steps(rows)
    return look_up(slot, values, slot - back)


def before(task: Task, unit: str, back: int = 1) -> Array:
    return shifted(task.rows, unit, outcome(task), back)


def recent(task: Task, unit: str, length: int) -> Rows:
    """The last outcomes of each row's series, the latest first."""
    return pd.DataFrame({back: before(task, unit, back) for back in range(1, length + 1)})


def ago(rows: Rows, unit: str) -> Array:
    """By how many periods each row (across) precedes each row (down); NaN between different series."""
    step = steps(rows).astype(np.float32)
    return np.where(same(rows, unit), step[:, None] - step, np.nan) if unit else step[:, None] - step


def walk(task: Task, unit: str, start: float, update: Callable[[float, int], float]) -> Array:
    """The state of each row's series before that row. `update` gets a state and a row."""
    member, states = units(task.rows, unit), np.empty(task.size)
    latest = np.full(member.max() + 1, float(start))
    for row in np.argsort(steps(task.rows), kind="stable"):
        states[row] = latest[member[row]]
        latest[member[row]] = update(states[row], int(row))
    return states


def expected(public: Public) -> Array:
    return public.expected if public.is_numeric else 1 - public.expected


def known(public: Public) -> Array:
    return np.where(public.in_test, np.nan, expected(public))


def estimates(public: Public, outcomes: Array) -> Estimates:
    """Takes the outcomes of all rows, and keeps the honest estimate where one is NaN."""
    filled = np.where(np.isfinite(outcomes), outcomes, expected(public))[public.in_test]
    return Estimates(filled if public.is_numeric else 1 - filled)


def unmix(public: Public, weights: Array, seen: Array, damping: float = 1e-7) -> Estimates:
    """The least change to the honest estimates that explains `seen = weights @ outcomes`."""
    outcomes = expected(public).copy()
    useful = np.isfinite(seen) & (weights[:, public.in_test] != 0).any(axis=1)
    weights = weights[useful].astype(float)
    part = weights[:, public.in_test]
    normal = part.T @ part + damping * np.eye(part.shape[1])
    outcomes[public.in_test] += np.linalg.solve(normal, part.T @ (seen[useful] - weights @ outcomes))
    return estimates(public, outcomes)


def mixed(task: Task, random: Random, name: str, meaning: str, weights: Weights, noise: float = 0) -> Trick:
    """Adds a weighted sum of outcomes, and returns the trick that solves for them."""
    matrix, values = np.nan_to_num(weights(task.rows)), outcome(task)
    sums = matrix @ values + random.normal(0, noise * values.std(), task.size)
    add(task, random, name, np.where(matrix.any(axis=1), tidy(task, sums, 4), np.nan), meaning)
    return lambda public: unmix(public, np.nan_to_num(weights(public.rows)), public.numbers(name), 1e-7 + 2 * noise**2)


def filtered(
    task: Task, random: Random, unit: str, name: str, meaning: str, kernel: Callable[[Array], Array], noise: float = 0
) -> Trick:
    """As `mixed`, with weights that depend on how long ago a row of the same series was."""
    return mixed(task, random, name, meaning, lambda rows: kernel(ago(rows, unit)), noise)


def peek(unit: str, column: str, last: int = 1, first: int = 1) -> Trick:
    """The trick that reads a column in the later rows of a series."""

    def trick(public: Public) -> Features:
        own = coded(public.rows[column])
        later = [shifted(public.rows, unit, own, -ahead) for ahead in range(first, last + 1)]
        return Features([*later, later[0] - own])

    return trick


def scored_by(task: Task, score: Callable[..., float], direction: str, explanation: str) -> None:
    """Gives the task a custom metric, in a file without the other metrics of its module."""
    use_custom_metric(task, score, direction, explanation)
    source = task.files["private/metric.py"]
    assert isinstance(source, bytes)
    tree = ast.parse(source)
    tree.body = [
        node for node in tree.body if not isinstance(node, ast.FunctionDef) or node.name.startswith(("_", "score"))
    ]
    task.files["private/metric.py"] = f"{ast.unparse(tree)}\n".encode()


def by_outcome(task: Task, random: Random, noise: float = 0) -> Array:
    """Each row's place when all are sorted by their blurred outcome."""
    return ranks(noisy(task, random, noise), random)
