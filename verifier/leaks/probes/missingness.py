"""A column that is filled, blank or set only for one class, or only beyond some value of the target."""

import numpy as np

from .facts import Fact, fact, scope, secret
from .others import OtherColumns, explained_share
from .report import Report
from .signals import Array, Signal
from .task_rows import FEW_VALUES, Target, TaskRows

# Chance must put this many of the marked rows outside the class, and at most this share of that may be there.
EXPECTED_OUTSIDE, EXCEPTIONS = 18, 0.04
# The marked rows must cover this share of the class. A flag needs more than a blank: an island may have one species.
BLANK_COVERAGE, FLAG_COVERAGE = 0.05, 0.45
# For a number, the marked rows cover this share of the rows beyond a cut that shuts out this share of all rows.
RANGE_COVERAGE, RANGE_EXCLUDED = 0.25, 0.4
# One class may honestly be alone in having reason to fill a field. So the mark must remove this share of the error
# that the other columns leave, in a column that the author does not vouch for, or else determine its class.
LEAST_GAIN, DETERMINES = 0.1, 0.9


def probe(task: TaskRows, report: Report) -> None:
    rows = task.sample
    others = [OtherColumns(rows, target) for target in rows.targets]
    for name, signal in rows.columns.items():
        for target, rest in zip(rows.targets, others, strict=True):
            if name in report.withheld or name in task.plan["keys"] or not (found := marking(signal, target)):
                continue
            claim, marked, scope_rows = found
            gain = gain_of(marked[scope_rows], target, scope_rows, rest.without({name, *report.withheld}, scope_rows))
            if claim["share"] >= DETERMINES or (gain >= LEAST_GAIN and name not in task.plan["known"]):
                report.withhold(
                    "target-in-missingness", fact("removes", claim=claim, gain=gain) if gain >= 0.01 else claim, [name]
                )
            elif gain < LEAST_GAIN:
                report.evidence.append(fact("gains-little", claim=claim))


def gain_of(marked: Array, target: Target, rows: Array, matrix: Array) -> float:
    """The share of a linear model's squared error that knowing the marked rows removes."""
    if target.is_ordered and target.numbers is not None:
        responses = [target.numbers[rows]]
    else:
        responses = [(target.codes[rows] == code) * 1.0 for code in np.argsort(-target.signal.counts)[:FEW_VALUES]]

    def error(values: Array, kept: Array) -> float:
        explained = explained_share(matrix[kept], values[kept]) if kept.sum() > 2 * matrix.shape[1] else 0
        return float(values[kept].var() * kept.sum() * (1 - max(explained, 0))) if kept.any() else 0.0

    before = sum(error(values, np.ones_like(marked)) for values in responses)
    return 1 - sum(error(values, marked) + error(values, ~marked) for values in responses) / before if before else 0.0


def marking(signal: Signal, target: Target) -> tuple[Fact, Array, Array] | None:
    """The claim, the marked rows, and the rows among which it holds."""
    marks = [(fact("filled"), signal.filled, BLANK_COVERAGE), (fact("blank"), ~signal.filled, BLANK_COVERAGE)]
    if len(signal.levels) >= 2 and signal.counts.max() >= 0.3 * len(signal.codes):
        usual = signal.counts.argmax()
        other = fact("other-than", value=secret(signal.words[usual]))
        marks.append((other, signal.filled & (signal.codes != usual), FLAG_COVERAGE))
    known = target.signal.filled
    for state, marked, coverage in marks:
        if not marked.any() or marked.all():
            continue
        for rows, among in ((known, scope()), (known & target.is_test, scope("test"))):
            where = one_class(marked[rows], target, rows, coverage) if target.kind != "number" else None
            if where is None and target.is_ordered and coverage == BLANK_COVERAGE and target.numbers is not None:
                where = one_end(marked[rows], target.numbers[rows])
            if where:
                answer, share = where
                claim = fact(
                    "only-where",
                    signal=signal.origin,
                    state=state,
                    target=target.origin,
                    answer=answer,
                    share=share,
                    among=among,
                )
                return claim, marked, np.flatnonzero(rows)
    return None


def one_class(marked: Array, target: Target, rows: Array, coverage: float) -> tuple[Fact, float] | None:
    classes = target.codes[rows]
    if not marked.any():
        return None
    label = int(np.bincount(classes[marked]).argmax())
    inside = classes == label
    expected, covered = marked.sum() * (1 - inside.mean()), marked[inside].mean()
    rare = inside.mean() ** marked.sum() < 1e-9
    if (expected >= EXPECTED_OUTSIDE or rare) and (marked & ~inside).sum() <= EXCEPTIONS * expected:
        return (fact("class", value=secret(target.signal.words[label])), covered) if covered >= coverage else None
    return None


def one_end(marked: Array, values: Array) -> tuple[Fact, float] | None:
    if marked.sum() < 25:
        return None
    for sign, side in ((1, "or-more"), (-1, "or-less")):
        cut = np.sort(sign * values[marked])[int(0.01 * marked.sum())]
        beyond = sign * values >= cut
        # A rule starts at its cut at full rate. A mere tendency thins out towards it.
        edge = np.flatnonzero(beyond)[np.argsort(sign * values[beyond], kind="stable")][: max(20, beyond.sum() // 8)]
        covered = marked[beyond].mean()
        if 1 - beyond.mean() >= RANGE_EXCLUDED and covered >= RANGE_COVERAGE and marked[edge].mean() >= 0.6 * covered:
            return fact(side, value=secret(f"{sign * cut:.6g}")), covered
    return None
