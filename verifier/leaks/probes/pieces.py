"""The target hidden in part of a value: a prefix, a suffix, a field, the decimals, the length or an encoding."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator

import numpy as np

from .combinations import MOST_TARGETS
from .report import Report, share_of
from .signals import Signal
from .study import Study, Target
from .suspects import first_leak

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


def probe(study: Study, report: Report) -> None:
    rows = study.small
    names = [name for name in rows.columns if name not in report.withheld and name not in study.plan["keys"]]
    # Text has more room to hide things than numbers do, so it goes first where not all columns fit.
    names.sort(key=lambda name: rows.column(name).numbers is not None)
    if len(names) > MOST_COLUMNS:
        report.not_checked.append(f"Parts of values were probed in {MOST_COLUMNS} of {len(names)} columns.")
    for name in names[:MOST_COLUMNS]:
        if name not in study.media and (sentence := hidden_in(rows.column(name), rows.targets)):
            report.withhold("target-in-value", sentence, [name])


def hidden_in(signal: Signal, targets: list[Target], enough: float = 1.0) -> str | None:
    targets = targets[:MOST_TARGETS]
    for target in targets:
        if sentence := encoded(signal, target):
            return sentence
    if len(signal.levels) <= 12:
        return None
    verdict = first_leak(pieces_of(signal), targets, enough)
    return verdict.sentence if verdict else None


def pieces_of(signal: Signal) -> Iterator[Signal]:
    name = signal.name
    yield signal.map(f"the length of {name}", lambda text: str(len(text)))
    for size in (1, 2) if signal.numbers is not None else (1, 2, 3, 4, 8):
        part = "character" if size == 1 else f"{size} characters"
        yield slice_of(signal, f"the start of {name} (its first {part})", slice(size))
        yield slice_of(signal, f"the end of {name} (its last {part})", slice(-size, None))
    if signal.numbers is not None:
        whole = np.floor(np.abs(signal.numbers))
        if (whole != np.abs(signal.numbers))[signal.filled].any():
            yield Signal.of_numbers(f"the decimal part of {name}", np.round(np.abs(signal.numbers) - whole, 9))
            yield signal.map(f"the number of decimals in {name}", lambda text: str(len(text.partition(".")[2])))
            for digits in (1, 2, 3, 4):
                shifted = np.floor(np.abs(signal.numbers) * 10**digits + 1e-6)
                yield Signal.of_numbers(f"decimal {digits} of {name}", shifted % 10)
        for modulus in (2, 3, 1_000):
            yield Signal.of_numbers(f"the whole part of {name} modulo {modulus:,}", whole % modulus)
        return
    for pattern, noun, places in ((FIELD, "field", (0, 1, 2, 3, -3, -2, -1)), (NUMBER, "number", (0, 1, -2, -1))):
        found = [pattern.findall(text if len(text) < 400 else f"{text[:200]} {text[-200:]}") for text in signal.words]
        for at in places:
            piece = Signal.of_text("", [row[at] if -len(row) <= at < len(row) else "" for row in found], [""])
            where = f"{noun} {at + 1} of {name}" if at >= 0 else f"{noun} {-at} from the end of {name}"
            yield Signal(where, np.append(piece.codes, -1)[signal.codes], piece.levels)
    if len({len(text) for text in signal.words}) == 1:
        for at in range(1, min(len(signal.words[0]) - 1, 24)):
            yield slice_of(signal, f"character {at + 1} of {name}", slice(at, at + 1))


def slice_of(signal: Signal, name: str, part: slice) -> Signal:
    return signal.map(name, lambda text: text[part])


def encoded(signal: Signal, target: Target) -> str | None:
    """A hash of a value that never repeats is no lookup, but a contestant can hash guesses."""
    rows = np.flatnonzero(signal.filled & target.signal.filled & target.is_test)[:40]
    if len(set(target.codes[rows])) < 10:
        return None
    for name, encode in ENCODINGS.items():
        pairs = [(signal.text[row], encode(target.signal.text[row].encode())) for row in rows]
        share = np.mean([len(code) >= 4 and code[:6] in cell for cell, code in pairs])
        if share >= 0.5:
            return f"{signal.name} holds the {name} form of {target.name} on {share_of(float(share), 'sampled row')}"
    return None
