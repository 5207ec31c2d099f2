"""The learned adversary. It has what an honest model has, and also what only the rest of the public files can give.

Each module proposes trials, and `trial.py` measures them. The columns of the best leak are then taken away and both
models are fitted again, until no leak is left, so that one pass also names the columns that could stand in.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ..facts import Fact, fact, scope
from ..report import Report
from ..skill import FEWEST_ROWS, correlation
from ..task_rows import Target, TaskRows
from . import (
    equations,
    groups,
    joint_keys,
    links,
    neighbours,
    partners,
    pointers,
    positions,
    recurrence,
    relations,
    side_tables,
)
from .honest import responses_of
from .records import Join
from .table import Source, Table
from .trial import Outcome, Study, Trial

MOST_TARGETS, MOST_ROUNDS = 6, 10
# A column that gains this much by itself is named at once. A lesser gain may be borrowed from the best leak.
BLATANT = 0.6
SOLVING = 0.98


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
        joins = side_tables.joins_of(table, truth, report.has_rejected)
        table.fields += [field for join in joins for field in join.fields]
        partners.add_undone(table)
        spaces = relations.spaces_of(table)
        joint_keys.add_clumps(table, spaces)
        joint_keys.add_starts(table)
        study = Study(table, target, truth)
        if study.is_solved:
            if name_solving_table(study, report):
                continue
            report.evidence.append(passed([], study))
            return
        outcomes = [study.measure(blamed(trial, table)) for trial in trials_of(study, joins, spaces)]
        leaks = sorted((outcome for outcome in outcomes if outcome.is_leak), key=lambda outcome: -outcome.gain)
        if not leaks:
            report.evidence.append(passed(outcomes, study))
            return
        if not name_leaks(leaks, target, report):
            return


def name_solving_table(study: Study, report: Report) -> bool:
    """Whether the honest model owes its answers to one figure that it took from a side table."""
    table, tested = study.table, study.table.is_test
    for field in table.fields:
        file = field.file or next((table.hidden[name].file for name in field.columns if name in table.hidden), None)
        if file and (r2 := correlation(field.matrix[tested, 0], study.labels[tested, 0]) ** 2) >= SOLVING:
            claim = fact("follows", signal=field.origin, target=study.target.origin, r2=r2, among=scope("test"))
            report.reject("target-in-file", claim, file=file)
            return True
    return False


def trials_of(study: Study, joins: list[Join], spaces: list[relations.Space]) -> Iterator[Trial]:
    table = study.table
    walks, leads = neighbours.leads_of(study)
    linked = pointers.links_of(table)
    windows = relations.by_walks(table, walks, [lead.walk for lead in leads])
    related = chain(relations.by_keys(table), relations.by_links(linked), relations.by_distance(spaces), windows)
    yield from equations.trials(study, related, walks, leads)
    yield from neighbours.trials(study, walks, leads)
    yield from groups.trials(study)
    yield from links.trials(study, linked)
    yield from recurrence.trials(study)
    yield from positions.trials(study)
    yield from side_tables.trials(study, joins)


def blamed(trial: Trial, table: Table) -> Trial:
    """Moves the blame from hidden columns to where they were found."""
    sources = [table.hidden.get(name, Source([name])) for name in trial.columns]
    columns = list(dict.fromkeys(name for source in sources for name in source.columns))
    file = trial.file or next((source.file for source in sources if source.file), None)
    code = trial.code
    if sources and not columns and not file:
        code = "target-in-id"
    elif code == "target-in-other-row" and trial.means["kind"] == "recurs" and set(columns) & set(table.content):
        # A text or a picture is the task itself, so it cannot be withheld as a key can.
        code = "target-in-recurrence"
    return replace(trial, code=code, columns=columns, file=file)


def passed(outcomes: list[Outcome], study: Study) -> Fact:
    best = max(outcomes, key=lambda outcome: outcome.gain * max(outcome.standard_errors, 0), default=None)
    gain, sureness = (best.gain, best.standard_errors) if best else (0, 0)
    figures = {"gain": gain, "standardErrors": sureness, "most": study.least_gain}
    return fact("adversary-passed", target=study.target.origin, **figures)


def name_leaks(leaks: list[Outcome], target: Target, report: Report) -> bool:
    """Whether something was taken away, so that another look may find more."""

    def claim(leak: Outcome) -> Fact:
        figures = {"gain": leak.gain, "standardErrors": leak.standard_errors}
        return fact("gains", means=leak.trial.means, target=target.origin, **figures)

    # A column that gains as much by itself takes the blame from several that gain together.
    best = next((leak for leak in leaks if leak.trial.is_direct and leak.gain >= leaks[0].gain - 0.02), leaks[0])
    # A telling order makes innocent columns of the rows around look guilty, so it takes the blame first.
    for leak in sorted(leaks, key=lambda leak: not leak.trial.columns):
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
