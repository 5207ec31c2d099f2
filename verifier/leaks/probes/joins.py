"""Answers in a table: joined on any key, through counts and sums, or simply in row order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .combinations import MOST_TARGETS
from .facts import Fact, fact, secret
from .matching import favours_training, matches
from .screening import first_leak
from .signals import Array, Signal, find_rows
from .skill import FEWEST_ROWS
from .task_rows import TaskRows

MOST_COLUMNS, MOST_KEYS = 60, 5
# Counts of events settle nearly every match, though not those that end in a shoot-out.
AGGREGATE_SKILL = 0.93


def leak_in_table(task: TaskRows, path: str, frame: pd.DataFrame) -> Fact | None:
    if len(frame) < FEWEST_ROWS // 2:
        return None
    side = columns_of(frame.iloc[:, :MOST_COLUMNS], path)
    rows = task.sample
    targets = rows.targets[:MOST_TARGETS]
    for kind, places in in_row_order(task, len(frame)):
        if verdict := first_leak((s.take(places, fact(kind, of=s.origin)) for s in side), targets):
            return verdict.claim
    keys = find_keys(task, side)
    for name, mine, theirs in keys:
        places = find_rows(theirs.canonical, mine.canonical)
        if favours_training(places, rows.is_test):
            # Such a table may well hold the training labels, so only what it says of the test rows counts.
            places = np.where(rows.is_test, places, -1)
        joined = (s.take(places, fact("joined", of=s.origin, key=mine.origin)) for s in side if s is not theirs)
        verdict = first_leak(joined, targets)
        if not verdict and theirs.counts.max() > 1:
            totalled = list(aggregates(side, theirs, places, mine.origin, path))
            for target in targets:
                verdict = verdict or first_leak(totalled, [target], max(AGGREGATE_SKILL, target.highest_bar))
        if claim := verdict.claim if verdict else totals(task, name, side, theirs):
            return claim
    for places in matches(list(rows.columns.values())[:MOST_COLUMNS], side, rows.is_test):
        if verdict := first_leak((s.take(places, fact("matched-by-features", of=s.origin)) for s in side), targets):
            return verdict.claim
    return None


def columns_of(frame: pd.DataFrame, path: str) -> list[Signal]:
    side = []
    for at, label in enumerate(frame.columns):
        cells: Any = frame.iloc[:, at].astype(object).fillna("").map(str).to_numpy(dtype=object)
        # A first cell that never recurs is a header, or else one row that can be spared.
        is_header = not isinstance(label, str) and cells[0] not in cells[1:] and cells[0][:1].isalpha()
        name = cells[0] if is_header else label if isinstance(label, str) else None
        origin = fact("file-column", name=name, header=None if name is None else secret(name), place=at + 1, file=path)
        side.append(Signal.of_text(origin, cells).only(np.arange(len(cells)) >= is_header))
    return side


def in_row_order(task: TaskRows, length: int) -> Iterator[tuple[str, Array]]:
    rows, (train, test) = task.sample, (task.plan["rowCounts"][part] for part in ("train", "test"))
    for header in (0, 1):
        if length - header == train + test:
            yield "in-row-order", header + rows.positions + train * rows.is_test
        elif FEWEST_ROWS <= length - header <= test:
            places = np.where(rows.is_test & (rows.positions < length - header), header + rows.positions, -1)
            yield "in-row-order", places
        if length - header in (test, train + test) and task.is_complete:
            ids = task.rows.ids
            listed = task.rows.is_test | (length - header > test)
            order = np.argsort(ids.numbers if ids.numbers is not None else ids.text, kind="stable")
            places = np.full(len(order), -1)
            places[order[listed[order]]] = header + np.arange(listed.sum())
            yield "in-id-order", places[rows.index]


def find_keys(task: TaskRows, side: list[Signal]) -> list[tuple[str | None, Signal, Signal]]:
    """Columns on each side that share values, the most telling first. None names the id."""
    rows, found = task.sample, []
    values = [set(signal.canonical) - {""} for signal in side]
    candidates: list[tuple[str | None, Signal]] = [(None, rows.ids), *list(rows.columns.items())[:MOST_COLUMNS]]
    for name, mine in candidates:
        cells = [cell for cell in mine.canonical[rows.is_test] if cell]
        wanted = set(cells)
        for theirs, held in zip(side, values, strict=True):
            shared, same_name = len(wanted & held), theirs.name == mine.name
            # A few amounts can equal another table's keys by chance; a real key joins most of its rows.
            if shared >= 10 and (same_name or name is None or sum(map(held.__contains__, cells)) >= 0.5 * len(cells)):
                found.append(((same_name, shared), (name, mine, theirs)))
    return [key for _, key in sorted(found, key=lambda entry: entry[0], reverse=True)[:MOST_KEYS]]


def aggregates(side: list[Signal], key: Signal, places: Array, on: Fact, path: str) -> Iterator[Signal]:
    def total(weights: Array) -> Array:
        sums = np.bincount(key.codes[key.filled], np.nan_to_num(weights)[key.filled], len(key.levels))
        return np.where(places >= 0, np.round(sums[key.codes[places]], 8), 0)

    count = total(np.ones(len(key.codes)))
    yield Signal.of_numbers(fact("row-count", file=path, key=on), count)
    for signal in side:
        if signal.numbers is not None and signal is not key:
            yield Signal.of_numbers(fact("aggregate", function="sum", of=signal.origin, key=on), total(signal.numbers))
            yield Signal.of_numbers(
                fact("aggregate", function="mean", of=signal.origin, key=on), total(signal.numbers) / count
            )
        for level, word in enumerate(signal.words if len(signal.levels) <= 4 else []):
            part = total(signal.codes == level)
            where = {"of": signal.origin, "key": on, "value": secret(word)}
            yield Signal.of_numbers(fact("count-where", **where), part)
            yield Signal.of_numbers(fact("excess-where", **where), np.sign(2 * part - count))


def totals(task: TaskRows, name: str | None, side: list[Signal], key: Signal) -> Fact | None:
    """A coarser table whose cells are sums or means of test targets, such as daily totals of hourly counts."""
    if name is None:
        return None
    rows, mine = task.rows, task.rows.column(name)
    places = find_rows(key.canonical, mine.canonical)
    joined = places >= 0
    tested = np.unique(places[joined & rows.is_test])
    for target in [target for target in rows.targets[:MOST_TARGETS] if target.numbers is not None]:
        for counted in (joined, joined & rows.is_test):
            sums = np.bincount(places[counted], np.nan_to_num(np.asarray(target.numbers))[counted], len(key.codes))
            sizes = np.bincount(places[counted], minlength=len(key.codes))
            for function, values in (("sum", sums[tested]), ("mean", (sums / sizes)[tested])):
                for signal in [s for s in side if s is not key and s.numbers is not None and len(set(values)) >= 8]:
                    close = np.abs(np.asarray(signal.numbers)[tested] - values) <= 0.002 * values.std()
                    if close.mean() >= 0.8:
                        return fact(
                            "total-of-target",
                            signal=signal.origin,
                            function=function,
                            target=target.origin,
                            key=mine.origin,
                            share=close.mean(),
                        )
    return None
