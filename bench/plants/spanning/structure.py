"""Gives a table's rows a structure: a calendar, sessions, groups or pictures. Cheats and sound forms share these."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd
from PIL import Image

from ..changes import add_feature, dates, ranks, shuffle_rows, standard, tokens
from ..forms import Random, require
from ..public import commonest
from ..task import Array, Task
from ..traits import is_grouped, is_regression, is_shuffled, is_timed

UNIT = "account"
DATE = "date"
STEP = "visit"
PHOTO = "photo"


def outcome(task: Task) -> Array:
    """The target as one number, as `Public` reads it."""
    if is_regression(task):
        return task.values
    return np.asarray(task.labels == commonest(task.labels[task.train_rows]), dtype=float)


def is_event(task: Task) -> Array:
    """A high value, or the commonest class."""
    values = outcome(task)
    return np.asarray(values > (np.median(values) if is_regression(task) else 0))


def leaning(task: Task, correlation: float, random: Random) -> Array:
    """Evenly spread between 0 and 1, and higher where the outcome is higher."""
    noise = np.sqrt(1 - correlation**2) * random.normal(size=task.size)
    return np.asarray(ranks(correlation * standard(outcome(task)) + noise, random) / task.size)


def add(task: Task, values: Array, random: Random, meaning: str, name: str | None = None) -> str:
    """Adds a described column. Without a name, it gets one that tells nothing."""
    require(name not in task.rows)
    name = add_feature(task, values, random, name)
    task.meanings[name] = meaning
    return name


def sides(task: Task) -> list[Array]:
    return [task.train_rows, task.test_rows]


def members(keys: Array) -> list[Array]:
    """The places of the rows that share each key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1)


def named(numbers: Array, random: Random) -> Array:
    """An opaque key for each different number."""
    codes = np.unique(numbers, return_inverse=True)[1]
    return np.asarray(tokens(int(codes.max()) + 1, random)[codes])


def chunks(pools: Array, size: int, random: Random) -> Array:
    """Numbers for groups of about `size` rows, each drawn at random from within one pool."""
    groups = np.zeros(len(pools), dtype=int)
    for pool in members(pools):
        groups[random.permutation(pool)] = groups.max() + 1 + np.arange(len(pool)) % max(1, round(len(pool) / size))
    return groups


def add_units(task: Task, groups: Array, random: Random) -> None:
    """Publishes groups that each lie on one side, and splits by them unless the task has a split of its own."""
    add(task, named(groups, random), random, "The account that the row belongs to.", UNIT)
    if is_shuffled(task):
        task.spec["split"] = {"kind": "group", "column": UNIT}


def add_separate_units(task: Task, size: int, random: Random) -> None:
    """Under a group split, the units nest within the task's own groups."""
    pools = task.cells(task.split_keys[0]) if is_grouped(task) else task.in_test
    add_units(task, chunks(pools, size, random), random)


def renumber(task: Task, order: Array) -> None:
    task.keep(order)
    task.put(task.id, range(1, task.size + 1))


def timeline(task: Task, random: Random, units: int, season: float = 0) -> Array:
    """Makes each row one period of one unit, under a time split, and returns a smooth series over the rows.

    `season` is how closely the outcome follows that series. A task that is split by time keeps its own order.
    """
    require(not is_grouped(task))
    renumber(task, np.lexsort((task.numbers(task.id), task.in_test)))
    slots = np.arange(task.size) + task.in_test * (-len(task.train_rows) % units)
    periods = slots // units
    length = (periods.max() + 1) / random.uniform(12, 20)
    wave = np.sin(2 * np.pi * periods / length) + 0.4 * np.sin(2 * np.pi * periods / (0.37 * length))
    if not is_timed(task):
        lean, order = leaning(task, season, random), np.arange(task.size)
        for side in sides(task):
            order[side] = side[np.argsort(lean[side])][ranks(wave[side], random)]
        renumber(task, order)
        add(task, dates(periods * (7 if units >= 10 else 1)), random, "The day of the record.", DATE)
        task.spec["split"] = {"kind": "time", "column": DATE}
    if units > 1:
        add(task, named(slots % units, random), random, "The account that the row belongs to.", UNIT)
    if DATE in task.rows and random.random() < 0.35:
        order = random.permutation(task.size)
        renumber(task, order)
        wave = wave[order]
    return np.asarray(wave)


def any_timeline(task: Task, random: Random) -> Array:
    return timeline(task, random, int(random.choice([1, 4, 12, 30])), float(random.choice([0, 0.35])))


def sessions(task: Task, random: Random, length: int) -> None:
    """Makes each row a numbered visit of one unit, under a group split."""
    require(not is_timed(task))
    add_separate_units(task, length, random)
    shuffle_rows(task, random)
    add(task, task.rows.groupby(UNIT).cumcount().to_numpy() + 1, random, "Counts the account's visits.", STEP)
    if random.random() < 0.5:
        renumber(task, np.concatenate(chains(task.rows)))


def any_sequence(task: Task, random: Random, length: int = 15) -> None:
    if is_grouped(task) or (not is_timed(task) and random.random() < 0.3):
        sessions(task, random, length)
    else:
        any_timeline(task, random)


def chains(rows: pd.DataFrame) -> list[Array]:
    """The places of each unit's rows, earliest first. Where a task has its own time split, the id follows time."""
    clock = rows[DATE] if DATE in rows else rows[STEP if STEP in rows else rows.columns[0]].astype(int)
    order = np.argsort(clock.to_numpy(), kind="stable")
    return [order[places] for places in members(rows[UNIT].to_numpy()[order])] if UNIT in rows else [order]


def along(rows: pd.DataFrame, values: Array, change: "Callable[[pd.Series[float]], pd.Series[float]]") -> Array:
    """Applies a change of a series to each unit's values, in order."""
    changed = np.full(len(rows), np.nan)
    for chain in chains(rows):
        changed[chain] = change(pd.Series(values[chain], dtype=float)).to_numpy(dtype=float)
    return changed


def shifted(rows: pd.DataFrame, values: Array, steps: int) -> Array:
    """The value of the same unit so many rows earlier, or later if `steps` is negative."""
    return along(rows, values, lambda series: series.shift(steps))


def add_photos(task: Task, pictures: Array, random: Random) -> list[str]:
    """Gives each row a file of its own, with the same content where `pictures` is equal. Returns their paths."""
    drawn = {}
    for picture in np.unique(pictures):
        buffer = io.BytesIO()
        Image.fromarray(random.integers(0, 256, (16, 16), dtype=np.uint8)).save(buffer, "PNG")
        drawn[picture] = buffer.getvalue()
    cells = np.array([f"media/{stem}.png" for stem in tokens(task.size, random)], dtype=object)
    add(task, cells, random, "A thumbnail filed with the record.", PHOTO)
    task.spec["media"] = [{"column": PHOTO, "kind": "image"}]
    paths = [f"public/{cell}" for cell in cells]
    task.files |= {path: drawn[picture] for path, picture in zip(paths, pictures, strict=True)}
    return paths


def spread_ids(task: Task, gaps: Array) -> None:
    """Numbers the rows in their order, leaving each row's gap between it and the next."""
    task.put(task.id, 10_000 + np.cumsum(gaps) - gaps)


def stamp(task: Task, paths: list[str], waits: Array, order: Array) -> None:
    """Dates the files as if they had been written in this order, each after its wait in seconds."""
    times = 1_600_000_000 + np.cumsum(waits[order])
    task.modified |= {paths[place]: float(time) for place, time in zip(order, times, strict=True)}
