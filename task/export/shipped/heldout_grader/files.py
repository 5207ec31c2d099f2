"""Reads a submission from its file, however it was saved."""

import codecs
import csv
import io
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .scoring import RefusalError, Rows, Scoring
from .spelling import trimmed
from .submission import Submission, match_columns

MEGABYTE = 2**20
MOST_BYTES = 500 * MEGABYTE
MOST_TITLE_LINES = 60
DELIMITERS = ",\t;| "
FREE_FORM = ("label-set", "ranked-labels", "text", "custom")

DECIMAL_COMMA = re.compile(r"[-+]?[\d.]*\d,\d+(e[-+]?\d+)?", re.IGNORECASE)
DECIMAL_POINT = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?", re.IGNORECASE)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def parse(text: str, delimiter: str = ",", padded: bool = False) -> Rows:
    csv.field_size_limit(MOST_BYTES)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=padded, strict=True))


def read_text(path: Path, scoring: Scoring, test_rows: int) -> str:
    # A link could lead to the answers, and a pipe would never end.
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise RefusalError("not-a-file", "The submission is not a regular file.")
    if not path.exists():
        raise RefusalError("missing-file", "There is no submission file.")
    cell_bytes = 65_536 if scoring.prediction in FREE_FORM else 256
    limit = min(8 * MEGABYTE + test_rows * (len(scoring.submission_columns) + 1) * cell_bytes, MOST_BYTES)
    if path.stat().st_size > limit:
        raise RefusalError("too-large", f"The submission is over the {limit / MEGABYTE:.1f} MB that this task allows.")
    content = path.read_bytes()
    return content.decode("utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")


def filled_width(cells: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if trimmed(cell)), default=0)


def find_table(text: str, scoring: Scoring) -> tuple[Rows, str]:
    """The rows from the header down, and their delimiter. The header is the first line with the task's columns."""
    start = 0
    for line in islice(io.StringIO(text, newline=""), MOST_TITLE_LINES + 1):
        for delimiter in DELIMITERS:
            padded = delimiter == " " or (delimiter != "\t" and line.count(f"{delimiter} ") == line.count(delimiter))
            if is_header(line, delimiter, padded, scoring):
                return parse(text[start:], delimiter, padded), delimiter
        start += len(line)
    return parse(text), ","


def is_header(line: str, delimiter: str, padded: bool, scoring: Scoring) -> bool:
    with suppress(csv.Error, RefusalError):
        [cells] = parse(line, delimiter, padded)
        return bool(match_columns(cells[: filled_width(cells)], scoring))
    return False


def has_decimal_commas(rows: Rows, delimiter: str) -> bool:
    """Only where some number shows a comma and none shows a point. `1,234` alone shows neither."""
    cells = [trimmed(cell) for row in rows for cell in row]
    clear = [cell for cell in cells if not THOUSANDS.fullmatch(cell)]
    shows_comma = any(map(DECIMAL_COMMA.fullmatch, cells if delimiter == ";" else clear))
    return shows_comma and not any(map(DECIMAL_POINT.fullmatch, clear))


def open_submission(path: Path, scoring: Scoring, test_rows: int) -> Submission:
    try:
        table, delimiter = find_table(read_text(path, scoring, test_rows), scoring)
    except (UnicodeError, csv.Error, PermissionError) as error:
        raise RefusalError("unreadable", f"The submission cannot be read as CSV text: {error}") from None
    table = [cells for cells in table if any(map(trimmed, cells))]
    if not table:
        raise RefusalError("empty-file", "The submission is empty.")
    header, *rows = table
    width = filled_width(header)
    places = match_columns(header[:width], scoring)
    for number, cells in enumerate(rows, start=1):
        if len(cells) < width or filled_width(cells[width:]):
            raise RefusalError("ragged-row", f"Row {number} has {len(cells)} cells where the header has {width}.")
    return Submission([[cells[place] for place in places] for cells in rows], has_decimal_commas(rows, delimiter))
