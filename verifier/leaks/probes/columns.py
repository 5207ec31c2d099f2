"""One column that copies or determines the target, or that the target determines."""

import numpy as np

from .facts import fact, scope
from .judge import DETERMINES_NUMBER, Verdict, judge
from .others import OtherColumns
from .report import Report
from .screening import is_related
from .signals import Array, Signal
from .skill import (
    FEWEST_ROWS,
    Predictor,
    agreement,
    class_lookup,
    class_score,
    cross_fit,
    mean_lookup,
    nearest_value,
    number_score,
)
from .task_rows import Target, TaskRows

# A column is a function of the target if the target gives this much of it, with classes weighed equally and not.
FUNCTION_OF_CLASS = (0.92, 0.7)
# Higher for a number, because an honest measure that is cut into two halves agrees with it on 93% of rows.
FUNCTION_OF_NUMBER = (0.95, 0.9)
# Once a task leaks, columns this close to the answer are named too: a goal margin, beside the score that it comes from.
NEAR_LEAK_SKILL = 0.93
# A column with this much skill, and this many times that of the next, is put before the reviewer.
STRONG_SKILL = 0.75
DOMINANT_SKILL, DOMINANT_RATIO = 0.5, 1.7
# From this skill a column may be a noisy record of the target. Below it, too many honest causes look like one.
RECORD_SKILL = 0.65
# Columns times targets past which a column is judged only if a quick screen finds it related.
MOST_JUDGED = 200


def probe(task: TaskRows, report: Report) -> None:
    rows = task.sample
    for number, target in enumerate(rows.targets):
        others, honest = OtherColumns(rows, target), {}
        for name, signal in rows.columns.items():
            if name in report.withheld or not is_worth_judging(task, signal, target):
                continue
            verdict = judge(signal, target, others.noise_test({name, *report.withheld}))
            if name in task.plan["keys"] and verdict.code == "target-determined" and task.plan["splitKind"] == "time":
                # A steady trend is the worth gate's concern, and the time cannot be withheld.
                verdict = Verdict(verdict.skill, verdict.claim)
            elif not verdict.code and name not in task.plan["keys"]:
                verdict = function_of_target(signal, target) or verdict
            if verdict.code:
                report.withhold(verdict.code, verdict.claim, [name])
            else:
                honest[name] = verdict
        near = max(NEAR_LEAK_SKILL, target.highest_bar)
        for name, verdict in honest.items():
            if report.withheld and verdict.skill >= near and verdict.sure_skill >= NEAR_LEAK_SKILL - 0.04:
                report.withhold("target-determined", verdict.claim, [name])
        report_strongest(task, others, {n: v for n, v in honest.items() if n not in report.withheld}, report, number)


def is_worth_judging(task: TaskRows, signal: Signal, target: Target) -> bool:
    if len(task.plan["features"]) * len(task.sample.targets) <= MOST_JUDGED:
        return True
    return is_related(signal, target) or agreement(target.coarse + 1, signal.bins(10) + 1) > 0.03


def function_of_target(signal: Signal, target: Target) -> Verdict | None:
    """An indicator of one class, a band of a number, or a hash: each is computed from the answer."""
    if curve := curve_of_target(signal, target):
        return curve
    if not 2 <= len(signal.levels) <= len(target.signal.levels) + 1:
        return None
    needed, plainly = FUNCTION_OF_NUMBER if target.kind == "number" else FUNCTION_OF_CLASS
    numbers = target.numbers if target.kind == "number" else None
    predictors: list[Predictor] = [class_lookup(target.codes, signal.codes, balanced=False)]
    if numbers is not None:
        predictors.append(nearest_value(numbers, signal.codes))
    filled = signal.filled & target.signal.filled
    for mask, among in ((filled, scope()), (filled & target.is_test, scope("test"))):
        rows: Array = np.flatnonzero(mask)
        one_to_one = len(set(signal.codes[rows])) >= 0.97 * len(set(target.codes[rows]))
        if len(rows) < FEWEST_ROWS or not (
            numbers is None or one_to_one or is_banded(signal.codes[rows], numbers[rows])
        ):
            continue
        for predictor in predictors:
            predicted = cross_fit(predictor, rows)
            score = class_score(predicted, signal.codes[rows])
            skill = score.skill if mask is filled else score.sure_skill
            # Where few values of the target repeat, only a one-to-one code is told apart from a repeated entity.
            broad = score.rows >= 0.5 * len(rows) or one_to_one
            if skill >= needed and score.plain_skill >= plainly and broad:
                claim = fact(
                    "computed-from", signal=signal.origin, target=target.origin, share=score.accuracy, among=among
                )
                return Verdict(skill, claim, "function-of-target")
    return None


def curve_of_target(signal: Signal, target: Target) -> Verdict | None:
    """A curve that turns, such as a squared distance from the target, cannot be read backwards by one rule."""
    if target.kind != "number" or signal.numbers is None or len(signal.levels) <= FEWEST_ROWS:
        return None
    rows = np.flatnonzero(~np.isnan(signal.numbers) & target.signal.filled)
    if len(rows) < 10 * FEWEST_ROWS:
        return None
    bands = target.signal.bins(min(200, len(rows) // 12))
    score = number_score(cross_fit(mean_lookup(bands, signal.numbers), rows), signal.numbers[rows])
    claim = fact("curve-of", signal=signal.origin, target=target.origin, r2=score.skill)
    needed = max(DETERMINES_NUMBER, target.highest_bar)
    return Verdict(score.skill, claim, "function-of-target") if score.sure_skill >= needed else None


def is_banded(codes: Array, values: Array) -> bool:
    """Whether the column changes seldom as the target rises. A subject's traits jump about, though they repeat."""
    rising = codes[np.unique(values, return_index=True)[1]]
    return bool((rising[1:] != rising[:-1]).sum() <= 2 * len(set(codes)) + 0.1 * len(rising))


def is_in_terms_of(signal: Signal, target: Target) -> bool:
    """Whether a column has one value for each class, or is a fair guess of a number as it stands."""
    if target.kind != "number":
        return len(signal.levels) <= len(target.signal.levels) + 1
    if signal.numbers is None or target.numbers is None:
        return False
    return number_score(signal.numbers, target.numbers).skill >= DOMINANT_SKILL


def report_strongest(
    task: TaskRows, others: OtherColumns, verdicts: dict[str, Verdict], report: Report, number: int
) -> None:
    target = others.target
    ranked = sorted(verdicts.items(), key=lambda entry: -entry[1].skill)
    best, second = ([verdict.skill for _, verdict in ranked] + [0, 0])[:2]
    if number < 3:
        strongest = [fact("skill-of", name=name, skill=v.skill) for name, v in ranked[:4] if v.skill >= 0.02]
        report.evidence.append(
            fact("strongest-columns", target=target.origin, ordered=target.is_ordered, columns=strongest)
        )
    if best < DOMINANT_SKILL or ranked[0][0] in task.plan["known"]:
        return
    name, verdict = ranked[0]
    claim = fact("stands-out", claim=verdict.claim, skill=best, nextSkill=max(second, 0))
    is_alike = best >= RECORD_SKILL and is_in_terms_of(task.sample.column(name), target)
    if is_alike and others.comes_from_target(name, report.withheld):
        report.warn("strong-column", fact("rest-is-noise", claim=claim), [name])
    elif best >= STRONG_SKILL or best >= DOMINANT_RATIO * second:
        report.warn("strong-column", claim, [name])
