"""Answers in the sample submission: all of them, some, or a noisy version."""

from collections.abc import Iterable

import numpy as np

from .facts import fact
from .judge import judge
from .report import Report
from .signals import Array, Signal, joint_codes
from .skill import correlation
from .task_rows import Target, TaskRows

# A sample should know nothing, so any relation this many standard errors from chance is a leak.
STANDARD_ERRORS = 4.5


def probe(task: TaskRows, report: Report) -> None:
    if not len(task.submission):
        return
    names = task.plan["sampleColumns"]
    signals = [
        Signal.of_text(fact("sample-column", column=name), task.submission[:, 2 + at], [""])
        for at, name in enumerate(names)
    ]
    for target in task.tested.targets:
        own = [signal for signal, name in zip(signals, names, strict=True) if name == target.signal.name]
        for signal in own or [likeliest(signals, names), *signals[:3]]:
            if len(signal.levels) < 2:
                continue
            verdict = judge(signal, target)
            if verdict.code:
                return report.reject("target-in-sample", verdict.claim)
            errors = relation(signal, target)
            if errors >= STANDARD_ERRORS and not is_baseline(signal, task.tested.columns.values()):
                claim = fact("agrees-with-answers", signal=signal.origin, standardErrors=errors)
                return report.reject("target-in-sample", claim)


def is_baseline(signal: Signal, columns: Iterable[Signal]) -> bool:
    """A sample that is a line or a lookup on one public column tells nothing that the column does not."""
    for column in columns:
        both_numeric = signal.numbers is not None and column.numbers is not None
        if both_numeric and abs(correlation(signal.ranks, column.ranks)) >= 0.999 and column.filled.all():
            return True
        levels = len(set(column.codes))
        if levels <= len(column.codes) / 10 and joint_codes([column.codes, signal.codes]).max() < levels:
            return True
    return False


def likeliest(signals: list[Signal], names: list[str]) -> Signal:
    """From one column of probabilities for each class."""
    chances = [np.zeros(len(s.codes)) if s.numbers is None else np.nan_to_num(s.numbers) for s in signals]
    return Signal.of_text(fact("sample-likeliest-class"), np.array(names, dtype=object)[np.argmax(chances, axis=0)])


def relation(signal: Signal, target: Target) -> float:
    """The evidence in matching cells or in rank correlation, as a number of standard errors."""
    mine, theirs = signal.canonical, target.signal.canonical
    errors = surprise(mine, theirs)
    if signal.numbers is not None and target.numbers is not None:
        rank = correlation(signal.ranks, target.signal.ranks)
        # With a rare class and a rarely changed sample, one lucky row would make a large correlation.
        rare = min(len(mine) - s.counts.max() for s in (signal, target.signal))
        errors = max(errors, abs(rank) * np.sqrt(len(mine)) if rare >= 20 else 0)
    return float(errors)


def surprise(mine: Array, theirs: Array) -> float:
    """A likelihood-ratio test of the matches on the rows that differ from the sample's usual value."""
    values, counts = np.unique(mine, return_counts=True)
    unusual = mine != values[counts.argmax()]
    shares = dict(zip(*np.unique(theirs, return_counts=True), strict=True))
    chance = float(np.mean([shares.get(cell, 0) for cell in mine[unusual]] or [0])) / len(theirs)
    seen = float((mine == theirs)[unusual].sum() / max(1, unusual.sum()))
    if seen <= chance:
        return 0.0
    rest = (1 - seen) * np.log((1 - seen) / (1 - chance)) if seen < 1 else 0
    return float(np.sqrt(2 * unusual.sum() * (seen * np.log(seen / chance) + rest)))
