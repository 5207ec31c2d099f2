"""A running total or smoothed average of the target, which two adjacent rows give back."""

import numpy as np

from .combinations import MOST_TARGETS
from .facts import fact, named_column
from .neighbours import MOST_ROWS, links
from .report import Report
from .signals import Array
from .skill import FEWEST_ROWS
from .task_rows import TaskRows

# Averaging an honest measure over two rows removes at most half of its noise; undoing a total removes all of it.
SKILL, ERROR_CUT = 0.99, 10
MOST_COLUMNS, MOST_ENTITIES = 40, 2


def probe(task: TaskRows, report: Report) -> None:
    rows = task.rows
    sampled = task.sample.columns.items()
    names = [name for name, s in sampled if s.numbers is not None and len(s.levels) > FEWEST_ROWS][:MOST_COLUMNS]
    tested = np.flatnonzero(rows.is_test)[:: 1 + rows.is_test.sum() // MOST_ROWS]
    targets = [t for t in rows.targets[:MOST_TARGETS] if t.numbers is not None or len(t.signal.levels) == 2]
    for link, neighbour in links(task, rows, (1, -1), MOST_ENTITIES) if names and targets else ():
        reached = tested[neighbour[tested] >= 0]
        for name in [name for name in names if name not in report.withheld]:
            numbers = rows.column(name).numbers
            for target in targets:
                values = target.codes if target.numbers is None else target.numbers
                skill = 0 if numbers is None else undone(numbers[reached], numbers[neighbour[reached]], values[reached])
                if skill:
                    claim = fact("with-neighbour", signal=named_column(name), row=link, target=target.origin, r2=skill)
                    report.withhold("target-in-other-row", claim, [name])
                    break


def undone(own: Array, other: Array, values: Array) -> float:
    """The skill of the best line on a cell and its step from a neighbour's, if that is a leak; otherwise 0."""
    table = np.column_stack([own, own - other, values])
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < 2 * FEWEST_ROWS:
        return 0.0
    # At the end of a file or of an entity the step is a jump, which says nothing about the rule.
    size = np.abs(table[:, 1] - np.median(table[:, 1]))
    table = table[size <= np.quantile(size, 0.98)]
    if not (table.std(axis=0) > 0).all():
        return 0.0
    (_, between, alone), (_, _, stepped), _ = np.corrcoef(table.T)
    skill = (alone**2 + stepped**2 - 2 * alone * stepped * between) / max(1 - between**2, 1e-12)
    return min(float(skill), 1.0) if skill >= SKILL and ERROR_CUT * (1 - skill) < 1 - alone**2 else 0.0
