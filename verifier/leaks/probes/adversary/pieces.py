"""Keys, pointers and numbers that are not columns of their own: they lie inside cells, or across two."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from operator import itemgetter

import numpy as np

from ..facts import Fact, fact
from ..signals import Signal

TOKEN = re.compile(r"(?<!\w)-?\d+\.\d+|(?<![\w-])-\d+(?!\w)|[^\W_]+")
NUMBER = re.compile(r"(?<!\w)-?\d+(?:\.\d+)?|\d+(?:\.\d+)?")
FEW_VALUES, MOST_CHARACTERS, LONGEST_CODE, SAMPLED = 12, 400, 24, 4_000
# A cell with more tokens than this is a text, in which a token's place means nothing.
MOST_TOKENS = 8
LAST_DIGITS, MOST_LAYOUTS = 7, 20
# Two columns are a pair if this share of the values of one turn up in the other.
SHARED = 0.05


Cut = tuple[Fact, Callable[[str], str]]


@cache
def pieces_of(signal: Signal) -> list[Signal]:
    """Those that part the rows differently from the whole cell and from each other, or that make it a number."""
    sample = signal.take(np.arange(SAMPLED)) if len(signal.levels) > SAMPLED else signal
    seen = {(sample.numbers is None, sample.codes.tobytes())}
    is_unique, found = len(signal.levels) > 0.5 * len(signal.codes), []
    for origin, cut in cuts_of(sample):
        piece = sample.map(origin, cut)
        shape = (piece.numbers is None, piece.codes.tobytes())
        # The first word of a country's name is the country again.
        is_coarser = len(sample.levels) > max(FEW_VALUES, len(piece.levels) / 0.85)
        is_new = shape not in seen and (piece.numbers is not None or is_coarser or is_unique)
        if is_new and len(piece.levels) >= 2 and piece.filled.mean() >= 0.1:
            seen.add(shape)
            found.append(piece if sample is signal else signal.map(origin, cut))
    return found


def cuts_of(signal: Signal) -> Iterator[Cut]:
    of, sample = signal.origin, [word[:MOST_CHARACTERS] for word in signal.words]
    yield from stems(signal, sample)
    if signal.numbers is not None:
        return

    def parts(pattern: re.Pattern[str], unit: str, places: tuple[int, ...]) -> Iterator[Cut]:
        split = cache(lambda word: pattern.findall(word[:MOST_CHARACTERS].casefold()))

        def part(at: int, word: str) -> str:
            found: list[str] = split(word)
            return found[at] if -len(found) <= at < len(found) else ""

        for at in places:
            yield fact("piece", of=of, unit=unit, place=at + (at >= 0)), partial(part, at)

    tokens = np.mean([len(TOKEN.findall(word)) for word in sample[:200]])
    if 1.1 < tokens <= MOST_TOKENS:
        yield from parts(TOKEN, "part", (0, -1, 1, -2))
    # The digits of a hash are no numbers.
    numbers = [len(NUMBER.findall(word)) for word in sample[:200]]
    if np.mean(numbers) > 0.1 and (tokens > 1.1 or np.std(numbers) < 0.3):
        yield from parts(NUMBER, "number", (0, -1, 1, -2) if np.mean(numbers) > 2 else (0, -1))
    # A number that is typed by hand varies in its prefix and its punctuation.
    layouts = {re.sub(r"\d", "0", word) for word in sample[:200]}
    if 1 < len(layouts) < MOST_LAYOUTS and np.mean([layout.count("0") >= LAST_DIGITS for layout in layouts]) > 0.8:
        yield fact("any-spelling", of=of), lambda word: re.sub(r"\D", "", word[:MOST_CHARACTERS])[-LAST_DIGITS:]
    for kept in (r"[^\W_]", r"[^\W\d_]") if tokens > 3 else (r"[^\W_]",):

        def plainly(word: str, kept: str = kept) -> str:
            return "".join(sorted(re.findall(f"{kept}+", word[:MOST_CHARACTERS].casefold())))

        if len(set(map(plainly, sample))) < 0.95 * len(sample):
            yield fact("any-spelling", of=of), plainly


def stems(signal: Signal, sample: list[str]) -> Iterator[Cut]:
    """The start or end of a code that names a family: codes share it, though its last character tells few apart."""
    length = int(np.median([len(word) for word in sample[:200]]))
    if not 5 <= length <= LONGEST_CODE or (signal.numbers is not None and "." in "".join(sample[:20])):
        return
    for kind, sign in (("start", 1), ("end", -1)):
        cuts = [slice(size) if sign > 0 else slice(-size, None) for size in range(length)]
        counts = [len({word[cut] for word in sample}) for cut in cuts]
        for size in range(length - 1, 2, -1):
            if FEW_VALUES < counts[size] <= min(0.9 * len(sample), 1.2 * counts[size - 1]):
                yield fact(kind, of=signal.origin, size=size), itemgetter(cuts[size])
                break


def shares_values(first: Signal, second: Signal, least: float = SHARED) -> bool:
    shared = len(set(first.words).intersection(second.words))
    return shared >= max(3, least * min(len(first.levels), len(second.levels)))


def either_way(first: Signal, second: Signal) -> Signal:
    """One value for a pair and its mirror image."""
    cells = [f"{min(a, b)}\0{max(a, b)}" if a and b else "" for a, b in zip(first.text, second.text, strict=True)]
    return Signal.of_text(fact("either-way", columns=[first.origin, second.origin]), cells, [""])
