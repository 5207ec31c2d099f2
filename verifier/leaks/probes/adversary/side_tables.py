"""Side tables, up to three joins away.

What records hold is honest, unless they are dated after a row, are reached by a key that the task does not declare, or
merely echo the outcome. Their place in the file is not, nor is the mere number of records that have no date and hold
nothing of use.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..facts import fact
from ..others import is_record_of
from ..signals import Array, Signal, canonical, find_rows
from ..skill import FEWEST_ROWS, standardised
from .neighbours import is_best_in_own_row
from .pieces import pieces_of, shares_values
from .pointers import LISTED
from .positions import along, screened
from .records import MOST_COLUMNS, MOST_ROWS, Join, join, read_side
from .table import Field, Mentions, Source, Table, days_of, is_code, is_sparse, is_unique, is_whole
from .trial import Excuse, Study, Trial, curve, unexplained

MOST_TABLES, MOST_JOINS, MOST_KEYS = 6, 3, 3
# The gain from which a number of undated records is a leak, unless what they hold is related by these standard errors.
COUNT_GAIN, TELLING, JUDGED_ROWS = 0.14, 4.5, 5_000
# A weaker field is not asked whether it echoes the outcome: too many honest ones would seem to.
ECHO_CORRELATION = 0.6


def joins_of(table: Table, truth: Array, is_dropped: Callable[[str], bool]) -> list[Join]:
    """Also gives the table the keys and dates that the joins lead to, so that the next table can be joined on them."""
    plan = table.task.plan
    declared = {side["file"]: side for side in plan["sideTables"]}
    files = [*declared, *(file for file in plan["files"] if file.endswith(".csv") and file not in declared)]
    files = [file for file in files if not is_dropped(file)][:MOST_TABLES]
    reached = [(plan["scoring"]["idColumn"], table.task.rows.ids), *table.signals.items()]
    joins: list[Join] = []
    for _ in range(MOST_JOINS):
        mine, reached = reached, []
        for file in files:
            side, spec = read_side(file), declared.get(file, {})
            stated = [(key["column"], key["references"]) for key in spec.get("keys", [])]
            pairs = [(ours, theirs) for name, ours in mine for theirs in side if (name, theirs) in stated]
            is_joined = any(found.file == file for found in joins)
            if not pairs and not is_joined:
                pairs = [(ours, name) for name, ours in mine if name in side]
                pairs.sort(key=lambda pair: -len(pair[0].levels))
            pairs += [(ours, name) for _, ours in mine for name in side if not pairs and is_same_key(ours, side[name])]
            for ours, theirs in pairs[:2]:
                if found := join(table, file, ours, side, theirs):
                    is_vouched = spec.get("rows", "all") != "all" or "trainSql" in spec
                    if not is_vouched and found.later is None and is_unique(ours) and days_of(ours) is None:
                        doubted = list(echoes(table, found, truth))
                        found = replace(found, fields=[f for f in found.fields if f not in doubted], doubted=doubted)
                    joins.append(replace(found, count=None) if is_vouched else with_doubts(found, truth))
                    reached += [] if is_joined else follow(table, file, ours, side, theirs)
            if stated and not is_joined:
                joins += hidden_joins(table, file, [ours for _, ours in mine], side, {theirs for _, theirs in stated})
    return joins


def hidden_joins(table: Table, file: str, mine: list[Signal], side: dict[str, Signal], stated: set[str]) -> list[Join]:
    """A table that is joined on a broad key may still name single rows: in a column, or in the lists that it holds."""
    joins = []
    for ours in [signal for signal in mine if is_unique(signal) and is_whole(signal) and is_sparse(signal)][:MOST_KEYS]:
        held = set(ours.canonical)
        for name, theirs in list(side.items())[:MOST_COLUMNS]:
            sample = theirs.take(np.arange(min(200, len(theirs.codes))))
            listed = [token for word in sample.words[:20] for token in LISTED.findall(word[:1_000])]
            if name not in stated and np.mean([cell in held for cell in sample.canonical]) >= 0.5:
                if found := join(table, file, ours, side, name):
                    joins.append(replace(found, fields=[], doubted=found.fields))
            elif len(listed) > 2 * len(sample.words[:20]) and len(held.intersection(map(canonical, listed))) >= 10:
                counts = Counter(canonical(token) for word in theirs.words for token in LISTED.findall(word))
                joins.append(
                    Join(file, ours.origin, [], None, count=np.array([counts[c] for c in ours.canonical]) * 1.0)
                )
    return joins


def echoes(table: Table, found: Join, truth: Array) -> Iterator[Field]:
    """The fields that are the outcome plus noise."""
    rows = table.shuffled[:JUDGED_ROWS]
    for field in found.fields:
        known = rows[~np.isnan(field.matrix[rows]).any(axis=1)]
        cells, labels = standardised(field.matrix[known]), standardised(truth[known])
        if len(known) >= 5 * FEWEST_ROWS and np.abs(cells.T @ labels).max() >= ECHO_CORRELATION * len(known):
            own = [
                f.matrix[known] for f in table.fields[:MOST_COLUMNS] if f.columns and f.columns[0] not in table.hidden
            ]
            if own and is_record_of(cells, labels, standardised(np.column_stack(own))):
                yield field


def is_same_key(ours: Signal, theirs: Signal) -> bool:
    """Whether two columns with different names hold the same names. Amounts would agree by chance."""
    if not is_code(ours) or not is_code(theirs) or days_of(theirs) is not None:
        return False
    return len(set(ours.words).intersection(theirs.words[:200])) >= 0.5 * len(theirs.words[:200])


def follow(table: Table, file: str, ours: Signal, side: dict[str, Signal], key: str) -> list[tuple[str, Signal]]:
    """The keys and dates in each row's first record. Where it has several records, it mentions all their keys."""
    theirs, found = side[key], []
    first = find_rows(theirs.canonical, ours.canonical)

    def names_rows(signal: Signal) -> bool:
        return (
            (len(signal.levels) > 100 or signal.numbers is None)
            and is_whole(signal)
            and shares_values(signal, ours, 0.8)
        )

    names = [n for n, s in side.items() if n != key and (is_code(s) or days_of(s) is not None or names_rows(s))]
    names += [n for n, s in side.items() if n not in (key, *names) and is_unique(s) and is_whole(s)]
    for name in names[:MOST_KEYS]:
        signal = side[name]
        origin = fact("joined", of=fact("side-column", name=name, file=file), key=ours.origin)
        if theirs.counts.max() == 1:
            joined = table.add(signal.take(first, origin), Source([], file), name)
            found.append((name, joined))
            for piece in pieces_of(joined) if is_unique(joined) and days_of(joined) is None else ():
                table.add(piece, Source([], file))
        elif days_of(signal) is None:
            found.append((name, signal.take(first, origin)))
            groups = np.where(first >= 0, theirs.codes[first], -2)
            if theirs.counts[groups[first >= 0]].sum() <= 5 * MOST_ROWS:
                records = pd.DataFrame({"group": theirs.codes, "code": signal.codes})[signal.filled]
                pairs = pd.DataFrame({"group": groups, "row": np.arange(len(groups))}).merge(records)
                rows, codes = pairs["row"].to_numpy(), pairs["code"].to_numpy()
                table.mentions.append(Mentions(origin, [], file, rows, codes, signal.words))
    return found


