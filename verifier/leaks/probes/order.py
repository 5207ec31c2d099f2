"""The target in ids, or in the order of the rows: sorted, in blocks or in cycles.

The adversary finds what order gains over a model. Runs among the test rows alone need no model, only a few probes of
the score, so they are found here by rule.
"""

from collections.abc import Iterator

import numpy as np

from .combinations import MOST_TARGETS
from .facts import Fact, fact
from .pieces import hidden_in
from .report import Report
from .screening import first_leak
from .signals import Array, Signal
from .skill import FEWEST_ROWS, agreement, correlation
from .task_rows import Rows, Target, TaskRows

# Ids and positions carry no honest information, so this much skill from one is a leak.
ENOUGH = 0.45
# A column this orderly shows that the file follows a time or an entity, whose neighbours honestly resemble each other.
PLAINLY_ORDERED = 0.9
LONGEST_CYCLE = 12
MOST_ROWS = 6_000


def probe(task: TaskRows, report: Report) -> None:
    tested, found = task.tested, len(report.defects)
    ids = tested.ids
    if claim := hidden_in_ids(task):
        report.reject("target-in-id", claim)
    orders: list[tuple[str, Fact, Array, Array | None]] = [
        ("target-in-order", fact("row-order", file="test.csv"), np.arange(len(tested)), tested.positions)
    ]
    if len(report.defects) == found:
        keys = ids.numbers if ids.numbers is not None else ids.text
        orders.append(("target-in-id", fact("id-order", of=ids.origin), np.argsort(keys, kind="stable"), ids.numbers))
    if len(task.submission) and (task.submission[:, 0] != "").all():
        places = task.submission[:, 0].astype(int)
        orders.append(("target-in-order", fact("row-order", file="sample_submission.csv"), np.argsort(places), places))
    seen: list[Array] = []
    for code, within, order, counter in orders:
        if any(np.array_equal(order, other) for other in seen) and code != "target-in-id":
            continue
        seen.append(order)
        # Runs of adjacent rows from all over the file, since a sorted file may start with one class.
        kept = order[np.arange(len(order)) // 200 % (1 + len(order) // MOST_ROWS) == 0]
        check_order(report, code, within, tested.take(kept), None if counter is None else counter[kept])


def hidden_in_ids(task: TaskRows) -> Fact | None:
    rows = task.small
    # Under a time or group split, ids honestly follow the key, and so a little of the target.
    enough = ENOUGH if task.plan["splitKind"] not in ("time", "group") and rows.ids.numbers is None else 1.0
    verdict = first_leak([rows.ids], rows.targets[:MOST_TARGETS]) if rows.ids.numbers is None else None
    return verdict.claim if verdict else hidden_in(rows.ids, rows.targets, max(enough, 0.8))


def check_order(report: Report, code: str, within: Fact, rows: Rows, counter: Array | None) -> None:
    for target in rows.targets[:MOST_TARGETS]:
        runs = orderliness(target.signal, target.kind == "number")
        patterns = [(runs, fact("adjacent-rows")), *cycles(target, counter)]
        skill, pattern = max(patterns, key=lambda found: (found[0], str(found[1])))
        if skill < ENOUGH or skill**2 * len(rows) < 30:
            continue
        visible = [s for column, s in rows.columns.items() if column not in report.withheld]
        leads = [orderliness(s, s.numbers is not None) for s in [*rows.keys, *visible[:200]]]
        led = max(leads, default=0.0)
        claim = fact("in-order", order=within, pattern=pattern, target=target.origin, skill=skill)
        declared = any(score >= PLAINLY_ORDERED for score in leads[: len(rows.keys)])
        honest = declared or (led >= PLAINLY_ORDERED and (led >= runs if skill == runs else skill < 0.95))
        if not honest or (skill != runs and skill >= 0.95 and not declared):
            report.reject(code, claim)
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


def cycles(target: Target, counter: Array | None) -> Iterator[tuple[float, Fact]]:
    if target.kind != "number" and len(target.codes) > 2 * FEWEST_ROWS:
        # Classes dealt out in turn repeat at a fixed distance, even where the cycle breaks as a class runs out.
        chance = float((np.bincount(target.codes + 1) ** 2).sum()) / len(target.codes) ** 2
        for gap in range(2, LONGEST_CYCLE + 1) if (1 - chance) * len(target.codes) >= 30 else ():
            same = float((target.codes[gap:] == target.codes[:-gap]).mean())
            yield (same - chance) / (1 - chance) - gap / 100, fact("rows-apart", gap=gap)
    if counter is None or not (np.abs(counter) < 2**53).all():
        return
    classes = len(target.signal.levels)
    periods = {*range(2, LONGEST_CYCLE + 1), 16, 100, *((classes, 2 * classes) if target.kind != "number" else ())}
    for period in sorted(periods):
        if 2 <= period <= len(counter) / 3:
            skill = agreement(counter.astype(np.int64) % period, target.coarse + 1)
            # A multiple of a period does as well as the period, so the shorter gets the tie.
            yield skill - min(period, LONGEST_CYCLE) / 400, fact("same-place-in-cycle", period=period)
