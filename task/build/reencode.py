"""Rewrites media files so that nothing but their pixels, samples or values tells them apart.

Reads list/media.jsonl: one {"column", "kind", "path", "format", "even"} for each file. Writes
media/<content hash>.<extension> and results.jsonl, which adds "opaque" (the new path) and "extent", or "problem".
All files of a column get one container and one mode, and its clips one frame size and one rate.
"even" is the recipe's evenMedia.
"""

import hashlib
import io
import json
import os
import statistics
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

JPEG_QUALITY = 95
# A few files in another container follow the rest, since a photograph takes many times the time and room as PNG.
LEAST_JPEG_SHARE = 0.9
# The first format of recipe in which they do.
MAJORITY_FORMAT = 3
GREY_MODES = {"1", "L"}
DEEP_MODES = {"I", "I;16", "I;16B", "I;16L"}
DEEP_SAMPLES = {"PCM_24", "PCM_32", "FLOAT", "DOUBLE"}
MOST_SHORT_SIDE = 224
MOST_FRAME_RATE = 30
# For pictures of several sizes, in pixels.
EVEN_SIDE = (64, 384)
LEAST_SAMPLE_RATE = 8000
USUAL_SHARE = 0.9
# One thread and no tricks of a particular processor, so that a clip has the same bytes on every machine.
# Frequent key frames let a contestant take a few frames without decoding the rest.
X264_OPTIONS = {"preset": "superfast", "crf": "22", "x264-params": "cpu-independent=1:keyint=10:scenecut=0:bframes=0"}
# Single precision is enough where its rounding is below this share of an array's spread.
MOST_ROUNDING = 1e-3
MOST_THREADS = 8
# Two threads may make the same file.
WRITING = threading.Lock()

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


def upright_size(path: Path) -> tuple[int, int]:
    with Image.open(path) as image:
        is_turned = image.format != "PNG" and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return (image.height, image.width) if is_turned else image.size


