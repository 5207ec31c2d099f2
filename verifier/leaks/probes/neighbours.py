"""A column of one row that holds the target of another: the next or previous one, or one that a key points to."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from .combinations import MOST_TARGETS
from .facts import Fact, fact, named_column, scope
from .report import Report
from .screening import first_leak
from .signals import Array, Signal, find_rows
from .skill import FEWEST_ROWS, class_lookup, class_score, correlation, cross_fit
from .task_rows import Rows, Target, TaskRows

SHIFTS = (1, -1, 2, -2, 3, -3, 5, 7, -7, 12, 24, -24)
# The neighbour's cell must give the target this well, and leave at most half of what the row's own cell leaves.
NUMBER_SKILL, CLASS_SKILL = 0.985, 0.88
# A lag that reaches back past the start of the test period reveals nothing, and one that nearly does, little.
REVEALED_SHARE = 0.1
TIME_PARTS = ("year|yr", "month|mnth", "week", "date|day$", "hour|hr", "minute|min$", "time|step|seq|period")
MOST_CANDIDATES, MOST_ENTITIES, MOST_STEPS, MOST_ROWS = 8, 6, 40, 1_500


def probe(task: TaskRows, report: Report) -> None:
    rows = task.rows
    for target, few in list(zip(rows.targets, task.sample.targets, strict=True))[:MOST_TARGETS]:
        columns = {n: s for n, s in task.sample.columns.items() if n not in report.withheld}
        alike = [name for name, signal in columns.items() if is_distributed_like(signal, few)][:MOST_CANDIDATES]
        tested = np.flatnonzero(rows.is_test)[:: 1 + rows.is_test.sum() // MOST_ROWS]
        for link, neighbour in links(task, rows) if alike else ():
            for name in [name for name in alike if name not in report.withheld]:
                if share := reveals(rows.column(name), target, tested, neighbour[tested]):
                    cell = fact("cell-of", of=named_column(name), row=link)
                    claim = fact("gives", signal=cell, target=target.origin, share=share, among=scope("test"))
                    report.withhold("target-in-other-row", claim, [name])
            if report.withheld >= set(alike):
                break
        for name, pointed in pointers(task, rows):
            known = np.where(rows.is_test[pointed], -1, pointed)[task.sample.index]
            label = target.signal.take(known, fact("pointed-training-row", by=named_column(name)))
            if name not in report.withheld and (verdict := first_leak([label], [few])):
                report.withhold("target-in-other-row", verdict.claim, [name])


def is_distributed_like(signal: Signal, target: Target) -> bool:
    """A column of other rows' targets, however recoded, has the target's histogram."""
    if signal.filled.sum() < FEWEST_ROWS or len(signal.levels) < 2:
        return False
    if target.kind == "number" and target.numbers is not None:
        if signal.numbers is None:
            return False
        steps = np.linspace(0.03, 0.97, 24)
        mine, theirs = np.nanquantile(signal.numbers, steps), np.nanquantile(target.numbers, steps)
        same_values = np.isin(signal.numbers[signal.filled], target.numbers).mean() > 0.5
        return bool(same_values or correlation(mine, theirs) > 0.995 - 2 / len(signal.codes))
    size = min(len(signal.levels), len(target.signal.levels))
    mine, theirs = (np.sort(s.counts)[::-1][:size] / s.counts.sum() for s in (signal, target.signal))
    return bool(np.abs(mine - theirs).sum() < 0.15 + np.sqrt(size / len(signal.codes))) and size > 0.6 * len(
        target.signal.levels
    )


def reveals(signal: Signal, target: Target, rows: Array, neighbours: Array) -> float:
    """The share of test rows whose target the neighbour's cell gives, or 0."""
    reached = (neighbours >= 0) & signal.filled[neighbours] & target.signal.filled[rows]
    rows, neighbours = rows[reached], neighbours[reached]
    if len(rows) < FEWEST_ROWS or reached.mean() < REVEALED_SHARE:
        return 0.0
    if target.kind == "number" and signal.numbers is not None and target.numbers is not None:
        values = target.numbers[rows]
        skill, own = (correlation(signal.numbers[at], values) ** 2 for at in (neighbours, rows))
        equal, own_equal = ((signal.numbers[at] == values).mean() for at in (neighbours, rows))
        if equal >= 0.5 and equal >= 3 * own_equal:
            return float(equal * reached.mean())
        return float(reached.mean()) if skill >= NUMBER_SKILL and 1 - skill < (1 - own) / 2 else 0.0
    truth, places = target.codes[rows], np.arange(len(rows))
    score = class_score(cross_fit(class_lookup(signal.codes[neighbours], truth), places), truth)
    if score.sure_skill < CLASS_SKILL - 0.05 or score.skill < CLASS_SKILL:
        return 0.0
    own = class_score(cross_fit(class_lookup(signal.codes[rows] + 1, truth), places), truth).skill
    return float(score.accuracy * reached.mean()) if 1 - score.skill < (1 - own) / 2 else 0.0


