"""A column that was scaled by other cells of its row, or added to them, as a rate is by an exposure. This undoes it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..facts import Fact, fact
from ..signals import Array, Signal
from ..skill import FEWEST_ROWS
from .table import Field, Source, Table

MOST_FIELDS, MOST_PARTNERS, MOST_ADDED, JUDGED_ROWS = 40, 3, 8, 2_000
# A partner enters with a weight of one, which two measurements that merely go together seldom have.
WEIGHTS = (0.8, 1.25)
# The share of the column's variance that a partner must account for.
LEAST_SHARE = 0.05
DIGITS, FEWER_LEVELS = 7, 0.9


@dataclass(frozen=True)
class Undone:
    field: Field
    origin: Fact
    values: Array
    share: float
    parts: tuple[bool, frozenset[int]]


def add_undone(table: Table) -> None:
    """Each becomes a hidden column, so that it can be a lag, a statistic or a key like any other."""
    fields = [field for field in table.fields if field.is_number][:MOST_FIELDS]
    if len(fields) < 2:
        return
    cells = np.column_stack([field.matrix[table.shuffled[:JUDGED_ROWS], 0] for field in fields])
    logs = np.log(np.where(cells != 0, np.abs(cells), np.nan))
    found = [
        undone
        for at in range(len(fields))
        for is_product, matrix in ((True, logs), (False, cells))
        for undone in undo(fields, at, matrix, is_product)
    ]
    # Of a ratio and its inverse, the one that explains more begins with the column that was made.
    best = {undone.parts: undone for undone in sorted(found, key=lambda undone: undone.share)}
    for undone in sorted(best.values(), key=lambda undone: -undone.share)[:MOST_ADDED]:
        source = undone.field
        signal = Signal.of_numbers(undone.origin, without_dust(undone.values))
        if len(signal.levels) > 1:
            # A piece of a cell is hidden itself, so the blame goes on to where that was found.
            found_in = table.hidden.get(source.origin.get("name", ""), Source(source.columns, source.file))
            # A true key has fewer values than the column that hid it. Others would crowd out the real keys and orders.
            is_key = len(signal.levels) <= FEWER_LEVELS * len(np.unique(source.matrix[:, 0]))
            added = table.add(signal, found_in) if is_key else table.named(signal, found_in)
            table.fields.append(Field(added.origin, np.asarray(added.numbers)[:, None], is_honest=source.is_honest))


def undo(fields: list[Field], at: int, matrix: Array, is_product: bool) -> Iterator[Undone]:
    matrix = matrix[~np.isnan(matrix[:, at])]
    if len(matrix) < 5 * FEWEST_ROWS:
        return
    is_usable = np.isnan(matrix).mean(axis=0) < 0.2
    is_usable[at] = False
    matrix = np.nan_to_num(matrix - np.nanmean(matrix, axis=0))
    spreads, left = (matrix**2).sum(axis=0), matrix[:, at]
    origin, values = fields[at].origin, fields[at].matrix[:, 0]
    used = frozenset([at])
    for _ in range(MOST_PARTNERS):
        weights = left @ matrix / spreads
        shares = (2 * np.abs(weights) - 1) * spreads / (left @ left)
        shares[~(is_usable & (WEIGHTS[0] < np.abs(weights)) & (np.abs(weights) < WEIGHTS[1]))] = 0
        best = int(np.nan_to_num(shares).argmax())
        if not shares[best] >= LEAST_SHARE:
            return
        sign, partner = int(np.sign(weights[best])), fields[best]
        is_usable[best], used, left = False, used | {best}, left - sign * matrix[:, best]
        values = values / partner.matrix[:, 0] ** sign if is_product else values - sign * partner.matrix[:, 0]
        word = {(True, 1): "over", (True, -1): "times", (False, 1): "less", (False, -1): "plus"}[is_product, sign]
        origin = fact("undone", of=origin, word=word, by=partner.origin)
        yield Undone(fields[at], origin, values, 1 - left @ left / spreads[at], (is_product, used))


def without_dust(values: Array) -> Array:
    """Rounds away the errors of arithmetic, so that equal values are one level of a key."""
    scale = np.nanmedian(np.abs(values[np.isfinite(values)])) if np.isfinite(values).any() else 0
    return values.round(max(0, DIGITS - int(np.log10(scale or 1))))