def with_doubts(found: Join, truth: Array) -> Join:
    """Keeps the count as a doubt if the records' cells say nothing of the target that their number does not."""
    if found.count is None or not np.ptp(found.count):
        return replace(found, count=None)
    rows = np.flatnonzero(found.count > 0)[:JUDGED_ROWS]
    if found.fields:
        left = standardised(unexplained(truth[rows], curve(found.count[rows])))
        cells = standardised(np.column_stack([field.matrix[rows] for field in found.fields]))
        if np.abs(cells.T @ left).max() / np.sqrt(len(rows)) >= TELLING:
            return replace(found, count=None)
    # A mean of the records shows how many there are.
    return replace(found, fields=[replace(field, is_honest=False) for field in found.fields])


def trials(study: Study, joins: list[Join]) -> Iterator[Trial]:
    rows = study.rows
    for found in joins:
        if found.position is not None:
            means = fact("row-order", file=found.file)
            for trial in along(study, "target-in-file", means, found.position, []):
                yield replace(trial, file=found.file, own=[np.isnan(found.position[rows])])
            place = found.position[:, None]
            for key in study.table.keys[:MOST_KEYS]:
                among = np.clip(place - key.mean_of_others(place), -key.sizes, key.sizes) / key.sizes
                for trial in screened(study, "target-in-file", means, [curve(among[rows, 0])]):
                    yield replace(trial, file=found.file)
        for field in found.doubted:
            terms = [field.matrix[rows], curve(field.matrix[rows, 0])]
            yield Trial("target-in-file", field.origin, terms, file=found.file, least_gain=COUNT_GAIN)
        if found.count is not None:
            means, terms = fact("undated-records", file=found.file, key=found.key), [curve(found.count[rows])]
            yield Trial("target-in-file", means, terms, file=found.file, least_gain=COUNT_GAIN)
        if found.later is not None and found.fields:
            later, past = found.later[rows], np.column_stack([field.matrix[rows] for field in found.fields])
            # Readings after a row's time may just confirm those before it.
            excuses = [Excuse([later], 0.5)] if is_best_in_own_row(study, past, [later]) else []
            means = fact("later-records", file=found.file, key=found.key)
            yield Trial("target-in-file", means, [later], file=found.file, honest=[past], excuses=excuses)
