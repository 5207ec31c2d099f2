"""Rewrites media files so that nothing but their pixels or samples tells them apart.

Reads list/media.jsonl: one {"column", "kind", "path"} for each file. Writes media/<content hash>.<extension> and
results.jsonl, which adds "opaque" (the new path) or "problem". All files of a column get one container and one mode.
"""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import soundfile
from PIL import Image, ImageOps

JPEG_QUALITY = 95
GREY_MODES = {"1", "L"}
DEEP_MODES = {"I", "I;16", "I;16B", "I;16L"}
DEEP_SAMPLES = {"PCM_24", "PCM_32", "FLOAT", "DOUBLE"}

Encoder = Callable[[Path], tuple[bytes, str]]
Result = TypeVar("Result")


def locate(cell: str) -> Path | None:
    """The file that a cell names, or None if it leads out of the dataset and the script's files."""
    made = Path(cell).parts[:1] == ("files",) and Path(cell).exists()
    prefixed = Path(cell).parts[:1] == ("raw",) and not Path("raw", cell).exists()
    path = (Path(cell) if made or prefixed else Path("raw", cell)).resolve()
    return path if path.is_relative_to(Path("files" if made else "raw").resolve()) else None


def attempt(read: Callable[[Path], Result], path: Path) -> Result | None:
    try:
        return read(path)
    except MemoryError:
        raise
    except Exception:  # Decoders raise nearly anything on a damaged file.
        return None


def image_header(path: Path) -> tuple[str | None, str, bool]:
    with Image.open(path) as image:
        return image.format, image.mode, image.has_transparency_data


def image_encoder(paths: list[Path]) -> Encoder:
    headers = [header for path in paths if (header := attempt(image_header, path))]
    all_jpeg = all(container in ("JPEG", "MPO") for container, _, _ in headers)
    modes = {mode for _, mode, _ in headers}
    if any(transparent for _, _, transparent in headers):
        mode = "RGBA"
    elif modes <= GREY_MODES:
        mode = "L"
    else:
        mode = "I;16" if modes <= DEEP_MODES else "RGB"

    def encode(path: Path) -> tuple[bytes, str]:
        with Image.open(path) as original:
            upright = ImageOps.exif_transpose(original)
            if upright.mode in DEEP_MODES and mode != "I;16":
                upright = upright.convert("I").point(lambda level: level * (1 / 257))
            upright = upright.convert(mode)
        pixels = Image.frombytes(mode, upright.size, upright.tobytes())
        buffer = io.BytesIO()
        if all_jpeg:
            pixels.save(buffer, "JPEG", quality=JPEG_QUALITY)
        else:
            pixels.save(buffer, "PNG")
        return buffer.getvalue(), "jpg" if all_jpeg else "png"

    return encode


def audio_encoder(paths: list[Path]) -> Encoder:
    subtypes = {header.subtype for path in paths if (header := attempt(soundfile.info, path))}
    # Floating-point WAV is avoided because its header records the time of writing.
    subtype = "PCM_32" if subtypes & DEEP_SAMPLES else "PCM_16"

    def encode(path: Path) -> tuple[bytes, str]:
        samples, rate = soundfile.read(path, dtype="float64")
        if len(samples) == 0:
            raise ValueError("no samples")
        whole = (samples * 2**31).clip(-(2**31), 2**31 - 1).astype("int32")
        buffer = io.BytesIO()
        soundfile.write(buffer, whole, rate, subtype=subtype, format="WAV")
        return buffer.getvalue(), "wav"

    return encode


def publish(path: Path | None, encode: Encoder) -> dict[str, str]:
    if path is None:
        return {"problem": "outside"}
    encoded = attempt(encode, path)
    if encoded is None:
        return {"problem": "unreadable"}
    content, extension = encoded
    opaque = f"media/{hashlib.sha256(content).hexdigest()[:20]}.{extension}"
    Path(opaque).write_bytes(content)
    return {"opaque": opaque}


def main() -> None:
    columns: dict[tuple[str, str], list[str]] = defaultdict(list)
    with open("list/media.jsonl", encoding="utf-8") as lines:
        for entry in map(json.loads, lines):
            columns[entry["column"], entry["kind"]].append(entry["path"])
    Path("media").mkdir()
    with open("results.jsonl", "w", encoding="utf-8") as results:
        for (column, kind), cells in columns.items():
            paths = [locate(cell) for cell in cells]
            encode = (image_encoder if kind == "image" else audio_encoder)([path for path in paths if path])
            for cell, path in zip(cells, paths, strict=True):
                print(json.dumps({"column": column, "path": cell, **publish(path, encode)}), file=results)


if __name__ == "__main__":
    main()