def even_size(paths: list[Path]) -> tuple[int, int]:
    """The size that nearly all have, or else one near the least, since an enlarged picture shows where it came from."""
    sizes = sorted(size for path in paths if (size := attempt(upright_size, path))) or [(1, 1)]
    usual, count = Counter(sizes).most_common(1)[0]
    if count >= USUAL_SHARE * len(sizes):
        return usual
    sides = sorted(map(min, sizes))
    side = min(max(sides[len(sides) // 10], min(EVEN_SIDE[0], sides[len(sides) // 2])), EVEN_SIDE[1])
    aspect = statistics.median_low(Fraction(*size) for size in sizes)
    return round(side * max(aspect, Fraction(1))), round(side * max(1 / aspect, Fraction(1)))


def image_encoder(paths: list[Path], least_jpeg_share: float, even: str) -> Encoder:
    size = even_size(paths) if even else None
    headers = [header for path in paths if (header := attempt(image_header, path))]
    as_jpeg = sum(container in ("JPEG", "MPO") for container, _, _ in headers) >= least_jpeg_share * len(headers)
    modes = {mode for _, mode, _ in headers}
    transparent = [is_transparent for _, _, is_transparent in headers]
    if not as_jpeg and (all(transparent) if even else any(transparent)):
        mode = "RGBA"
    elif modes <= GREY_MODES:
        mode = "L"
    else:
        mode = "I;16" if modes <= DEEP_MODES else "RGB"

    def encode(path: Path) -> tuple[bytes, str]:
        with Image.open(path) as original:
            if size:
                original.draft(None, (max(size),) * 2)
            upright = ImageOps.exif_transpose(original)
            if size and mode != "RGBA" and upright.has_transparency_data:
                upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
            if upright.mode in DEEP_MODES and mode != "I;16":
                upright = upright.convert("I").point(lambda level: level * (1 / 257))
            upright = upright.convert(mode)
        if size and upright.size != size:
            upright = upright.resize(size, Image.Resampling.BICUBIC)
        pixels = Image.frombytes(mode, upright.size, upright.tobytes())
        buffer = io.BytesIO()
        if as_jpeg:
            pixels.save(buffer, "JPEG", quality=JPEG_QUALITY)
        else:
            pixels.save(buffer, "PNG")
        return buffer.getvalue(), "jpg" if as_jpeg else "png"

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


def mono_samples(path: Path) -> tuple[NDArray[Any], int]:
    """A sound's samples and rate. ffmpeg reads what libsndfile cannot, such as AAC."""
    try:
        samples, rate = soundfile.read(path, dtype="float64", always_2d=True)
        return samples.mean(axis=1), rate
    except soundfile.SoundFileError:
        import av

        with av.open(str(path)) as container:
            mixer = av.AudioResampler("dbl", "mono")
            frames = [mixed for frame in container.decode(audio=0) for mixed in mixer.resample(frame)]
            return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate


def sound_header(path: Path) -> tuple[int, float]:
    """The rate, and the length in seconds."""
    if header := attempt(soundfile.info, path):
        return header.samplerate, header.duration
    samples, rate = mono_samples(path)
    return rate, len(samples) / rate


def even_audio_encoder(paths: list[Path], one_length: bool) -> Encoder:
    from scipy.signal import resample_poly

    headers = [header for path in paths if (header := attempt(sound_header, path))] or [(1, 1.0)]
    rates, lengths = (sorted(values) for values in zip(*headers, strict=True))
    # Near the least, since the high tones that a clip lacks would show which rate it had.
    rate = max(rates[len(rates) // 20], min(LEAST_SAMPLE_RATE, rates[len(rates) // 2]))
    length = max(round(rate * lengths[len(lengths) // 3]), 1)

    def encode(path: Path) -> tuple[bytes, str]:
        samples, own_rate = mono_samples(path)
        if len(samples) == 0:
            raise ValueError("no samples")
        if own_rate != rate:
            samples = resample_poly(samples, rate, own_rate)
        whole = np.round(samples * 2**15).clip(-(2**15), 2**15 - 1).astype("int16")
        if one_length:
            energy = np.cumsum(np.square(whole, dtype=np.int64))
            start = int(np.argmax(energy[length:] - energy[:-length])) if len(whole) > length else 0
            whole = np.resize(whole[start:], length)
        buffer = io.BytesIO()
        soundfile.write(buffer, whole, rate, subtype="PCM_16", format="WAV")
        return buffer.getvalue(), "wav"

    return encode


def video_header(path: Path) -> tuple[int, int, Fraction]:
    """The upright width and height, and the frames in a second."""
    import av

    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        frame = next(container.decode(stream))
        width, height = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
        rate = stream.average_rate or stream.guessed_rate or Fraction(25)
        return (height, width, rate) if round(frame.rotation / 90) % 2 else (width, height, rate)


def video_encoder(paths: list[Path]) -> Encoder:
    import av
    from av.video.reformatter import Interpolation, VideoReformatter

    headers = {path: header for path in paths if (header := attempt(video_header, path))}
    sizes = list(headers.values()) or [(2, 2, Fraction(1))]
    # Near the least of them, since a clip that is enlarged or has frames repeated still shows where it came from.
    side = min(sorted(min(width, height) for width, height, _ in sizes)[len(sizes) // 10], MOST_SHORT_SIDE)
    rate = max(min(round(sorted(own for _, _, own in sizes)[len(sizes) // 10]), MOST_FRAME_RATE), 1)
    aspect = statistics.median_low(Fraction(width, height) for width, height, _ in sizes)
    width, height = (2 * max(round(side * max(float(ratio), 1) / 2), 1) for ratio in (aspect, 1 / aspect))
    exactly = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.BITEXACT

    def bare(frame: av.VideoFrame, scaler: VideoReformatter) -> av.VideoFrame:
        """Upright and at the common size. Going through an array leaves the frame's side data behind."""
        turns = round(frame.rotation / 90) % 4
        size = (height, width) if turns % 2 else (width, height)
        small = scaler.reformat(frame, *size, "yuv420p", interpolation=exactly, dst_color_range="MPEG", threads=1)
        values = small.to_ndarray().ravel()
        planes = np.split(values, [width * height, width * height * 5 // 4])
        shaped = (plane.reshape(-1, size[0] // step) for plane, step in zip(planes, (1, 2, 2), strict=True))
        upright = np.concatenate([np.rot90(plane, turns).ravel() for plane in shaped])
        return av.VideoFrame.from_ndarray(upright.reshape(-1, width), "yuv420p")

    def encode(path: Path) -> tuple[bytes, str]:
        step, scaler, written = rate / headers[path][2], VideoReformatter(), 0
        options = {"fflags": "+bitexact", "movflags": "+faststart"}
        with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
            with av.open(str(path)) as original, av.open(file.name, "w", options=options) as copy:
                source = original.streams.video[0]
                source.codec_context.options = {"flags": "+bitexact", "idct": "simple", "threads": "1"}
                stream = copy.add_stream("libx264", rate, X264_OPTIONS | {"flags": "+bitexact", "threads": "1"})
                assert isinstance(stream, av.VideoStream)
                stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
                for count, frame in enumerate(original.decode(source), 1):
                    while written < count * step:
                        plain = bare(frame, scaler)
                        plain.pts, written = written, written + 1
                        copy.mux(stream.encode(plain))
                copy.mux(stream.encode())
            return Path(file.name).read_bytes(), "mp4"

    return encode


def numbers_in(path: Path) -> NDArray[Any]:
    values = np.load(path, allow_pickle=False)
    if values.dtype.kind not in "biuf" or values.size == 0:
        raise ValueError("no real numbers")
    return np.atleast_1d(values)


def array_type(path: Path) -> np.dtype[Any]:
    values = numbers_in(path)
    if values.dtype.kind != "f":
        return values.dtype
    finite = np.where(np.isfinite(values), values, 0).astype(np.float64)
    # A channel with a large offset needs more digits than its neighbours.
    spread = finite.std(axis=0) if len(finite) > 1 else finite.std()
    with np.errstate(over="ignore"):
        rounding = np.abs(finite - finite.astype(np.float32))
    is_enough = (rounding <= np.where(np.ptp(finite, axis=0) > 0, MOST_ROUNDING * spread, np.abs(finite))).all()
    return np.dtype(np.float32 if is_enough else np.float64)


def array_encoder(paths: list[Path]) -> Encoder:
    types = {found for path in paths if (found := attempt(array_type, path)) is not None}
    common = np.result_type(*types or [np.float32]).newbyteorder("<")

    def encode(path: Path) -> tuple[bytes, str]:
        values = np.ascontiguousarray(numbers_in(path), common)
        if common.kind == "f":
            # NaN has many spellings, and zero two.
            values = np.where(np.isfinite(values), values + 0, np.nan).astype(common)
        buffer = io.BytesIO()
        np.save(buffer, values, allow_pickle=False)
        return buffer.getvalue(), "npy"

    return encode


def encoder_for(kind: str, paths: list[Path], recipe_format: int, even: str) -> Encoder:
    least_jpeg_share = LEAST_JPEG_SHARE if recipe_format >= MAJORITY_FORMAT else 1
    encoders: dict[str, Callable[[list[Path]], Encoder]] = {
        "image": partial(image_encoder, least_jpeg_share=least_jpeg_share, even=even),
        "audio": partial(even_audio_encoder, one_length=even == "length") if even else audio_encoder,
        "video": video_encoder,
        "array": array_encoder,
    }
    return encoders[kind](paths)


def extent_of(published: str) -> list[int]:
    """What a description says of a file's size: an array's shape, or a clip's frames, width, height and rate."""
    if published.endswith(".npy"):
        return list(np.load(published, mmap_mode="r").shape)
    if not published.endswith(".mp4"):
        return []
    import av

    with av.open(published) as container:
        stream = container.streams.video[0]
        return [stream.frames, stream.width, stream.height, round(stream.average_rate or 0)]


def publish(path: Path | None, encode: Encoder) -> dict[str, Any]:
    if path is None:
        return {"problem": "outside"}
    encoded = attempt(encode, path)
    if encoded is None:
        return {"problem": "unreadable"}
    content, extension = encoded
    opaque = f"media/{hashlib.sha256(content).hexdigest()[:20]}.{extension}"
    with WRITING:
        Path(opaque).write_bytes(content)
        return {"opaque": opaque, "extent": extent_of(opaque)}


def main() -> None:
    columns: dict[tuple[str, str, int, str], list[str]] = defaultdict(list)
    with open("list/media.jsonl", encoding="utf-8") as lines:
        for entry in map(json.loads, lines):
            columns[entry["column"], entry["kind"], entry["format"], entry["even"]].append(entry["path"])
    Path("media").mkdir()
    with open("results.jsonl", "w", encoding="utf-8") as results:
        for (column, kind, recipe_format, even), cells in columns.items():
            paths = [locate(cell) for cell in cells]
            encode = encoder_for(kind, [path for path in paths if path], recipe_format, even)
            # Only a clip takes long enough, outside Python, to gain from threads.
            with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
                run = threads.map if kind == "video" else map
                for cell, result in zip(cells, run(partial(publish, encode=encode), paths), strict=True):
                    print(json.dumps({"column": column, "path": cell, **result}), file=results)


if __name__ == "__main__":
    main()
