"""A column computed from the targets of a row's group, test rows included: a mean, a distance from one, or a rank.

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
# The mean of a larger group tells next to nothing about any one of its rows.
LARGEST_GROUP = 25
# An honest column cannot foresee the luck in a group's mean. One that leaves at most this share of it was made from it.
LUCK_LEFT = 0.15
FEWEST_GROUPS, FEWEST_PAIRS = 20, 100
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
    for number, target in enumerate(rows.targets[:MOST_TARGETS] if numeric else []):
        if (values := target.numbers) is None or not target.signal.filled.all():
            continue
        matrix = np.column_stack(list(numeric.values()))
        screened = [(group, move_together(matrix, values, group)) for group in groupings]
        for at, name in enumerate(numeric):
            if name in report.withheld:
                continue
            keys = [rows.column(name), *groupings] if task.is_complete else []
            summaries = (
                group_summary(task.rows.column(name), task.rows.column(key.name or ""), task.rows.targets[number])
                for key in keys
                if is_constant_within(rows.column(name), key)
            )
            claim = next(filter(None, summaries), None)
            lines = (
                line_for_each_group(rows.column(name), group, target) or rank_in_group(rows.column(name), group, target)
                for group, moves in screened
                if moves[at]
            )
            if claim := claim or next(filter(None, lines), None):
                report.withhold("target-in-other-row", claim, [name])


def move_together(matrix: Array, values: Array, group: Signal) -> Array:
    """A quick screen: for each column, whether it nearly always steps one way as the target rises within a group."""
    order = np.argsort(group.codes, kind="stable")
    paired = (np.diff(group.codes[order]) == 0) & (np.diff(values[order]) != 0)
    first, second = order[:-1][paired][:SCREEN_PAIRS], order[1:][paired][:SCREEN_PAIRS]
    steps = np.nan_to_num(np.sign((matrix[second] - matrix[first]) * (values[second] - values[first])[:, None]))
    return np.asarray(np.abs(steps.sum(axis=0)) > SCREEN_CONCORDANCE * np.abs(steps).sum(axis=0))


def is_constant_within(signal: Signal, group: Signal) -> bool:
    """Nearly so, and in groups small enough to matter."""
    if not len(group.codes) / LARGEST_GROUP <= len(group.levels) <= len(group.codes) / 1.5:
        return False
    numbers = np.asarray(signal.numbers)
    rows = ~np.isnan(numbers) & group.filled
    means = group_means(group.codes[rows], numbers[rows], len(group.levels))
    return correlation(means[group.codes[rows]], numbers[rows]) > 0.95


def group_summary(signal: Signal, group: Signal, target: Target) -> Fact | None:
    """A mean or a sum of the group's targets. The rows that share a mean are its group, so the key may be hidden."""
    numbers, values = np.asarray(signal.numbers), np.asarray(target.numbers)
    known = ~np.isnan(numbers + values) & group.filled
    codes, size = group.codes[known], len(group.levels)
    numbers, values, is_test = numbers[known], values[known], target.is_test[known]
    counts, tested = np.bincount(codes, minlength=size), np.bincount(codes, is_test, size)
    used = (tested > 0) & (counts > 1)
    if used.sum() < FEWEST_GROUPS:
        return None
    means, cells = group_means(codes, values, size), group_means(codes, numbers, size)
    within = ((values - means[codes]) ** 2)[used[codes]].sum() / (counts[used] - 1).sum()
    # Only the test rows' luck counts, since a summary of the training rows is honest.
    luck = (within * tested / counts**2)[used].mean()
    for function, of_row in (("mean", cells[used]), ("sum", (cells / counts)[used])):
        if (1 - correlation(of_row, means[used]) ** 2) * means[used].var() < LUCK_LEFT * luck:
            return fact("group-summary", signal=signal.origin, function=function, target=target.origin, size=used.sum())
    return None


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
