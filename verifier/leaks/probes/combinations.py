"""The search that the probes for several columns share: find a set, name it, and look again."""

from collections.abc import Callable
from dataclasses import dataclass

from .facts import Fact
from .report import Report

MOST_SEARCHES = 24
# With many targets, the costlier probes look at only the first few.
MOST_TARGETS = 12


@dataclass(frozen=True)
class Rule:
    columns: list[str]
    claim: Fact


def name_all(search: Callable[[set[str]], Rule | None], report: Report) -> None:
    """Leaves out each member of a rule in turn, since another column may stand in for it, and so for no bystander."""
    waiting: list[set[str]] = [set(report.withheld)]
    for _ in range(MOST_SEARCHES):
        if not waiting:
            return
        left_out = waiting.pop(0)
        rule = search(left_out)
        if rule is None:
            continue
        if fresh := [name for name in rule.columns if name not in report.withheld]:
            report.withhold("target-from-columns", rule.claim, fresh)
        further = [left_out | set(rule.columns), *(left_out | {name} for name in rule.columns[:3])]
        waiting += [names for names in further if names not in waiting]
