"""Exact copies of the target, on all of the rows or some. Equality is evidence where skill is not."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from .facts import Fact, fact
from .signals import Array, Signal
from .skill import FEWEST_ROWS, correlation
from .task_rows import Target

# Equal on this share of rows, beyond chance, a column is a copy whatever the other rows hold.
WHOLE_COPY = 0.97
# With the other rows unrelated to the target, smaller shares are enough. Numbers rarely coincide, but an honest first
# opinion often names the right class, and an honest measure of a scale, whose misses are near, the right step.
PARTIAL_NUMBER = 0.04
PARTIAL_CLASS = 0.85
PARTIAL_FLAG_OR_STEP = 0.93
# An opinion is about as good in both files. One that is right on the test rows alone was made from their answers.
PARTIAL_IN_TEST_ALONE = 0.25
# Now and then a writer names the topic. A piece of a text is a stamp only where it is the label on this share of rows.
PARTIAL_PIECE = 0.04
# Where the other rows follow the target too, as a list price follows a sale price, it takes this share.
PARTIAL_NUMBER_AMONG_CLOSE = 0.6
# Exact hits must outnumber those at any other single distance this many times, or the column is merely close.
SPIKE = 5
# A rescaled or slightly noisy copy: this share of rows lies within this many interquartile ranges of one line.
NEAR_LINE = ((0.85, 0.07), (0.25, 0.002))
# Any flag is spelled like these, so sharing them with the target means little.
FLAG_WORDS = {"0", "1", "2", "-1", "true", "false", "yes", "no", "y", "n", "t", "f"}


def copied(
    signal: Signal, target: Target, rows: Array, among: Fact, is_noise: Callable[[Array, Array], bool]
) -> Fact | None:
    if len(rows) < FEWEST_ROWS // 2:
        return None
    if target.kind == "number":
        return copied_numbers(signal, target, rows, among)
    if len(signal.levels) > 2 * len(target.signal.levels) and signal.counts.max() < 3 and target.kind != "text":
        return None
    mine, theirs = signal.canonical[rows], target.signal.canonical[rows]
    equal = mine == theirs
    if equal.sum() < FEWEST_ROWS // 2:
        return None
    chance, beyond, doubt = matches(mine, theirs)
    if (equal.mean() - chance) * np.sqrt(len(rows)) < 4.5 * np.sqrt(max(chance, 1 / len(rows)) * (1 - chance)):
        return None
    claim = fact("equals", signal=signal.origin, target=target.origin, share=equal.mean(), among=among)
    if beyond >= WHOLE_COPY:
        return claim
    if target.kind == "text":
        return claim if beyond >= PARTIAL_NUMBER and rest_is_unrelated_text(mine[~equal], theirs[~equal]) else None
    if signal.origin["kind"] == "piece" and equal.mean() < PARTIAL_PIECE:
        return None
    vocabulary = set(theirs)
    foreign = np.array([cell not in vocabulary for cell in mine])
    # A cause and a count may be 0 on the same rows, so the copy must also hold beyond its commonest value.
    rarer = equal[~foreign & (mine != Counter(mine[equal]).most_common(1)[0][0])]
    if foreign.any() and equal[~foreign].mean() >= WHOLE_COPY and rarer.sum() > 5 and rarer.mean() >= PARTIAL_CLASS:
        return fact("rest-is-foreign", claim=claim, target=target.origin)
    needed, rest = PARTIAL_CLASS, "rest-is-noise"
    if vocabulary <= FLAG_WORDS or is_measure(signal, target, rows[~equal]):
        needed = PARTIAL_FLAG_OR_STEP
    elif target.is_test[rows].all() and is_chance_in_training(signal, target):
        needed, rest = PARTIAL_IN_TEST_ALONE, "chance-in-training"
    if beyond - doubt < needed or not is_noise(rows, equal.astype(float)):
        return None
    return fact(rest, claim=fact("against-chance", claim=claim, chance=chance))


def matches(mine: Array, theirs: Array) -> tuple[float, float, float]:
    """The share of cells that are equal by chance, the share of the rest that are equal, and two standard errors."""
    share = float((mine == theirs).mean())
    chance = float(np.mean([(mine == np.roll(theirs, shift)).mean() for shift in (1, 2, 3, 5)]))
    room = 1 - chance or 1
    return chance, (share - chance) / room, 2 * (share * (1 - share) / len(mine)) ** 0.5 / room


def is_chance_in_training(signal: Signal, target: Target) -> bool:
    rows = signal.filled & target.signal.filled & ~target.is_test
    if rows.sum() < FEWEST_ROWS:
        return False
    _, beyond, doubt = matches(signal.canonical[rows], target.signal.canonical[rows])
    return beyond + doubt < PARTIAL_IN_TEST_ALONE / 2


def is_measure(signal: Signal, target: Target, missed: Array) -> bool:
    """An honest measure that misses still tracks the target. Among a few steps, noise that misses runs against it."""
    if signal.numbers is None or target.numbers is None:
        return False
    tracking = correlation(signal.numbers[missed], target.numbers[missed])
    return len(target.signal.levels) < 4 or tracking > max(0.05, min(0.3, 2 / np.sqrt(max(len(missed), 1))) - 0.05)


def rest_is_unrelated_text(mine: Array, theirs: Array) -> bool:
    """A text to correct or to quote from often equals its answer, but then resembles it on the other rows too."""

    def overlap(first: Array, second: Array) -> float:
        pairs = zip(first[:300], second[:300], strict=True)
        return float(np.mean([len(trigrams(a) & trigrams(b)) / len(trigrams(b)) for a, b in pairs]))

    return overlap(mine, theirs) < overlap(np.roll(mine, 1), theirs) + 0.15


def trigrams(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(max(1, len(text) - 2))}


def copied_numbers(signal: Signal, target: Target, rows: Array, among: Fact) -> Fact | None:
    if signal.numbers is None or target.numbers is None:
        return None
    rows = rows[~np.isnan(signal.numbers[rows] + target.numbers[rows])]
    everywhere = np.abs(signal.numbers[rows] - target.numbers[rows]) <= 1e-6 * np.abs(target.numbers[rows])
    # Where the target is mostly one value, such as no rain, any related column shares that value.
    counts = target.signal.counts
    telling = counts[target.codes[rows]] < 0.1 * counts.sum()
    numbers, values, equal = signal.numbers[rows][telling], target.numbers[rows][telling], everywhere[telling]
    if len(values) < FEWEST_ROWS // 2:
        return None
    if equal.mean() >= PARTIAL_NUMBER and equal.sum() >= FEWEST_ROWS // 2 and len(set(values[equal])) >= 5:
        other = np.unique(np.round(numbers - values, 9)[~equal], return_counts=True)[1].max(initial=0)
        unrelated = correlation(numbers[~equal], values[~equal]) < 0.2 + 2 / np.sqrt(1 + (~equal).sum())
        if equal.sum() >= SPIKE * other and (unrelated or equal.mean() >= PARTIAL_NUMBER_AMONG_CLOSE):
            return fact("equals", signal=signal.origin, target=target.origin, share=everywhere.mean(), among=among)
    # In a panel, an entity's earlier labels lie near the line too. This is about the error that the bar allows.
    widest = 0.8 * np.sqrt(1 - target.bar.anywhere)
    if len(signal.levels) > FEWEST_ROWS and (share := share_near_line(numbers[:400], values[:400], widest)):
        return fact("rescaled", signal=signal.origin, target=target.origin, share=share, among=among)
    return None


def share_near_line(numbers: Array, values: Array, widest: float) -> float:
    """Tries the lines through pairs of rows, which rows of noise cannot pull aside as they would a fitted line."""
    tried = 40
    if len(values) < 3 * tried or abs(correlation(numbers, values)) < 0.02:
        return 0.0
    slopes = (values[:tried] - values[tried : 2 * tried]) / (numbers[:tried] - numbers[tried : 2 * tried])
    low, high = np.sort(values)[[len(values) // 4, 3 * len(values) // 4]]
    slopes[~np.isfinite(slopes) | (slopes == 0)] = np.nan
    distances = np.abs(values[:tried, None] + slopes[:, None] * (numbers - numbers[:tried, None]) - values)
    for needed, tolerance in NEAR_LINE:
        near = distances <= min(tolerance, widest) * (high - low)
        best = int(near.sum(axis=1).argmax())
        if near[best].mean() < needed or len(set(values[near[best]])) < FEWEST_ROWS:
            continue
        if needed > 0.5 or abs(correlation(numbers[~near[best]], values[~near[best]])) < 0.3:
            return float(near[best].mean())
    return 0.0
