"""One join: what a side table's records say of each row, up to its time and after it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ..facts import Fact, fact, named_column
from ..matching import favours_training
from ..media import public_file
from ..signals import Array, Signal, find_rows, joint_codes, ranks_of
from ..skill import correlation
from .neighbours import cells_at
from .pieces import pieces_of
from .table import Field, Table, days_of, field_of
from .walks import TIME_NAME

MOST_ROWS, MOST_COLUMNS, MOST_MEASURES = 200_000, 16, 6


@dataclass(frozen=True)
class Join:
    file: str
    key: Fact
    fields: list[Field]
    """Each row's summary of its records: of those up to its own time, if they are dated."""
    position: Array | None
    later: Array | None = None
    """Summaries of the records after each row's time, the first record's cells among them."""
    count: Array | None = None
    """How many records each row has, if nothing shows that they came before its outcome."""
    doubted: Sequence[Field] = ()
    """What no honest model would read."""


@cache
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
    # Times on both sides of zero are counted from the row's own.
    for name, signal in side.items():
        if TIME_NAME.search(name) and signal.numbers is not None and 0.1 < (signal.numbers < 0).mean() < 0.98:
            return np.zeros(len(table.is_test)), signal.numbers, name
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

    count = (now - start) * 1.0
    fields = [Field(fact("row-count", file=file, key=ours.origin), count[:, None], file=file)] if times else []
    previous, following = np.where(now > start, now - 1, -1), np.where(now < end, now, -1)
    waits = [np.abs(cells_at(recorded[order, None], at) - mine[:, None]) for at in (previous, following)]
    later = [np.log1p(end - now), end > now, ranks_of(waits[1][:, 0])]
    columns = [(name, side[name]) for name in side if name not in (key, clock)][:MOST_COLUMNS]
    texts = [(name, signal) for name, signal in columns if signal.numbers is None and " " in signal.words[0]][:2]
    columns += [(name, piece) for name, text in texts for piece in pieces_of(text) if piece.numbers is not None]
    # A long table keeps several measures in one column, and says in another which is which.
    kinds = [s for _, s in columns if s.numbers is None and 2 <= len(s.levels) <= MOST_MEASURES][:1]
    amounts = [(name, s) for name, s in columns if s.numbers is not None][:2] if theirs.counts.max() > 1 else []
    columns += [
        (name, s.only(kind.codes == at)) for kind in kinds for name, s in amounts for at in range(len(kind.levels))
    ]
    for name, signal in columns:
        field = field_of(signal)
        values = field.matrix[order]
        if not values.shape[1]:
            continue
        summary = [mean(values, start, now)]
        if times:
            last, upcoming = cells_at(values, previous), cells_at(values, following)
            summary = [last, *summary]
            later += [upcoming, upcoming - last, mean(values, now, end), mean(values, now, np.minimum(now + 3, end))]
        fields.append(Field(origin(name), np.column_stack(summary), field.is_number, file))
    if len(amounts) == 2:
        # The lines of an order add up as quantities times prices.
        lines = np.prod([np.asarray(signal.numbers)[order] for _, signal in amounts], axis=0)[:, None]
        product = fact("undone", of=origin(amounts[0][0]), word="times", by=named_column(amounts[1][0]))
        fields.append(Field(product, mean(lines, start, now) * count[:, None], file=file))
    if times:
        fields.append(Field(origin(clock), np.column_stack([ranks_of(waits[0][:, 0])]), file=file))
    fields = [field for field in fields if not np.isnan(field.matrix).all(axis=0).any()]
    is_per_row = joint_codes([groups + 2]).max() > 0.5 * len(groups)
    position = np.where(first >= 0, first, np.nan)
    # Records that were filed as they came honestly tell the time.
    is_clock = table.split == "time" and abs(correlation(position, table.time)) > 0.5
    place = position if is_per_row and not is_clock else None
    return Join(file, ours.origin, fields, place, np.column_stack(later) if times else None, None if times else count)
