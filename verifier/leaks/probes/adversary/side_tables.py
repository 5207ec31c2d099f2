"""Side tables. What a join gives a row is honest, but for the records dated after it and their place in the file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..facts import Fact, fact, named_column
from ..matching import favours_training
from ..media import public_file
from ..signals import Array, Signal, find_rows, joint_codes, ranks_of
from .neighbours import cells_at, is_best_in_own_row
from .table import Field, Table, days_of, field_of
from .trial import Excuse, Study, Trial, curve
from .walks import TIME_NAME

MOST_TABLES, MOST_ROWS, MOST_COLUMNS = 4, 200_000, 16


@dataclass(frozen=True)
class Join:
    file: str
    key: Fact
    fields: list[Field]
    """Each row's summary of its records: of those up to its own time, if they are dated."""
    position: Array | None
    later: Array | None = None
    """Summaries of the records after each row's time, the first record's cells among them."""


def joins_of(table: Table) -> list[Join]:
    plan = table.task.plan
    declared = {side["file"]: side["keys"] for side in plan["sideTables"]}
    files = [*declared, *(file for file in plan["files"] if file.endswith(".csv") and file not in declared)]
    mine = {plan["scoring"]["idColumn"]: table.task.rows.ids, **table.signals}
    joins: list[Join] = []
    for file in files[:MOST_TABLES]:
        side = read_side(file)
        pairs = [(key["column"], key["references"]) for key in declared.get(file, [])]
        pairs = pairs or [(name, name) for name in side if name in mine]
        pairs = [(ours, theirs) for ours, theirs in pairs if ours in mine and theirs in side]
        joins += filter(None, (join(table, file, mine[ours], side, theirs) for ours, theirs in pairs[:2]))
    return joins


def read_side(file: str) -> dict[str, Signal]:
    path = public_file(file)
    try:
        frame = pd.read_csv(path, dtype=object, na_filter=False, nrows=MOST_ROWS).fillna("") if path else None
    except (ValueError, OSError):
        # The probe of files says what cannot be read.
        return {}
    if frame is None or frame.empty:
        return {}
    signals = {name: Signal.of_text(named_column(name), frame[name].to_numpy(dtype=object)) for name in frame.columns}
    return {name: signal for name, signal in signals.items() if signal.filled.any()}


def clocks(table: Table, side: dict[str, Signal], key: str) -> tuple[Array, Array, str] | None:
    """The rows' times and the records', on one scale, and the side table's column."""
    dated = [(name, days) for name, signal in side.items() if name != key and (days := days_of(signal)) is not None]
    ours = sorted(table.dates, key=lambda name: name not in table.task.plan["keys"])
    if dated and ours:
        return table.dates[ours[0]], dated[0][1], dated[0][0]
    named = [name for name in table.signals if TIME_NAME.search(name) or name in table.task.plan["keys"]]
    candidates = [(a, b) for a in named for b in side if b != key and (a == b or TIME_NAME.search(b))]
    for a, b in sorted(candidates, key=lambda names: names[0] != names[1]):
        mine, theirs = table.signals[a].numbers, side[b].numbers
        if mine is not None and theirs is not None and (a == b or 0.5 < np.nanstd(mine) / np.nanstd(theirs) < 2):
            return mine, theirs, b
    return None


def join(table: Table, file: str, ours: Signal, side: dict[str, Signal], key: str) -> Join | None:
    theirs = side[key]
    first = find_rows(theirs.canonical, ours.canonical)
    if favours_training(first, table.is_test):
        # It may hold the training labels, and a model that leaned on them would be a poor yardstick on the test rows.
        return None
    groups = np.where(first >= 0, theirs.codes[first], -2)
    times = clocks(table, side, key) if theirs.counts.max() > 1 else None
    mine, recorded, clock = times or (np.zeros(len(groups)), np.zeros(len(theirs.codes)), "")
    moments = np.nan_to_num(ranks_of(np.concatenate([mine, recorded]))) / 2
    stamps = theirs.codes + moments[len(mine) :]
    order = np.argsort(stamps, kind="stable")
    start, now, end = (
        np.searchsorted(stamps[order], groups + at, "right") for at in (-0.25, moments[: len(mine)], 0.75)
    )

    def origin(name: str) -> Fact:
        return fact("joined", of=fact("side-column", name=name, file=file), key=ours.origin)

    def mean(values: Array, low: Array, high: Array) -> Array:
        sums, counts = (
            np.cumsum(np.vstack([v[:1] * 0, v]), axis=0) for v in (np.nan_to_num(values), ~np.isnan(values))
        )
        return np.asarray((sums[high] - sums[low]) / (counts[high] - counts[low]))

    fields = [Field(fact("row-count", file=file, key=ours.origin), (now - start)[:, None] * 1.0, file=file)]
    previous, following = np.where(now > start, now - 1, -1), np.where(now < end, now, -1)
    waits = [np.abs(cells_at(recorded[order, None], at) - mine[:, None]) for at in (previous, following)]
    later = [np.log1p(end - now), end > now, ranks_of(waits[1][:, 0])]
    for name in [name for name in side if name not in (key, clock)][:MOST_COLUMNS]:
        field = field_of(side[name])
        values = field.matrix[order]
        if not values.shape[1]:
            continue
        summary = [mean(values, start, now)]
        if times:
            last, upcoming = cells_at(values, previous), cells_at(values, following)
            summary = [last, *summary]
            later += [upcoming, upcoming - last, mean(values, now, end), mean(values, now, np.minimum(now + 3, end))]
        fields.append(Field(origin(name), np.column_stack(summary), field.is_number, file))
    if times:
        fields.append(Field(origin(clock), np.column_stack([ranks_of(waits[0][:, 0])]), file=file))
    fields = [field for field in fields if not np.isnan(field.matrix).all(axis=0).any()]
    is_per_row = joint_codes([groups + 2]).max() > 0.5 * len(groups) and table.split != "time"
    position = np.where(first >= 0, first, np.nan) if is_per_row else None
    return Join(file, ours.origin, fields, position, np.column_stack(later) if times else None)


def trials(study: Study, joins: list[Join]) -> Iterator[Trial]:
    rows = study.rows
    for found in joins:
        if found.position is not None:
            means = fact("row-order", file=found.file)
            yield Trial("target-in-file", means, [curve(found.position[rows])], file=found.file)
        if found.later is not None and found.fields:
            later, past = found.later[rows], np.column_stack([field.matrix[rows] for field in found.fields])
            # Readings after a row's time may just confirm those before it.
            excuses = [Excuse([later], 0.5)] if is_best_in_own_row(study, past, [later]) else []
            means = fact("later-records", file=found.file, key=found.key)
            yield Trial("target-in-file", means, [later], file=found.file, honest=[past], excuses=excuses)
