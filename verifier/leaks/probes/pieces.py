"""The target hidden in part of a value: a prefix, a suffix, a field, the decimals, the length or an encoding."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator

import numpy as np

from .combinations import MOST_TARGETS
from .facts import Fact, fact
from .report import Report
from .screening import first_leak
from .signals import Signal
from .task_rows import Target, TaskRows

MOST_COLUMNS = 60
FIELD = re.compile(r"(?<![\w.])-\d+(?:\.\d+)?|\d+\.\d+|[^\W_]+")
NUMBER = re.compile(r"(?<![\w.])-\d+(?:\.\d+)?|\d+(?:\.\d+)?")
ENCODINGS: dict[str, Callable[[bytes], str]] = {
    "MD5": lambda data: hashlib.md5(data, usedforsecurity=False).hexdigest(),
    "SHA-1": lambda data: hashlib.sha1(data, usedforsecurity=False).hexdigest(),
    "SHA-256": lambda data: hashlib.sha256(data).hexdigest(),
    "Base64": lambda data: base64.b64encode(data).decode(),
    "hexadecimal": bytes.hex,
    "reversed": lambda data: data.decode()[::-1],
}


def probe(task: TaskRows, report: Report) -> None:
    rows = task.small
    names = [name for name in rows.columns if name not in report.withheld and name not in task.plan["keys"]]
    # Text has more room to hide things than numbers do, so it goes first where not all columns fit.
    names.sort(key=lambda name: rows.column(name).numbers is not None)
    if len(names) > MOST_COLUMNS:
        report.not_checked.append(fact("some-columns-probed", probed=MOST_COLUMNS, total=len(names)))
    for name in names[:MOST_COLUMNS]:
        if name not in task.media and (claim := hidden_in(rows.column(name), rows.targets)):
            report.withhold("target-in-value", claim, [name])


def hidden_in(signal: Signal, targets: list[Target], enough: float = 1.0) -> Fact | None:
    targets = targets[:MOST_TARGETS]
    for target in targets:
        if claim := encoded(signal, target):
            return claim
    if len(signal.levels) <= 12:
        return None
    verdict = first_leak(pieces_of(signal), targets, enough)
    return verdict.claim if verdict else None


def pieces_of(signal: Signal) -> Iterator[Signal]:
    of = signal.origin
    yield signal.map(fact("length", of=of), lambda text: str(len(text)))
    for size in (1, 2) if signal.numbers is not None else (1, 2, 3, 4, 8):
        yield slice_of(signal, fact("start", of=of, size=size), slice(size))
        yield slice_of(signal, fact("end", of=of, size=size), slice(-size, None))
    if signal.numbers is not None:
        whole = np.floor(np.abs(signal.numbers))
        if (whole != np.abs(signal.numbers))[signal.filled].any():
            yield Signal.of_numbers(fact("decimal-part", of=of), np.round(np.abs(signal.numbers) - whole, 9))
            yield signal.map(fact("decimal-count", of=of), lambda text: str(len(text.partition(".")[2])))
            for digits in (1, 2, 3, 4):
                shifted = np.floor(np.abs(signal.numbers) * 10**digits + 1e-6)
                yield Signal.of_numbers(fact("decimal", of=of, place=digits), shifted % 10)
        for modulus in (2, 3, 1_000):
            yield Signal.of_numbers(fact("whole-part", of=of, modulus=modulus), whole % modulus)
        return
    for pattern, unit, places in ((FIELD, "field", (0, 1, 2, 3, -3, -2, -1)), (NUMBER, "number", (0, 1, -2, -1))):
        found = [pattern.findall(text if len(text) < 400 else f"{text[:200]} {text[-200:]}") for text in signal.words]
        for at in places:
            piece = Signal.of_text({}, [row[at] if -len(row) <= at < len(row) else "" for row in found], [""])
            origin = fact("piece", of=of, unit=unit, place=at + 1 if at >= 0 else at)
            yield Signal(origin, np.append(piece.codes, -1)[signal.codes], piece.levels)
    if len({len(text) for text in signal.words}) == 1:
        for at in range(1, min(len(signal.words[0]) - 1, 24)):
            yield slice_of(signal, fact("piece", of=of, unit="character", place=at + 1), slice(at, at + 1))


def slice_of(signal: Signal, origin: Fact, part: slice) -> Signal:
    return signal.map(origin, lambda text: text[part])


def encoded(signal: Signal, target: Target) -> Fact | None:
    """A hash of a value that never repeats is no lookup, but a contestant can hash guesses."""
    rows = np.flatnonzero(signal.filled & target.signal.filled & target.is_test)[:40]
    if len(set(target.codes[rows])) < 10:
        return None
    for name, encode in ENCODINGS.items():
        pairs = [(signal.text[row], encode(target.signal.text[row].encode())) for row in rows]
        share = np.mean([len(code) >= 4 and code[:6] in cell for cell, code in pairs])
        if share >= 0.5:
            return fact("encoded", signal=signal.origin, encoding=name, target=target.origin, share=share)
    return None