def links(
    task: TaskRows, rows: Rows, shifts: tuple[int, ...] = SHIFTS, entities: int = MOST_ENTITIES
) -> Iterator[tuple[Fact, Array]]:
    """Ways to get from each row to another, or to -1."""
    for name, pointed in pointers(task, rows):
        yield fact("pointed-row", by=named_column(name)), pointed
        back = np.full(len(rows), -1)
        back[pointed[pointed >= 0]] = np.flatnonzero(pointed >= 0)
        yield fact("pointing-row", by=named_column(name)), back
    sampled = task.sample.columns
    repeated = [n for n, s in sampled.items() if 2 <= len(s.levels) <= 0.8 * len(s.codes) and is_whole(s)]
    repeated.sort(key=lambda name: (name not in task.plan["keys"], sampled[name].numbers is not None))
    walks = [(by, order, entity) for by, order in orders(task, rows) for entity in [None, *repeated[:entities]]]
    for owner, step in histories(task.sample, repeated):
        by = fact("sorted-by", columns=[named_column(step)])
        walks.append((by, np.argsort(np.nan_to_num(rows.column(step).ranks), kind="stable"), owner))
    for by, order, entity in walks:
        groups = np.zeros(len(rows), dtype=int) if entity is None else rows.column(entity).codes
        within = order if entity is None else order[np.argsort(groups[order], kind="stable")]
        for shift in shifts if entity is None else shifts[:2]:
            neighbour = np.empty(len(rows), dtype=int)
            neighbour[within] = np.roll(within, -shift)
            link = fact("shifted-row", shift=shift, same=None if entity is None else named_column(entity), order=by)
            yield link, np.where(groups[neighbour] == groups, neighbour, -1)


def histories(sample: Rows, repeated: list[str]) -> list[tuple[str, str]]:
    """Entities and the columns that number their rows, as in account and visit: no two rows share both."""
    finest = sorted(repeated, key=lambda name: -len(sample.columns[name].levels))[:MOST_ENTITIES]
    steps = [name for name in repeated if sample.columns[name].numbers is not None][:MOST_STEPS]
    found = []
    for entity, step in product(finest, steps):
        one, other = sample.columns[entity], sample.columns[step]
        # By chance, a grid this crowded would put several rows in one cell.
        crowded = len(one.levels) * len(other.levels) < len(sample) ** 2 / 20
        if crowded and len(np.unique(one.codes * (len(other.levels) + 1) + other.codes)) == len(sample):
            found.append((entity, step))
    return found[:MOST_CANDIDATES]


def is_whole(signal: Signal) -> bool:
    return signal.numbers is None or bool((np.nan_to_num(signal.numbers) % 1 == 0).all())


def orders(task: TaskRows, rows: Rows) -> Iterator[tuple[Fact, Array]]:
    yield fact("file-order"), np.arange(len(rows))
    sampled = task.sample.columns
    parts = [name for part in TIME_PARTS for name in sampled if re.search(part, name, re.IGNORECASE)]
    parts = [name for name in dict.fromkeys(parts) if not re.search("weekday|working|holiday", name, re.IGNORECASE)]
    counters = [n for n, s in sampled.items() if s.numbers is not None and len(s.levels) > 0.95 * len(s.codes)]
    singles = [name for name in counters if is_whole(sampled[name])][:2] + parts[-3:]
    keys = [[rows.ids], rows.keys, [rows.column(name) for name in parts], *([rows.column(name)] for name in singles)]
    for signals in {tuple(s.name for s in key): key for key in keys if key}.values():
        values = [s.numbers if s.numbers is not None else np.unique(s.text, return_inverse=True)[1] for s in signals]
        yield fact("sorted-by", columns=[s.origin for s in signals]), np.lexsort(values[::-1])


def pointers(task: TaskRows, rows: Rows) -> Iterator[tuple[str, Array]]:
    """Columns that hold ids of other rows."""
    many = [n for n, s in task.sample.columns.items() if len(s.levels) > 0.2 * s.filled.sum() > 4 and is_whole(s)]
    for name in many[:MOST_CANDIDATES]:
        signal, ids = rows.column(name), rows.ids
        if signal.numbers is not None and ids.numbers is not None:
            pointed = find_rows(ids.numbers, signal.numbers)
        else:
            pointed = find_rows(ids.text, signal.text)
        if (pointed[signal.filled] >= 0).mean() > 0.5 and (pointed == np.arange(len(rows))).mean() < 0.5:
            yield name, pointed
