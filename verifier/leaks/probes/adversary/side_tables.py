"""Side tables, up to three joins away.

What records hold is honest, unless they are dated after a row, are reached by a key that the task does not declare, or
merely echo the outcome. Their place in the file is not, nor is the mere number of records that have no date and hold
nothing of use.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from ..facts import Fact, fact, named_column
from ..matching import favours_training
from ..media import public_file
from ..others import is_record_of
from ..signals import Array, Signal, canonical, find_rows, joint_codes, ranks_of
from ..skill import FEWEST_ROWS, correlation, standardised
from .neighbours import cells_at, is_best_in_own_row
from .pieces import pieces_of, shares_values
from .pointers import LISTED
from .positions import along
from .table import Field, Mentions, Source, Table, days_of, field_of, is_code, is_unique, is_whole
from .trial import Excuse, Study, Trial, curve, unexplained
from .walks import TIME_NAME

MOST_TABLES, MOST_JOINS, MOST_ROWS, MOST_COLUMNS, MOST_KEYS = 6, 3, 200_000, 16, 3
# The gain from which a number of undated records is a leak, unless what they hold is related by these standard errors.
COUNT_GAIN, TELLING, JUDGED_ROWS = 0.14, 4.5, 5_000
MOST_MEASURES, ECHO_CORRELATION = 6, 0.6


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
    for ours in [signal for signal in mine if is_unique(signal) and is_whole(signal)][:MOST_KEYS]:
        held = set(ours.canonical)
        is_sparse = ours.numbers is None or np.nanmax(ours.numbers) - np.nanmin(ours.numbers) > 5 * len(ours.levels)
        for name, theirs in list(side.items())[:MOST_COLUMNS] if is_sparse else ():
            sample = theirs.take(np.arange(min(200, len(theirs.codes))))
            listed = [token for word in sample.words[:20] for token in LISTED.findall(word[:1_000])]
            if name not in stated and np.mean([cell in held for cell in sample.canonical]) >= 0.5:
                if found := join(table, file, ours, side, name):
                    joins.append(replace(found, fields=[], doubted=found.fields))
            elif len(listed) > 2 * len(sample.words[:20]) and len(held.intersection(map(canonical, listed))) >= 10:
                counts = Counter(canonical(token) for word in theirs.words for token in LISTED.findall(word))
                joins.append(Join(file, ours.origin, [], None, count=np.array([counts[c] for c in ours.canonical]) * 1.0))
    return joins


def echoes(table: Table, found: Join, truth: Array) -> Iterator[Field]:
    """Undated fields that are the outcome plus noise: the row's cells add to what they say of it, but not the reverse."""
    rows = table.shuffled[:JUDGED_ROWS]
    for field in found.fields:
        known = rows[~np.isnan(field.matrix[rows]).any(axis=1)]
        cells, labels = standardised(field.matrix[known]), standardised(truth[known])
        if len(known) >= 5 * FEWEST_ROWS and np.abs(cells.T @ labels).max() >= ECHO_CORRELATION * len(known):
            own = [f.matrix[known] for f in table.fields[:MOST_COLUMNS] if f.columns and f.columns[0] not in table.hidden]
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
        return (len(signal.levels) > 100 or signal.numbers is None) and is_whole(signal) and shares_values(signal, ours, 0.8)

    names = [n for n, s in side.items() if n != key and (is_code(s) or days_of(s) is not None or names_rows(s))]
    for name in names[:MOST_KEYS]:
        signal = side[name]
        origin = fact("joined", of=fact("side-column", name=name, file=file), key=ours.origin)
        if theirs.counts.max() == 1:
            found.append((name, table.add(signal.take(first, origin), Source([], file), name)))
        elif days_of(signal) is None:
            found.append((name, signal.take(first, origin)))
            groups = np.where(first >= 0, theirs.codes[first], -2)
            if theirs.counts[groups[first >= 0]].sum() <= 5 * MOST_ROWS:
                records = pd.DataFrame({"group": theirs.codes, "code": signal.codes})[signal.filled]
                pairs = pd.DataFrame({"group": groups, "row": np.arange(len(groups))}).merge(records)
                rows, codes = pairs["row"].to_numpy(), pairs["code"].to_numpy()
                table.mentions.append(Mentions(origin, [], file, rows, codes, signal.words))
    return found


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
    columns += [(name, s.only(kind.codes == at)) for kind in kinds for name, s in amounts for at in range(len(kind.levels))]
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
    if times:
        fields.append(Field(origin(clock), np.column_stack([ranks_of(waits[0][:, 0])]), file=file))
    fields = [field for field in fields if not np.isnan(field.matrix).all(axis=0).any()]
    is_per_row = joint_codes([groups + 2]).max() > 0.5 * len(groups)
    position = np.where(first >= 0, first, np.nan)
    # Records that were filed as they came honestly tell the time.
    is_clock = table.split == "time" and abs(correlation(position, table.time)) > 0.5
    position = position if is_per_row and not is_clock else None
    return Join(
        file, ours.origin, fields, position, np.column_stack(later) if times else None, None if times else count
    )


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
