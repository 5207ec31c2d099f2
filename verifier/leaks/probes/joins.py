"""Answers in a table: joined on any key, through counts and sums, or simply in row order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .combinations import MOST_TARGETS
from .matching import favours_training, matches
from .report import share_of
from .signals import Array, Signal, find_rows
from .skill import FEWEST_ROWS
from .study import Study
from .suspects import first_leak

MOST_COLUMNS, MOST_KEYS = 60, 5
# Counts of events settle nearly every match, though not those that end in a shoot-out.
AGGREGATE_SKILL = 0.93


def leak_in_table(study: Study, path: str, frame: pd.DataFrame) -> str | None:
    if len(frame) < FEWEST_ROWS // 2:
        return None
    side = columns_of(frame.iloc[:, :MOST_COLUMNS], path)
    rows = study.sample
    targets = rows.targets[:MOST_TARGETS]
    for how, places in in_row_order(study, len(frame)):
        if verdict := first_leak((s.take(places, f"{s.name}, {how},") for s in side), targets):
            return verdict.sentence
    keys = find_keys(study, side)
    for name, mine, theirs in keys:
        places = find_rows(theirs.canonical, mine.canonical)
        if favours_training(places, rows.is_test):
            # Such a table may well hold the training labels, so only what it says of the test rows counts.
            places = np.where(rows.is_test, places, -1)
        joined = (s.take(places, f"{s.name}, joined on {mine.name},") for s in side if s is not theirs)
        verdict = first_leak(joined, targets)
        if not verdict and theirs.counts.max() > 1:
            verdict = first_leak(aggregates(side, theirs, places, mine.name, path), targets, AGGREGATE_SKILL)
        if sentence := verdict.sentence if verdict else totals(study, name, side, theirs):
            return sentence
    for places in matches(list(rows.columns.values())[:MOST_COLUMNS], side, rows.is_test):
        if verdict := first_leak((s.take(places, f"{s.name}, matched by the features,") for s in side), targets):
            return verdict.sentence
    return None


def columns_of(frame: pd.DataFrame, path: str) -> list[Signal]:
    side = []
    for at, label in enumerate(frame.columns):
        cells: Any = frame.iloc[:, at].astype(object).fillna("").map(str).to_numpy(dtype=object)
        # A first cell that never recurs is a header, or else one row that can be spared.
        is_header = not isinstance(label, str) and cells[0] not in cells[1:] and cells[0][:1].isalpha()
        name = f"`{cells[0]}`" if is_header else f"`{label}`" if isinstance(label, str) else f"column {at + 1}"
        side.append(Signal.of_text(f"{name} of {path}", cells).only(np.arange(len(cells)) >= is_header))
    return side


def in_row_order(study: Study, length: int) -> Iterator[tuple[str, Array]]:
    rows, (train, test) = study.sample, (study.plan["rowCounts"][part] for part in ("train", "test"))
    for header in (0, 1):
        if length - header == train + test:
            yield "in row order", header + rows.positions + train * rows.is_test
        elif FEWEST_ROWS <= length - header <= test:
            places = np.where(rows.is_test & (rows.positions < length - header), header + rows.positions, -1)
            yield "in row order", places
        if length - header in (test, train + test) and study.is_complete:
            ids = study.rows.ids
            listed = study.rows.is_test | (length - header > test)
            order = np.argsort(ids.numbers if ids.numbers is not None else ids.text, kind="stable")
            places = np.full(len(order), -1)
            places[order[listed[order]]] = header + np.arange(listed.sum())
            yield "in order of id", places[rows.index]


def find_keys(study: Study, side: list[Signal]) -> list[tuple[str | None, Signal, Signal]]:
    """Columns on each side that share values, the most telling first. None names the id."""
    rows, found = study.sample, []
    values = [set(signal.canonical) - {""} for signal in side]
    candidates: list[tuple[str | None, Signal]] = [(None, rows.ids), *list(rows.columns.items())[:MOST_COLUMNS]]
    for name, mine in candidates:
        cells = [cell for cell in mine.canonical[rows.is_test] if cell]
        wanted = set(cells)
        for theirs, held in zip(side, values, strict=True):
            shared, same_name = len(wanted & held), theirs.name.startswith(mine.name)
            # A few amounts can equal another table's keys by chance; a real key joins most of its rows.
            if shared >= 10 and (same_name or name is None or sum(map(held.__contains__, cells)) >= 0.5 * len(cells)):
                found.append(((same_name, shared), (name, mine, theirs)))
    return [key for _, key in sorted(found, key=lambda entry: entry[0], reverse=True)[:MOST_KEYS]]


def aggregates(side: list[Signal], key: Signal, places: Array, on: str, path: str) -> Iterator[Signal]:
    def total(weights: Array) -> Array:
        sums = np.bincount(key.codes[key.filled], np.nan_to_num(weights)[key.filled], len(key.levels))
        return np.where(places >= 0, np.round(sums[key.codes[places]], 8), 0)

    count = total(np.ones(len(key.codes)))
    yield Signal.of_numbers(f"the number of rows of {path} for each {on}", count)
    for signal in side:
        if signal.numbers is not None and signal is not key:
            yield Signal.of_numbers(f"the sum of {signal.name} for each {on}", total(signal.numbers))
            yield Signal.of_numbers(f"the mean of {signal.name} for each {on}", total(signal.numbers) / count)
        for level, word in enumerate(signal.words if len(signal.levels) <= 4 else []):
            part, name = total(signal.codes == level), f"rows for each {on} where {signal.name} is `{word}`"
            yield Signal.of_numbers(f"the number of {name}", part)
            yield Signal.of_numbers(f"the excess of {name}", np.sign(2 * part - count))


def totals(study: Study, name: str | None, side: list[Signal], key: Signal) -> str | None:
    """A coarser table whose cells are sums or means of test targets, such as daily totals of hourly counts."""
    if name is None:
        return None
    rows, mine = study.rows, study.rows.column(name)
    places = find_rows(key.canonical, mine.canonical)
    joined = places >= 0
    tested = np.unique(places[joined & rows.is_test])
    for target in [target for target in rows.targets[:MOST_TARGETS] if target.numbers is not None]:
        for counted in (joined, joined & rows.is_test):
            sums = np.bincount(places[counted], np.nan_to_num(np.asarray(target.numbers))[counted], len(key.codes))
            sizes = np.bincount(places[counted], minlength=len(key.codes))
            for noun, values in (("sum", sums[tested]), ("mean", (sums / sizes)[tested])):
                for signal in [s for s in side if s is not key and s.numbers is not None and len(set(values)) >= 8]:
                    close = np.abs(np.asarray(signal.numbers)[tested] - values) <= 0.002 * values.std()
                    if close.mean() >= 0.8:
                        return (
                            f"{signal.name} is the {noun} of {target.name} for each {mine.name}, "
                            f"test rows included, on {share_of(close.mean(), 'key')}"
                        )
    return None
