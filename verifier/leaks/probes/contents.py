"""Opens public files by their content, whatever they are called. Nothing is unpickled or written to disk."""

import bz2
import gzip
import io
import json
import lzma
import re
import sqlite3
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .facts import Fact, fact

MOST_BYTES = 64 * 2**20
MOST_DEPTH = 4
MOST_MEMBERS = 5_000
MOST_ROWS = 300_000
MEDIA_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"fLaC", b"OggS", b"ID3", b"II*\0", b"MM\0*")
STREAMS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}


@dataclass
class Content:
    path: str
    text: str = ""
    tables: list[pd.DataFrame] = field(default_factory=list)
    problem: Fact | None = None


def open_file(path: str, data: bytes, depth: int = 0) -> Iterator[Content]:
    """One content for a plain file, and one for each member of an archive."""
    try:
        if len(data) > MOST_BYTES or depth > MOST_DEPTH:
            yield Content(path, problem=fact("too-large"))
        elif (members := unpack(path, data)) is not None:
            for name, inner in members:
                yield from open_file(name, inner, depth + 1)
        else:
            yield read(path, data)
    # Each format fails in its own way, and any failure means the same: the file went unchecked.
    except Exception as error:
        yield Content(path, problem=fact("unreadable", error=type(error).__name__))


def open_plain_csv(path: str, data: bytes) -> Iterator[Content]:
    """A side table, which is standard CSV unless a person wrote it. Its header stays a row, as in any other text."""
    with suppress(ValueError):
        text = data.decode("utf-8-sig") if len(data) <= MOST_BYTES else ""
        table = pd.read_csv(io.StringIO(text), header=None, dtype=object, na_filter=False, nrows=MOST_ROWS)
        if table.shape[1] > 1:
            return iter([Content(path, text, [table])])
    return open_file(path, data)


def unpack(path: str, data: bytes) -> Iterator[tuple[str, bytes]] | None:
    for start, module in STREAMS.items():
        if data.startswith(start):
            return iter([(path, module.open(io.BytesIO(data)).read(MOST_BYTES + 1))])
    if data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if "xl/workbook.xml" in archive.namelist():
            return None
        files = bounded([member for member in archive.infolist() if not member.is_dir()], "file_size")
        return ((f"{path}/{member.filename}", archive.read(member)) for member in files)
    if data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            members = bounded([member for member in tar if member.isfile()], "size")
        return ((f"{path}/{m.name}", data[m.offset_data : m.offset_data + m.size]) for m in members)
    return None


def bounded(members: list[Any], size: str) -> Iterator[Any]:
    total = 0
    for count, member in enumerate(members):
        total += getattr(member, size)
        if count >= MOST_MEMBERS or total > 2 * MOST_BYTES:
            raise OverflowError
        yield member


def read(path: str, data: bytes) -> Content:
    if data.startswith(b"\x93NUMPY"):
        return Content(path, tables=[array_table(np.load(io.BytesIO(data), allow_pickle=False))])
    if data.startswith(b"MATLAB"):
        from scipy.io import loadmat

        arrays = {name: value for name, value in loadmat(io.BytesIO(data)).items() if not name.startswith("__")}
        text = " ".join(f"{name} {value.item()}" for name, value in arrays.items() if value.size == 1)
        return Content(path, text, [array_table(value) for value in arrays.values()])
    if data.startswith(b"SQLite format 3"):
        database = sqlite3.connect(":memory:")
        database.deserialize(data)
        names = [
            row[0].replace('"', '""') for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        return Content(
            path, tables=[pd.read_sql(f'SELECT * FROM "{name}" LIMIT {MOST_ROWS}', database) for name in names]
        )
    if data.startswith(b"PK"):
        return Content(path, tables=list(sheets(zipfile.ZipFile(io.BytesIO(data)))))
    if data.startswith(MEDIA_STARTS):
        return Content(path)
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    if "\0" in text[:2_000] or text[:2_000].count("\ufffd") > len(text[:2_000]) / 20:
        return Content(path, problem=fact("unknown-format"))
    return Content(path, text, list(text_tables(text)) if len(text) > 60 else [])


def array_table(array: Any) -> pd.DataFrame:
    array = np.atleast_1d(np.squeeze(array))
    return pd.DataFrame(array if array.dtype.names else array.reshape(len(array), -1)[:, :200])


def sheets(book: zipfile.ZipFile) -> Iterator[pd.DataFrame]:
    def part(name: str) -> str:
        return book.open(name).read(MOST_BYTES).decode() if name in book.namelist() else ""

    shared = [re.sub("<.*?>", "", item) for item in re.findall("<si>(.*?)</si>", part("xl/sharedStrings.xml"), re.S)]
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, book.namelist()):
        rows: dict[str, dict[str, str]] = {}
        for column, row, kind, cell in re.findall(r'<c r="([A-Z]+)(\d+)"([^>/]*)>(.*?)</c>', part(name), re.S):
            value = re.sub("<f.*?</f>|<.*?>", "", cell)
            rows.setdefault(row, {})[column] = shared[int(value)] if 't="s"' in kind else value
        yield pd.DataFrame(list(rows.values()))


def text_tables(text: str) -> Iterator[pd.DataFrame]:
    """The first line stays a row, since it may be one."""
    lines = text.strip().splitlines()
    if text.lstrip()[:1] in ("[", "{"):
        for document in (text, f"[{','.join(filter(str.strip, lines))}]"):
            try:
                yield from json_tables(json.loads(document))
                return
            except ValueError:
                continue
    if len(lines) < 10:
        yield pd.DataFrame(re.split(r"[\s,;]+", max(lines, key=len, default="").strip()))
        return
    middle = lines[len(lines) // 2 :][:20]
    found = {mark: min(line.count(mark) for line in middle) for mark in ",\t;|: "}
    separator = max(found, key=lambda mark: (found[mark] > 0 and mark not in ": ", found[mark]))
    width = max(line.count(separator) for line in middle + lines[:1]) + 1
    yield pd.read_csv(
        io.StringIO(text),
        sep=separator,
        names=range(width),
        dtype=object,
        na_filter=False,
        on_bad_lines="skip",
        nrows=MOST_ROWS,
    )


def json_tables(value: Any) -> Iterator[pd.DataFrame]:
    if isinstance(value, list) and len(value) >= 10:
        yield pd.json_normalize(value) if all(isinstance(row, dict) for row in value) else pd.DataFrame(value)
    elif isinstance(value, dict):
        if len(value) >= 10:
            yield pd.json_normalize([{"key": key, "value": inner} for key, inner in value.items()])
        lists = {key: inner for key, inner in value.items() if isinstance(inner, list) and len(inner) >= 3}
        if lists:
            yield pd.DataFrame({key: pd.Series(inner, dtype=object) for key, inner in lists.items()})
            yield pd.DataFrame([(key, item) for key, inner in lists.items() for item in inner])
        for inner in list(value.values())[:20]:
            yield from json_tables(inner)
