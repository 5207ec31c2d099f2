"""Stands in for the one function of this package that graders use."""

from collections.abc import Hashable, Sequence


def distance(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    """Myers' algorithm: a column of the table of distances is two integers, whose bits say where it rises and falls."""
    places: dict[Hashable, int] = {}
    for place, item in enumerate(first):
        places[item] = places.get(item, 0) | 1 << place
    everywhere = (1 << len(first)) - 1
    rises, falls = everywhere, 0
    for item in second:
        matches = places.get(item, 0) | falls
        level = (((matches & rises) + rises) ^ rises) | matches
        grown = (falls | ~(level | rises)) << 1 | 1
        shrunk = (level & rises) << 1
        rises, falls = (shrunk | ~(level | grown)) & everywhere, level & grown & everywhere
    return len(second) + rises.bit_count() - falls.bit_count()
