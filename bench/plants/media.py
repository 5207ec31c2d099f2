"""Reading and replacing the files of a task's first media column. Rows are named by their place."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import soundfile
from PIL import Image

from .task import Array, Task


def path_of(task: Task, row: int) -> str:
    """Relative to public/."""
    return str(task.rows[task.media[0]].iloc[row])


def read_bytes(task: Task, row: int) -> bytes:
    content = task.files[f"public/{path_of(task, row)}"]
    assert isinstance(content, Path | bytes)
    return content.read_bytes() if isinstance(content, Path) else content


def replace(task: Task, row: int, content: bytes, stem: str) -> None:
    """Points the row at a new file. The old one is published only if another row names it."""
    path = Path(path_of(task, row)).with_stem(stem).as_posix()
    task.files[f"public/{path}"] = content
    task.rows.loc[row, task.media[0]] = path


def rename(task: Task, stems: Iterable[str]) -> None:
    """Moves every row's file to `media/<stem>`, keeping its extension. A stem may name folders."""
    old = task.cells(task.media[0])
    new = [f"media/{stem}{Path(path).suffix}" for stem, path in zip(stems, old, strict=True)]
    assert len(set(new)) == len(new), "Two files would have one name."
    moved = {f"public/{after}": task.files[f"public/{before}"] for before, after in zip(old, new, strict=True)}
    task.files |= moved
    task.put(task.media[0], new)


def read_image(task: Task, row: int) -> Image.Image:
    return Image.open(io.BytesIO(read_bytes(task, row)))


def image_bytes(image: Image.Image, kind: str | None, **options: Any) -> bytes:
    """`kind` is Pillow's name for a format, as in `read_image(...).format`."""
    buffer = io.BytesIO()
    image.save(buffer, kind, **({"quality": 95} | options))
    return buffer.getvalue()


def read_sound(task: Task, row: int) -> tuple[Array, int]:
    samples, rate = soundfile.read(io.BytesIO(read_bytes(task, row)))
    return samples, rate


def sound_bytes(samples: Array, rate: int, **tags: str) -> bytes:
    """A WAV file. Tags are soundfile's, such as `title` and `comment`."""
    buffer = io.BytesIO()
    with soundfile.SoundFile(buffer, "w", rate, samples.shape[1] if samples.ndim > 1 else 1, format="WAV") as file:
        for name, value in tags.items():
            setattr(file, name, value)
        file.write(samples.clip(-1, 1))
    return buffer.getvalue()
