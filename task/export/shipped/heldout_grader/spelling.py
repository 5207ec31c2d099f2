"""Which spellings of an id, class or column name count as the same."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

# Python's own idea of a space differs from heldout's by a few control characters.
SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
NOT_SPACES = re.compile(f"[^{SPACES}]+")
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
WHOLE_NUMBER = re.compile(r"\+?(-?)(\d+)(\.0*)?", re.ASCII)


def trimmed(text: str) -> str:
    return text.strip(SPACES)


def pieces_of(text: str) -> list[str]:
    return NOT_SPACES.findall(text)


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def quoted(value: str) -> str:
    return json.dumps(value if len(value) <= 60 else f"{value[:60]}…", ensure_ascii=False)


def quoted_list(values: Sequence[str]) -> str:
    return ", ".join(map(quoted, values[:12])) + (f" and {len(values) - 12} more" if len(values) > 12 else "")


def spelled(number: float) -> str:
    return repr(number).removesuffix(".0")


def loose_spelling(value: str) -> str:
    """What is left of a value once pandas or a spreadsheet has read it and written it back."""
    text = composed(trimmed(value)).lower()
    if text in ("true", "false"):
        return "1" if text == "true" else "0"
    # Whole numbers stay text, because long ids that differ would round to the same float.
    if whole := WHOLE_NUMBER.fullmatch(text):
        digits = whole[2].lstrip("0")
        return whole[1] + digits if digits else "0"
    if NUMBER.fullmatch(text):
        number = float(text)
        return str(int(number)) if number.is_integer() else repr(number)
    return re.sub(r"[ t]00:00:00\Z", "", text)


class Matcher:
    """An exact spelling wins. Another (`True` for `TRUE`, `7.0` for `007`) counts if it fits just one known value."""

    def __init__(self, known: Sequence[str]) -> None:
        self.exact = {value: place for place, value in enumerate(known)}

    @cached_property
    def loose(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for value, place in self.exact.items():
            places[loose_spelling(value)].append(place)
        return places

    def place_of(self, *spellings: str) -> int | None:
        """The place, among the known values, of the first spelling that has one."""
        for value in spellings:
            for exact in (value, trimmed(value)):
                if exact in self.exact:
                    return self.exact[exact]
            places = self.loose.get(loose_spelling(value), [])
            if len(places) == 1:
                return places[0]
        return None
