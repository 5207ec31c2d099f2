"""Every other public file: side tables, sidecars, hidden files, archives and the description."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from .combinations import MOST_TARGETS
from .contents import MOST_BYTES, Content, open_file
from .joins import leak_in_table
from .media import ENOUGH, ENOUGH_FROM_CONTENT, leak_in_files, leak_in_words
from .mentions import leak_in_text
from .report import Report, listed
from .signals import Signal
from .study import EXPORTED, PUBLIC, Study

DESCRIPTION = "description.md"
MOST_PROBED = 40
MEDIA = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|webp|wav|flac|ogg|mp3)$", re.IGNORECASE)
TELLING_NAME = re.compile(r"answer|solution|ground.?truth|test.?(label|target|y\b)|y.?test|private", re.IGNORECASE)


def probe(study: Study, report: Report) -> None:
    files, media = study.plan["files"], study.media
    used = {cell for name in media for cell in study.rows.column(name).words}
    # With only some rows exported, the other rows' media cannot be told from strays, and are let be.
    folders = {PurePosixPath(cell).parent for cell in used} if not study.is_complete else set()
    loose = [f for f in files if f not in used and not (MEDIA.search(f) and PurePosixPath(f).parent in folders)]
    stems = {stem(cell) for cell in used} | (set(study.rows.ids.words) if len(loose) > 1 else set())
    sampled = {stem(cell) for name in media for cell in study.small.column(name).words} | set(study.small.ids.words)
    contents = [c for file in loose if stem(file) in sampled or stem(file) not in stems for c in read(study, file)]
    attached = [content for content in contents if stem(content.path) in stems]
    others = [content for content in contents if stem(content.path) not in stems]
    probe_attached(study, report, attached, media)

    readable = [content for content in others if content.text or content.tables]
    leaking = {content.path for content in readable[:MOST_PROBED] if probe_content(study, report, content)}
    if len(readable) > MOST_PROBED:
        report.not_checked.append(f"Only {MOST_PROBED} of {len(readable):,} other public files were probed for leaks.")
    report_unread([content for content in contents if content.problem], report)
    described = next((content.text for content in others if content.path == DESCRIPTION), "")
    declared = {DESCRIPTION, *(table["file"] for table in study.plan["sideTables"])}
    strays = [c.path for c in others if c.path not in declared | leaking and not c.problem and c.path not in described]
    if strays:
        names = listed(strays, 5)
        message = f"neither task.json, the description nor any row accounts for {names}"
        report.warn("unlisted-file", message, "Remove each file from public/, or say in the description what it is.")
        report.not_checked.append(f"The meaning of {names} is unknown, though the leak probes found no answers.")


def stem(path: str) -> str:
    return path.rpartition("/")[2].lstrip(".").partition(".")[0]


def read(study: Study, file: str) -> Iterator[Content]:
    path = EXPORTED / study.plan["converted"][file] if file in study.plan["converted"] else PUBLIC / file
    if path.is_symlink() or not path.is_file():
        yield Content(file, problem="it is a link or a special file")
    elif not path.stat().st_size:
        yield Content(file)
    else:
        try:
            with path.open("rb") as stream:
                yield from open_file(file, stream.read(MOST_BYTES + 1))
        except OSError:
            yield Content(file, problem="it cannot be opened")


def probe_content(study: Study, report: Report, content: Content) -> bool:
    path = content.path
    in_tables = (leak_in_table(study, path, table) for table in content.tables[:8] if path != DESCRIPTION)
    sentence = next(filter(None, in_tables), None)
    is_declared = any(table["file"] == path for table in study.plan["sideTables"])
    # In a wide table of numbers, some id stands near its label by chance on too many lines.
    is_prose = path == DESCRIPTION or all(table.shape[1] <= 3 or len(table) < 50 for table in content.tables)
    if not sentence and not is_declared and (is_prose or path.endswith((".md", ".txt", ".log", ".html"))):
        sentence = leak_in_text(study, path, content.text)
    if not sentence:
        return False
    sentence = sentence if sentence[0] == "`" or not sentence.startswith(path) else f"the file {sentence}"
    if path == DESCRIPTION:
        report.reject("target-in-description", sentence, "Use made-up values in the description's examples.")
    else:
        repair = {"kind": "drop-side-table", "file": path} if is_declared else None
        report.reject("target-in-file", sentence, f"Remove {path} from public/, or its rows for the test set.", repair)
    return True


def probe_attached(study: Study, report: Report, attached: list[Content], media: list[str]) -> None:
    """Files that are named after a row's id or its media file."""
    rows, targets = study.small, study.small.targets[:MOST_TARGETS]
    kinds: dict[str, dict[str, Content]] = {}
    for content in attached:
        kinds.setdefault(content.path.rpartition("/")[2].partition(".")[2], {})[stem(content.path)] = content
    keys: list[list[str]] = [
        rows.ids.text.tolist(),
        *([stem(cell) for cell in rows.column(name).text] for name in media),
    ]
    for suffix, by_stem in list(kinds.items())[:8]:
        key = max(keys, key=lambda cells: sum(cell in by_stem for cell in cells))
        own = [by_stem.get(cell, Content("")) for cell in key]
        which = f"each row's .{suffix} file"
        paths = Signal.of_text(f"the path of {which}", [content.path for content in own], [""])
        texts = Signal.of_text(f"the content of {which}", [content.text.strip()[:2_000] for content in own], [""])
        sentence = leak_in_words(paths, targets, ENOUGH) or leak_in_words(texts, targets, ENOUGH_FROM_CONTENT)
        if sentence := sentence or (leak_in_files(paths, targets) if MEDIA.search(f".{suffix}") else None):
            example = next((content.path for content in own if content.path), "")
            report.reject("target-in-file", f"{sentence} (such as {example})", "Remove or rewrite these files.")


def report_unread(unread: list[Content], report: Report) -> None:
    for content in unread[:5]:
        more = f" (one of {len(unread):,} such files)" if len(unread) > 5 else ""
        message = f"the public file {content.path}{more} was not probed for leaks, because {content.problem}"
        fix = "Remove the file from public/, or save it as CSV, JSON or Parquet."
        report.not_checked.append(f"T{message[1:]}.")
        if TELLING_NAME.search(content.path):
            report.reject("target-in-file", f"{message}, and its name says that it holds answers", fix)
        else:
            report.warn("unreadable-file", message, fix)
