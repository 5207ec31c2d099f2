"""Finds a leak among many signals that should say nothing about the target, such as ids and file names."""

from collections.abc import Iterable

import numpy as np

from .judge import Verdict, judge
from .signals import Signal
from .skill import FEWEST_ROWS, agreement, correlation
from .task_rows import Target

# Signals below this agreement with the target, and below the correlation, are not worth judging.
SCREEN_AGREEMENT, SCREEN_CORRELATION = 0.12, 0.5
# Skill times rows must reach this, which chance does not, even over thousands of signals.
SKILL_ROWS = 40


def first_leak(signals: Iterable[Signal], targets: list[Target], enough: float = 1.0) -> Verdict | None:
    """The first signal that gives a target away, or that has `enough` skill."""
    for signal in signals:
        for target in targets:
            if not is_related(signal, target):
                continue
            verdict = judge(signal, target)
            if verdict.code or (verdict.skill >= enough and verdict.skill**2 * signal.filled.sum() >= SKILL_ROWS):
                return verdict
    return None


def is_related(signal: Signal, target: Target) -> bool:
    """A quick screen, on the test rows alone: training images may well sit in a folder for each class."""
    if len(signal.levels) < 2:
        return False
    filled = signal.filled & target.signal.filled & target.is_test
    if target.kind in ("text", "label-set") and (signal.canonical == target.signal.canonical)[filled].sum() >= 10:
        return True
    usual = signal.codes == signal.counts.argmax()
    cells = signal.bins(max(12, min(len(target.signal.levels), 100))) + 1
    numbers = signal.numbers if target.numbers is not None else None
    for rows in (filled, filled & ~usual):
        if rows.sum() < FEWEST_ROWS // 2:
            continue
        if agreement(cells[rows], target.coarse[rows] + 1) >= SCREEN_AGREEMENT:
            return True
        if numbers is not None and target.numbers is not None:
            mine, theirs = numbers[rows], target.numbers[rows]
            copies = target.kind == "number" and np.mean(mine == theirs) >= 0.04
            if copies or abs(correlation(mine, theirs)) >= SCREEN_CORRELATION:
                return True
    return False
