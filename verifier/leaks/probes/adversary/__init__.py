"""The learned adversary. It has what an honest model has, and also what only the rest of the public files can give.

Each module proposes trials, and `trial.py` measures them. The columns of the best leak are then taken away and both
models are fitted again, until no leak is left, so that one pass also names the columns that could stand in.
"""

from itertools import chain

from ..facts import Fact, fact
from ..report import Report
from ..skill import FEWEST_ROWS
from ..task_rows import Target, TaskRows
from . import groups, neighbours, positions, recurrence, side_tables
from .honest import responses_of
from .table import Table
from .trial import Outcome, Study

MOST_TARGETS, MOST_ROUNDS = 6, 10
# A column that gains this much by itself is named at once. A lesser gain may be borrowed from the best leak.
BLATANT = 0.6


def probe(task: TaskRows, report: Report) -> None:
    is_test = task.rows.is_test
    if min(is_test.sum(), (~is_test).sum()) < FEWEST_ROWS:
        report.not_checked.append(fact("too-few-to-attack"))
        return
    if len(task.rows.targets) > MOST_TARGETS:
        report.not_checked.append(fact("some-targets-attacked", targets=MOST_TARGETS))
    for target in task.rows.targets[:MOST_TARGETS]:
        attack(task, target, report)


def attack(task: TaskRows, target: Target, report: Report) -> None:
    truth = responses_of(target) if len(target.signal.levels) > 1 else None
    if truth is None:
        report.not_checked.append(fact("not-attacked", target=target.origin))
        return
    for _ in range(MOST_ROUNDS):
        table = Table(task, report.withheld)
        joins = [join for join in side_tables.joins_of(table) if not report.has_rejected(join.file)]
        table.fields += [field for join in joins for field in join.fields]
        study = Study(table, target, truth)
        if study.is_solved:
            report.evidence.append(passed([], study))
            return
        proposed = [module.trials(study) for module in (neighbours, groups, recurrence, positions)]
        outcomes = [study.measure(trial) for trial in chain(*proposed, side_tables.trials(study, joins))]
        leaks = sorted((outcome for outcome in outcomes if outcome.is_leak), key=lambda outcome: -outcome.gain)
        if not leaks:
            report.evidence.append(passed(outcomes, study))
            return
        if not name_leaks(leaks, target, report):
            return


def passed(outcomes: list[Outcome], study: Study) -> Fact:
    best = max(outcomes, key=lambda outcome: outcome.gain * max(outcome.standard_errors, 0), default=None)
    gain, sureness = (best.gain, best.standard_errors) if best else (0, 0)
    return fact("adversary-passed", target=study.target.origin, gain=gain, standardErrors=sureness)


def name_leaks(leaks: list[Outcome], target: Target, report: Report) -> bool:
    """Whether something was taken away, so that another look may find more."""

    def claim(leak: Outcome) -> Fact:
        figures = {"gain": leak.gain, "standardErrors": leak.standard_errors}
        return fact("gains", means=leak.trial.means, target=target.origin, **figures)

    best = leaks[0]
    # A telling order makes innocent columns of the rows around look guilty, so it takes the blame first.
    for leak in leaks:
        if not leak.trial.is_removable and leak.gain >= best.gain / 2:
            if not any(defect["code"] == leak.trial.code for defect in report.defects):
                report.reject(leak.trial.code, claim(leak), leak.trial.columns)
            if best.gain < max(BLATANT, 1.5 * leak.gain) or not best.trial.is_removable:
                return False
            break
    for leak in [best, *(leak for leak in leaks if leak.gain >= BLATANT and leak.trial.is_direct)]:
        trial = leak.trial
        if trial.file and not report.has_rejected(trial.file):
            report.reject("target-in-file", claim(leak), file=trial.file)
        elif fresh := [name for name in trial.columns if name not in report.withheld]:
            report.withhold(trial.code, claim(leak), fresh)
    return True
