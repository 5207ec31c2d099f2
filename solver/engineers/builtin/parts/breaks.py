"""Finds where a forecast's level jumped or turned. A fold cannot reward this: its rows to learn from end too early."""

import numpy as np

from .data import Array
from .table_model import TableModel, bell_shaped, runs_on
from .targets import BREAK_FINDERS, TREND_CARRIED, ages

# The shares of the training period that may follow a break. A slope takes longer to show than a step.
STEP_AGES, TURN_AGES = np.geomspace(0.015, 0.4, 60), np.geomspace(0.1, 0.4, 8)
FEWEST_MOMENTS_AFTER = 8
MOST_BREAK_ROWS, MOST_BREAK_COLUMNS, MOST_BREAK_LEVELS = 10_000, 100, 24
# A break moves the latest level this many times as far as any other spell strays, so that no season is taken for one.
UNPRECEDENTED = 2
# It also removes this share of its rows' squared error, which it cannot where the series of a panel go their own ways.
LEAST_BREAK_GAIN = 0.3


def timeless_columns(model: TableModel, rows: Array) -> list[Array]:
    table = model.table
    numbers = [values for values in table.numbers.values() if not runs_on(values, model.rows)]
    columns = [bell_shaped(values[rows], len(rows), 0.5) for values in numbers[:MOST_BREAK_COLUMNS]]
    for codes in table.categories.values():
        columns += [codes[rows] == level for level in range(min(codes.max(), MOST_BREAK_LEVELS))]
    return columns[:MOST_BREAK_COLUMNS]


def level_with_break(model: TableModel, y: Array) -> Array | None:
    """For every row, the target's level: a line with one step or turn, which the features do not explain."""
    age = ages(model)
    rows = np.arange(model.rows)[:: 1 + model.rows // MOST_BREAK_ROWS]
    moments = np.unique(age[rows])
    if len(moments) < 10 * FEWEST_MOMENTS_AFTER:
        return None
    starts = [(start, False) for start in STEP_AGES] + [(start, True) for start in TURN_AGES]
    starts = [(start, turns) for start, turns in starts if (moments < start).sum() >= FEWEST_MOMENTS_AFTER]
    if not starts:
        return None

    def shape(ages: Array, start: float, turns: bool) -> Array:
        return np.asarray((start - ages).clip(min=0) if turns else 1.0 * (ages < start))

    design = np.column_stack([age[rows], np.ones(len(rows)), *timeless_columns(model, rows)])
    given = np.column_stack([y[rows], *(shape(age[rows], *start) for start in starts)])
    weights = np.linalg.lstsq(design, given, rcond=1e-8)[0]
    errors, shapes = np.split(given - design @ weights, [1], axis=1)
    sizes = (errors * shapes).sum(axis=0) / ((shapes**2).sum(axis=0) + 1e-9)
    best = int(np.argmax(sizes * (errors * shapes).sum(axis=0)))
    start, before = starts[best][0], errors[:, 0]
    after, is_recent = before - sizes[best] * shapes[:, best], age[rows] < start

    spells = (age[rows] // (start / 2)).astype(int)
    strays = np.abs(np.bincount(spells, after)) / np.bincount(spells).clip(min=is_recent.sum() / 2)
    is_clear = abs((before - after)[spells == 0].mean()) > UNPRECEDENTED * strays.max()
    if not is_clear or (after[is_recent] ** 2).sum() > (1 - LEAST_BREAK_GAIN) * (before[is_recent] ** 2).sum():
        return None
    age = np.where(age < 0, TREND_CARRIED * age if model.settings.get("trend") else 0, age)
    level = (weights[0, 0] - sizes[best] * weights[0, 1 + best]) * age + sizes[best] * shape(age, *starts[best])
    return np.asarray(level - level[: model.rows].mean() + y.mean())


BREAK_FINDERS.append(level_with_break)
