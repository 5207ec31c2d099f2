"""One column that copies or determines the target, or that the target determines."""

import numpy as np

from .judge import DETERMINES_NUMBER, Verdict, judge, r_squared
from .others import Others
from .report import Report, listed, share_of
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
from .study import Study, Target
from .suspects import is_related

# A column is a function of the target if the target gives this much of it, with classes weighed equally and not.
FUNCTION_OF_CLASS = (0.92, 0.7)
# Higher for a number, because an honest measure that is cut into two halves agrees with it on 93% of rows.
FUNCTION_OF_NUMBER = (0.95, 0.9)
# Once a task leaks, columns this close to the answer are named too: a goal margin, beside the score that it comes from.
ACCOMPLICE_SKILL = 0.93
# A column with this much skill, and this many times that of the next, is put before the reviewer.
STRONG_SKILL = 0.75
DOMINANT_SKILL, DOMINANT_RATIO = 0.5, 1.7
# Columns times targets past which a column is judged only if a quick screen finds it related.
MOST_JUDGED = 200


def probe(study: Study, report: Report) -> None:
    rows = study.sample
    for number, target in enumerate(rows.targets):
        others, honest = Others(rows, target), {}
        for name, signal in rows.columns.items():
            if name in report.withheld or not is_worth_judging(study, signal, target):
                continue
            verdict = judge(signal, target, others.noise_test({name, *report.withheld}))
            if name in study.plan["keys"] and verdict.code == "target-determined" and study.plan["splitKind"] == "time":
                # A steady trend is the worth gate's concern, and the time cannot be withheld.
                verdict = Verdict(verdict.skill, verdict.sentence)
            elif not verdict.code and name not in study.plan["keys"]:
                verdict = function_of_target(signal, target) or verdict
            if verdict.code:
                report.withhold(verdict.code, verdict.sentence, [name])
            else:
                honest[name] = verdict
        for name, verdict in honest.items():
            if report.withheld and verdict.skill >= ACCOMPLICE_SKILL and verdict.sure_skill >= ACCOMPLICE_SKILL - 0.04:
                report.withhold("target-determined", verdict.sentence, [name])
        describe(target, {n: v for n, v in honest.items() if n not in report.withheld}, report, number)


def is_worth_judging(study: Study, signal: Signal, target: Target) -> bool:
    if len(study.plan["features"]) * len(study.sample.targets) <= MOST_JUDGED:
        return True
    return is_related(signal, target) or agreement(target.coarse + 1, signal.bins(10) + 1) > 0.03


def function_of_target(signal: Signal, target: Target) -> Verdict | None:
    """An indicator of one class, a band of a number, or a hash: each is computed from the answer."""
    if curve := curve_of_target(signal, target):
        return curve
    if not 2 <= len(signal.levels) <= len(target.signal.levels) + 1:
        return None
    needed, plainly = FUNCTION_OF_NUMBER if target.kind == "number" else FUNCTION_OF_CLASS
    one_to_one = len(signal.levels) >= 0.97 * len(set(target.codes[signal.filled]))
    predictors: list[Predictor] = [class_lookup(target.codes, signal.codes, balanced=False)]
    if target.kind == "number" and target.numbers is not None:
        if not one_to_one and not is_banded(signal, target.numbers):
            return None
        predictors.append(nearest_value(target.numbers, signal.codes))
    filled = signal.filled & target.signal.filled
    for mask, noun in ((filled, "row"), (filled & target.is_test, "test row")):
        rows: Array = np.flatnonzero(mask)
        for predictor in predictors if len(rows) >= FEWEST_ROWS else []:
            predicted = cross_fit(predictor, rows)
            score = class_score(predicted, signal.codes[rows])
            skill = score.skill if mask is filled else score.sure_skill
            # Where few values of the target repeat, only a one-to-one code is told apart from a repeated entity.
            broad = score.rows >= 0.5 * len(rows) or one_to_one
            if skill >= needed and score.plain_skill >= plainly and broad:
                sentence = f"{signal.name} is computed from {target.name}, which gives it on "
                return Verdict(skill, sentence + share_of(score.accuracy, noun), "function-of-target")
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
    sentence = f"{signal.name} is computed from {target.name}, which gives it with {r_squared(score)}"
    return Verdict(score.skill, sentence, "function-of-target") if score.sure_skill >= DETERMINES_NUMBER else None


def is_banded(signal: Signal, values: Array) -> bool:
    """Whether the column changes seldom as the target rises. A subject's traits jump about, though they repeat."""
    codes = signal.codes[signal.filled][np.unique(values[signal.filled], return_index=True)[1]]
    return bool((codes[1:] != codes[:-1]).sum() <= 2 * len(signal.levels) + 0.1 * len(codes))


def describe(target: Target, verdicts: dict[str, Verdict], report: Report, number: int) -> None:
    ranked = sorted(verdicts.items(), key=lambda entry: -entry[1].skill)
    best, second = ([verdict.skill for _, verdict in ranked] + [0, 0])[:2]
    if number < 3:
        strongest = [f"`{name}` ({verdict.skill:.2f})" for name, verdict in ranked[:4] if verdict.skill >= 0.02]
        measure = "R²" if target.is_ordered else "share of a constant's errors avoided, classes weighed equally"
        report.evidence.append(
            f"The strongest single columns for {target.name}, by held-out skill ({measure}), are {listed(strongest)}."
            if strongest
            else f"No single column predicts {target.name} by a line or a lookup; texts and media were not modelled."
        )
    if best >= STRONG_SKILL or (best >= DOMINANT_SKILL and best >= DOMINANT_RATIO * second):
        name, verdict = ranked[0]
        message = f"{verdict.sentence}: a skill of {best:.2f}, where the next column has {max(second, 0):.2f}"
        report.warn("strong-column", message, f"Check that `{name}` is known at prediction time; if not, withhold it.")
