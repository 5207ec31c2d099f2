"""A copy of the raw data has no ids, but a row's features find it there."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .signals import Array, Signal, find_rows, joint_codes

Pair = tuple[Signal, Signal]

# Two columns with fewer values than this agree by chance, so only their names can pair them.
FEW_VALUES = 12
# The share of a column's test values that a whole copy holds, and that a partial one must.
WHOLE, PARTIAL = 0.98, 0.05
# So few columns still find a row when one of the others was altered, or paired wrongly.
FINEST_COLUMNS = 3


def matches(features: list[Signal], side: list[Signal], is_test: Array) -> Iterator[Array]:
    """For each way to pair the columns, each row's place in the side table, or -1."""
    whole, partial = paired_columns(features, side, is_test)
    if len(whole) >= 2:
        yield places_by(whole)
    finest = sorted(partial, key=lambda pair: -len(pair[0].levels))
    for count in sorted({len(finest), min(len(finest), FINEST_COLUMNS)} - {0}, reverse=True):
        places = places_by(finest[:count])
        # A second copy of the training rows is no leak, though it finds the test rows that have a twin there.
        if not favours_training(places, is_test):
            yield np.where(is_test, places, -1)


def favours_training(places: Array, is_test: Array) -> bool:
    """Whether a join finds training rows more than twice as often as test rows."""
    found = places >= 0
    return bool(found[~is_test].mean() > 2 * found[is_test].mean())


def paired_columns(features: list[Signal], side: list[Signal], is_test: Array) -> tuple[list[Pair], list[Pair]]:
    """The side table's likeliest column for each feature, if it is a whole copy and if it is a partial one."""
    values = [set(signal.canonical) for signal in side]
    whole: list[Pair] = []
    partial: list[Pair] = []
    for mine in features:
        wanted, tested = set(mine.canonical), set(mine.canonical[is_test])
        for pairs, needed in ((whole, WHOLE), (partial, PARTIAL)):
            fits = [
                (theirs.name == mine.name, likeness(wanted, held), -at)
                for at, (theirs, held) in enumerate(zip(side, values, strict=True))
                if len(tested - held) <= (1 - needed) * len(wanted if pairs is whole else tested)
            ]
            if fits and (max(fits)[0] or len(wanted) > FEW_VALUES):
                pairs.append((mine, side[-max(fits)[2]]))
    return whole, partial


def likeness(first: set[str], second: set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared)


def places_by(pairs: list[Pair]) -> Array:
    joint = joint_codes(pd.factorize(np.concatenate([mine.canonical, theirs.canonical]))[0] for mine, theirs in pairs)
    rows = len(pairs[0][0].codes)
    return find_rows(joint[rows:], joint[:rows])
