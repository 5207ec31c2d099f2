"""Decides whether one signal gives a target away. Every probe that makes signals hands them to `judge`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from .copies import copied
from .facts import Fact, fact, scope, secret
from .signals import Array, Signal
from .skill import (
    FEWEST_ROWS,
    Predictor,
    Score,
    class_lookup,
    class_score,
    correlation,
    cross_fit,
    line,
    mean_lookup,
    nearest_centre,
    nearest_value,
    number_score,
)
from .task_rows import Target

# From here a signal determines the target. Honest columns reach an R² of 0.95, and avoid 90% of class errors.
DETERMINES_NUMBER = 0.985
DETERMINES_CLASS = 0.97
# A number looked up value by value also recognises repeat measurements of one subject, so it must be all but exact.
BY_HEART = 0.9995
# From here up, a signal is a copy if what separates it from the target is noise that no other column explains.
NOISY_NUMBER = 0.96
NOISY_CLASS = 0.93
# The same for a signal with one level for each class: between two classes, 7% of labels flipped.
FLIPPED_CLASS = 0.86
# A lookup that reaches fewer of the rows than this says more about repeated entities than about the column.
LOOKUP_COVERAGE = 0.3
# A value that fills this share of a column may stand for "missing", as -1, "unknown" and a 0 among measurements do.
PLACEHOLDER_SHARE = 0.15
PLACEHOLDER = re.compile(r"(-1|-?99+)(\.0*)?|un[a-z]+|not .*|missing|pending|other|tbd", re.IGNORECASE)

NoiseTest = Callable[[Array, Array], bool]
"""Given some rows and their errors, whether the errors are unrelated to every other column."""


@dataclass(frozen=True)
class Verdict:
    skill: float = 0.0
    claim: Fact = field(default_factory=dict)
    code: str | None = None
    """Set if the signal is a leak."""
    sure_skill: float = 0.0
    """For a lookup on classes: its skill on the rare ones too, less two standard errors."""


def never_noise(_rows: Array, _errors: Array) -> bool:
    return False


def judge(signal: Signal, target: Target, is_noise: NoiseTest = never_noise) -> Verdict:
    """The first rule that shows a leak, or else the one with the most skill."""
    if len(signal.levels) < 2:
        return Verdict()
    best = Verdict()
    for verdict in verdicts(signal, target, is_noise):
        if verdict.code:
            return verdict
        best = max(best, verdict, key=lambda found: found.skill)
    return best


def verdicts(signal: Signal, target: Target, is_noise: NoiseTest) -> Iterator[Verdict]:
    filled = signal.filled & target.signal.filled
    if filled.sum() < FEWEST_ROWS // 2:
        return
    for rows, among in scopes(signal, target, filled):
        if claim := copied(signal, target, rows, among, is_noise):
            yield Verdict(1, claim, "target-copied")
        if len(rows) >= FEWEST_ROWS:
            # Only a rule on all the rows speaks for the column; the others are there to catch leaks.
            whole = len(rows) == filled.sum()
            yield from (v for v in simple_rules(signal, target, rows, among, is_noise, whole) if v.code or whole)
    yield from flexible_rules(signal, target, filled)


def scopes(signal: Signal, target: Target, filled: Array) -> Iterator[tuple[Array, Fact]]:
    """A leak may be in one file alone, or only where the column is not blank or a placeholder."""
    where = None if signal.filled.all() else fact("filled")
    kept = [(filled, where)]
    if has_placeholder(signal):
        commonest = int(signal.counts.argmax())
        kept.append(
            (filled & (signal.codes != commonest), fact("without-placeholder", value=secret(signal.words[commonest])))
        )
    for mask, where in kept:
        test, train = mask & target.is_test, mask & ~target.is_test
        if test.any() and train.any():
            yield np.flatnonzero(mask), scope("all", where)
        for part, name in ((test, "test"), (train, "training")):
            if part.any() and (name == "test" or mask is filled):
                yield np.flatnonzero(part), scope(name, where)


def has_placeholder(signal: Signal) -> bool:
    """The middle step of a short scale is no placeholder: an honest scale is surest at its ends."""
    if len(signal.levels) <= 2 or signal.counts.max() < PLACEHOLDER_SHARE * signal.counts.sum():
        return False
    return len(signal.levels) > 20 or bool(PLACEHOLDER.fullmatch(signal.words[signal.counts.argmax()]))


def simple_rules(
    signal: Signal, target: Target, rows: Array, among: Fact, is_noise: NoiseTest, whole: bool
) -> Iterator[Verdict]:
    """Rules with too few parameters to learn a group or a period by heart, so they may be fitted on test rows."""

    def verdict(score: Score, claim: Fact, determines: float, noisy: float, errors: Callable[[], Array]) -> Verdict:
        skill = score.skill if whole else score.sure_skill
        if skill >= determines:
            return Verdict(score.skill, claim, "target-determined")
        if skill >= noisy and is_noise(rows, errors()):
            return Verdict(score.skill, fact("rest-is-noise", claim=claim), "target-copied")
        return Verdict(score.skill, claim)

    def of_classes(predictor: Predictor, noisy: float) -> Verdict:
        predicted = cross_fit(predictor, rows)
        score, wrong = class_score(predicted, target.codes[rows]), predicted != target.codes[rows]
        claim = fact("gives", signal=signal.origin, target=target.origin, share=score.accuracy, among=among)
        errors = signal.ranks[rows] if noisy == NOISY_CLASS else wrong.astype(float)
        return verdict(score, claim, DETERMINES_CLASS, noisy, lambda: errors)

    classes = len(target.signal.levels)
    if target.kind != "number" and len(signal.levels) <= min(2 * classes, classes + 10):
        # A rounded honest measure of an ordered target misses by one step, so there R² decides.
        flipped = FLIPPED_CLASS if len(signal.levels) <= classes + 1 and not target.is_ordered else 1
        yield of_classes(class_lookup(signal.codes, target.codes), flipped)
    if signal.numbers is None:
        return
    known = ~np.isnan(signal.numbers[rows])
    rows = rows[known]
    if len(rows) < FEWEST_ROWS:
        return
    if target.kind == "class" and len(signal.levels) > classes:
        yield of_classes(nearest_centre(signal.numbers, target.codes), NOISY_CLASS)
    if target.numbers is not None and (target.is_ordered or classes > 2):
        pairs = (
            (signal.numbers, target.numbers, "follows", target.bar),
            (signal.ranks, target.signal.ranks, "follows-in-rank", target.rank_bar),
        )
        for numbers, values, kind, bar in pairs:
            if abs(correlation(numbers[rows], values[rows])) < (0.05 if whole else 0.9):
                continue
            score = number_score(cross_fit(line(numbers, values), rows), values[rows])
            claim = fact(kind, signal=signal.origin, target=target.origin, r2=score.skill, among=among)
            least = bar.tested if target.is_test[rows].all() else bar.anywhere
            yield verdict(score, claim, max(DETERMINES_NUMBER, least), max(NOISY_NUMBER, least), numbers[rows].copy)


def flexible_rules(signal: Signal, target: Target, filled: Array) -> Iterator[Verdict]:
    """Lookups and curves. They are fitted on training rows and scored on test rows, as a contestant's would be."""
    fit, scored = np.flatnonzero(filled & ~target.is_test), np.flatnonzero(filled & target.is_test)
    if min(len(fit), len(scored)) < FEWEST_ROWS:
        return
    numbers = None if signal.numbers is None else np.nan_to_num(signal.numbers)
    most = max(8, min(len(fit) // 12, 100))
    is_fine = numbers is not None and len(signal.levels) > most
    coarse = np.maximum(signal.bins(most), 0) if is_fine else signal.codes

    if target.is_ordered and (values := target.numbers) is not None:
        curves = [(mean_lookup(coarse, values), max(DETERMINES_NUMBER, target.bar.tested))]
        if is_fine and numbers is not None:
            curves += [(mean_lookup(signal.codes, values), BY_HEART), (nearest_value(numbers, values), BY_HEART)]
        for predictor, needed in curves:
            score = number_score(predictor(fit, scored), values[scored])
            leak = score.sure_skill >= needed
            if score.rows >= LOOKUP_COVERAGE * len(scored) and (leak or needed != BY_HEART):
                claim = fact("alone-predicts", signal=signal.origin, target=target.origin, r2=score.skill)
                yield Verdict(score.skill, claim, "target-determined" if leak else None)
        if is_fine:
            return
    lookups = [class_lookup(coarse, target.codes), class_lookup(coarse, target.codes, balanced=False)]
    if is_fine and numbers is not None:
        lookups += [class_lookup(signal.codes, target.codes), nearest_value(numbers, target.codes)]
    for predictor in lookups:
        score = class_score(predictor(fit, scored), target.codes[scored])
        if score.rows >= LOOKUP_COVERAGE * len(scored):
            among = scope("test", None if score.rows >= 0.99 * target.is_test.sum() else fact("matched"))
            claim = fact("alone-gives", signal=signal.origin, target=target.origin, share=score.accuracy, among=among)
            skill = max(score.skill, score.plain_skill)
            leak = skill >= DETERMINES_CLASS and max(score.sure_skill, score.plain_skill - 0.05) >= NOISY_CLASS
            if leak or not target.is_ordered:
                yield Verdict(skill, claim, "target-determined" if leak else None, score.sure_skill)
