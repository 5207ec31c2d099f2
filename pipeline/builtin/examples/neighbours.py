"""Finds each file's nearest other file by what a camera, a room or a voice leaves in it, rather than by what it shows.

Reads files.json: {"kind", "paths"}, with paths under `raw/`. Writes neighbours.json: for each path the place of its
nearest, or null if it cannot be decoded. It never sees a label.
"""

import json
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]

SIDE = 24
COLOUR_LEVELS = 4
SOUND_SECONDS = 6
RATE = 16_000
FRAMES_PER_SECOND = 20
BAND_EDGES_HZ = np.geomspace(80, 7800, 41)
# A quiet frame has the room and the microphone, and a loud one the voice.
LOUDNESS_QUANTILES = (0.1, 0.9)


def look(path: Path) -> Array:
    """A picture's coarse layout of light, and how much it has of each colour."""
    with Image.open(path) as image:
        image.draft(None, (SIDE, SIDE))
        small = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BOX)
    levels = np.asarray(small, np.int64) * COLOUR_LEVELS // 256
    counts = np.bincount((levels @ COLOUR_LEVELS ** np.arange(3)).ravel(), minlength=COLOUR_LEVELS**3)
    return np.concatenate([np.asarray(small.reduce(4)).ravel() / 255, 4 * np.sqrt(counts / counts.sum())])


def opening(path: Path) -> tuple[Array, int]:
    """A sound's first seconds in one channel, and their rate."""
    try:
        with soundfile.SoundFile(path) as file:
            return file.read(file.samplerate * SOUND_SECONDS, "float64", always_2d=True).mean(axis=1), file.samplerate
    except soundfile.SoundFileError:
        import av

        resampler = av.AudioResampler("flt", "mono", RATE)
        with av.open(str(path)) as container:
            frames = takewhile(lambda frame: (frame.time or 0) < SOUND_SECONDS, container.decode(audio=0))
            return np.concatenate([new.to_ndarray()[0] for frame in frames for new in resampler.resample(frame)]), RATE


def timbre(path: Path) -> Array:
    """A sound's level in each band, at its quiet and its loud moments."""
    samples, rate = opening(path)
    length = rate // FRAMES_PER_SECOND
    frames = np.resize(samples, (max(len(samples) // length, 1), length)) * np.hanning(length)
    power = np.cumsum(np.abs(np.fft.rfft(frames)) ** 2, axis=1)
    edges = np.minimum((BAND_EDGES_HZ / FRAMES_PER_SECOND).astype(int), power.shape[1] - 1)
    levels = np.log(np.abs(np.diff(power[:, edges], axis=1)) + 1e-7)
    return np.asarray(np.quantile(levels, LOUDNESS_QUANTILES, axis=0).ravel())


PRINTS: dict[str, Callable[[Path], Array]] = {"image": look, "audio": timbre}


def main() -> None:
    plan = json.loads(Path("files.json").read_text(encoding="utf-8"))
    prints = {}
    for place, path in enumerate(plan["paths"]):
        try:
            prints[place] = PRINTS[plan["kind"]](Path("raw", path))
        except (OSError, ValueError, LookupError, EOFError, SyntaxError, Image.DecompressionBombError):
            continue
    nearest: list[int | None] = [None] * len(plan["paths"])
    places, values = list(prints), np.array(list(prints.values()))
    for row, place in enumerate(places if len(places) > 1 else []):
        distances = np.abs(values - values[row]).sum(axis=1)
        distances[row] = np.inf
        nearest[place] = places[int(distances.round(6).argmin())]
    Path("neighbours.json").write_text(json.dumps(nearest), encoding="utf-8")


if __name__ == "__main__":
    main()
