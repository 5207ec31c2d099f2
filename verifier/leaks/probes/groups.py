"""A column computed from the targets of a row's group, test rows included: a distance from their mean, or a rank.

The adversary cannot see these where the row's own cell gives the gain, since the honest model then has it too.
"""

import re

import numpy as np

from .combinations import MOST_TARGETS
from .facts import Fact, fact
from .judge import LOOKUP_COVERAGE
from .report import Report
from .signals import Array, Signal
from .skill import correlation, group_means, number_score
from .task_rows import Target, TaskRows

# The share of the target's variance within groups that a line for each group must explain.
WITHIN_GROUPS = 0.99
FEWEST_FITTED = 3
MOST_GROUPINGS = 12
SCREEN_PAIRS, SCREEN_CONCORDANCE = 300, 0.8
FEWEST_PAIRS = 100
# A quantity that only grows is honestly in the order of the times at which it was measured.
CLOCK = re.compile(r"(t|time|step|seq|period|visit|round|year|month|week|date|day|hour|age|wave|occasion)s?", re.I)


def probe(task: TaskRows, report: Report) -> None:
    rows = task.sample
    repeated = [s for s in rows.columns.values() if 2 <= len(s.levels) <= len(rows) / 2 and s.filled.all()]
    groupings = sorted(repeated, key=lambda s: (s.numbers is not None, -len(s.levels)))[:MOST_GROUPINGS]
    numeric = {
        name: signal.numbers
        for name, signal in rows.columns.items()
        if signal.numbers is not None and len(signal.levels) > 2 and name not in task.plan["keys"]
    }
    for target in rows.targets[:MOST_TARGETS] if numeric else []:
        if (values := target.numbers) is None or not target.signal.filled.all():
            continue
        matrix = np.column_stack(list(numeric.values()))
        screened = [(group, move_together(matrix, values, group)) for group in groupings]
        for at, name in enumerate(numeric):
            if name in report.withheld:
                continue
            lines = (
                line_for_each_group(rows.column(name), group, target) or rank_in_group(rows.column(name), group, target)
                for group, moves in screened
                if moves[at]
            )
            if claim := next(filter(None, lines), None):
                report.withhold("target-in-other-row", claim, [name])


def move_together(matrix: Array, values: Array, group: Signal) -> Array:
    """A quick screen: for each column, whether it nearly always steps one way as the target rises within a group."""
    order = np.argsort(group.codes, kind="stable")
    paired = (np.diff(group.codes[order]) == 0) & (np.diff(values[order]) != 0)
    first, second = order[:-1][paired][:SCREEN_PAIRS], order[1:][paired][:SCREEN_PAIRS]
    steps = np.nan_to_num(np.sign((matrix[second] - matrix[first]) * (values[second] - values[first])[:, None]))
    return np.asarray(np.abs(steps.sum(axis=0)) > SCREEN_CONCORDANCE * np.abs(steps).sum(axis=0))


def rank_in_group(signal: Signal, group: Signal, target: Target) -> Fact | None:
    """A column that puts every group's rows in the order of their targets, without one exception."""
    numbers, values = np.asarray(signal.numbers), np.asarray(target.numbers)
    rows = np.flatnonzero(~np.isnan(numbers))
    rows = rows[np.lexsort((values[rows], group.codes[rows]))]
    first, second = rows[:-1], rows[1:]
    paired = (group.codes[first] == group.codes[second]) & (values[first] != values[second]) & target.is_test[first]
    steps = np.sign(numbers[second] - numbers[first])[paired]
    if len(steps) < FEWEST_PAIRS or abs(steps.sum()) < len(steps):
        return None
    if any(CLOCK.fullmatch(word) for word in re.split(r"[\W_\d]+", signal.name or "")):
        return None
    return fact("rank-in-group", group=group.origin, signal=signal.origin, target=target.origin)


def line_for_each_group(signal: Signal, group: Signal, target: Target) -> Fact | None:
    """A mean that leaves out the row's own target falls as that target rises, along a line that training shows."""
    numbers, values = np.asarray(signal.numbers), np.asarray(target.numbers)
    fit, scored = (np.flatnonzero(side & ~np.isnan(numbers)) for side in (~target.is_test, target.is_test))
    codes, size = group.codes[fit], len(group.levels)
    across = numbers - group_means(codes, numbers[fit], size)[group.codes]
    along = values - group_means(codes, values[fit], size)[group.codes]
    spread = np.bincount(codes, across[fit] ** 2, size)
    usable = (np.bincount(codes, minlength=size) >= FEWEST_FITTED) & (spread > 1e-18 * (numbers[fit] @ numbers[fit]))
    slopes = np.where(usable, np.bincount(codes, across[fit] * along[fit], size) / spread, np.nan)
    predicted, truth = (slopes[group.codes] * across)[scored], along[scored]
    if abs(correlation(predicted, truth)) < WITHIN_GROUPS:
        return None
    score = number_score(predicted, truth)
    if score.sure_skill < WITHIN_GROUPS or score.rows < LOOKUP_COVERAGE * target.is_test.sum():
        return None
    return fact("line-in-group", group=group.origin, signal=signal.origin, target=target.origin, r2=score.skill)
