"""The target in part of an id, or in runs of adjacent rows.

The adversary finds trends and cycles in ids and order, but not under a time split, where rows are rightly in order.
"""

import numpy as np

from .combinations import MOST_TARGETS
from .facts import Fact, fact
from .pieces import hidden_in
from .report import Report
from .screening import first_leak
from .signals import Array, Signal
from .skill import FEWEST_ROWS, correlation
from .task_rows import Rows, TaskRows

# Ids and positions carry no honest information, so this much skill from one is a leak.
ENOUGH = 0.45
# A column this orderly shows that the file follows a time or an entity, whose neighbours honestly resemble each other.
PLAINLY_ORDERED = 0.9
MOST_ROWS = 6_000


def probe(task: TaskRows, report: Report) -> None:
    tested, ids = task.tested, task.tested.ids
    orders: list[tuple[str, Fact, Array]] = [
        ("target-in-order", fact("row-order", file="test.csv"), np.arange(len(tested)))
    ]
    if claim := hidden_in_ids(task):
        report.reject("target-in-id", claim)
    else:
        keys = ids.numbers if ids.numbers is not None else ids.text
        orders.append(("target-in-id", fact("id-order", of=ids.origin), np.argsort(keys, kind="stable")))
    if len(task.submission) and (task.submission[:, 0] != "").all():
        places = task.submission[:, 0].astype(int)
        orders.append(("target-in-order", fact("row-order", file="sample_submission.csv"), np.argsort(places)))
    for at, (code, within, order) in enumerate(orders):
        if code != "target-in-id" and any(np.array_equal(order, other) for _, _, other in orders[:at]):
            continue
        # Runs of adjacent rows from all over the file, since a sorted file may start with one class.
        kept = order[np.arange(len(order)) // 200 % (1 + len(order) // MOST_ROWS) == 0]
        check_order(report, code, within, tested.take(kept))


def hidden_in_ids(task: TaskRows) -> Fact | None:
    rows = task.small
    # Under a time or group split, ids honestly follow the key, and so a little of the target.
    enough = ENOUGH if task.plan["splitKind"] not in ("time", "group") and rows.ids.numbers is None else 1.0
    verdict = first_leak([rows.ids], rows.targets[:MOST_TARGETS]) if rows.ids.numbers is None else None
    return verdict.claim if verdict else hidden_in(rows.ids, rows.targets, max(enough, 0.8))


def check_order(report: Report, code: str, within: Fact, rows: Rows) -> None:
    for target in rows.targets[:MOST_TARGETS]:
        skill = orderliness(target.signal, target.kind == "number")
        if skill < ENOUGH or skill**2 * len(rows) < 30:
            continue
        visible = [s for column, s in rows.columns.items() if column not in report.withheld]
        leads = [orderliness(s, s.numbers is not None) for s in [*rows.keys, *visible[:200]]]
        is_declared = any(score >= PLAINLY_ORDERED for score in leads[: len(rows.keys)])
        if not is_declared and max(leads, default=0.0) < max(PLAINLY_ORDERED, skill):
            pattern = fact("adjacent-rows")
            report.reject(code, fact("in-order", order=within, pattern=pattern, target=target.origin, skill=skill))
        return


def orderliness(signal: Signal, is_number: bool) -> float:
    """How well each row predicts the next, from 0 to 1."""
    if len(signal.codes) < FEWEST_ROWS or len(signal.levels) < 2:
        return 0.0
    if is_number:
        return max(0.0, correlation(signal.ranks[1:], signal.ranks[:-1]))
    shares = np.bincount(signal.codes + 1) / len(signal.codes)
    # Some changes are forced even in a sorted file: one for each class after the first.
    changes = (signal.codes[1:] != signal.codes[:-1]).sum() - min(len(signal.levels) - 1, len(signal.codes) // 4)
    room = len(signal.codes) * (1 - shares @ shares) - min(len(signal.levels) - 1, len(signal.codes) // 4)
    return float(1 - changes / room) if room >= 12 else 0.0
