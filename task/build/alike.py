"""Finds the pictures that look like copies of one another: resized, turned, mirrored, cropped, or shot a moment later.
A sound is compared by its spectrogram.

Reads list/alike.jsonl: one {"kind", "path"} for each file. Writes alike.jsonl, which has pairs of paths, "one" and
"other", with their "likeness" from 0 to 1. It never sees a label.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter

Array = NDArray[Any]
Prints = tuple[float, Array, Array]

SIDE = 16
SOUND_SECONDS = 10
BAND_EDGES_HZ = np.geomspace(150, 3800, SIDE + 1)
COLOUR_SIDE = 64
COLOUR_BUCKETS = 1024
# A picture with fewer colours than this, as any grey one has, shares them with unrelated pictures.
LEAST_COLOURS = 40
# Prints are whole numbers, which multiply exactly, so that every machine finds the same pairs.
UNIT = 1024
# For shapes and for colours: the likeness that is enough by itself, and that which is enough if it stands out.
LEAST_LIKENESS = {"shape": (0.9, 0.7), "colour": (0.985, 0.93)}
# A pair stands out if it is this much nearer than the picture at the reference rank.
STANDING_OUT = 0.45
REFERENCE_RANK = 12
MOST_PAIRS_PER_FILE = 4
# A copy is about as bright as its original, so a picture is compared only with this many on either side by brightness.
REACH = 1500
FILES_AT_ONCE = 128


def whole(values: Array) -> Array:
    return np.asarray(np.round(UNIT * values / max(float(np.linalg.norm(values)), 1e-9)), np.int16)


def picture_prints(path: str) -> Prints:
    """A picture's brightness, its coarse edges, and how much it has of each colour."""
    with Image.open(path) as image:
        image.draft(None, (COLOUR_SIDE, COLOUR_SIDE))
        plain = image.convert("F" if image.mode.startswith("I") else "RGB")
    grey = np.asarray(plain.convert("F").resize((SIDE, SIDE), Image.Resampling.BOX), np.float64)
    edges = np.round(grey - gaussian_filter(grey, 1.5), 3)
    levels = np.asarray(plain.resize((COLOUR_SIDE,) * 2, Image.Resampling.NEAREST).convert("RGB"), np.int64) >> 4
    buckets = (levels @ np.array([331, 37, 1])).ravel() % COLOUR_BUCKETS
    # The roots keep one strong edge or one background from outweighing the rest.
    colours = np.sqrt(np.bincount(buckets, minlength=COLOUR_BUCKETS) / buckets.size)
    is_colourful = colours.sum() ** 2 >= LEAST_COLOURS
    return float(grey.mean()), whole(np.sign(edges) * np.sqrt(np.abs(edges))), whole(colours * is_colourful)


def sound_prints(path: str) -> Prints:
    """A sound's pitch, and how each band swells and fades. What is steady only tells its kind."""
    with soundfile.SoundFile(path) as file:
        rate = file.samplerate
        samples = file.read(rate * SOUND_SECONDS, "float64", always_2d=True).mean(axis=1)
    length = max(len(samples) // SIDE, 1)
    size = max(length, rate // 20)
    spectra = np.abs(np.fft.rfft(np.resize(samples, (SIDE, length)) * np.hanning(length), size)) ** 2
    edges = np.minimum((BAND_EDGES_HZ * size / rate).astype(int), spectra.shape[1] - 1)
    power = np.abs(np.diff(np.cumsum(spectra, axis=1)[:, edges], axis=1))
    levels = np.log(power + 1e-5 * power.mean() + 1e-30)
    changes = np.round(np.diff(np.diff(levels, axis=0, prepend=levels[:1]), axis=1, prepend=0), 3)
    pitch = float(levels.mean(axis=0) @ np.linspace(-1, 1, SIDE))
    return pitch, whole(np.sign(changes) * np.sqrt(np.abs(changes))), np.zeros(COLOUR_BUCKETS, np.int16)


PRINTS: dict[str, Callable[[str], Prints]] = {"image": picture_prints, "audio": sound_prints}


def products(asked: Array, known: Array) -> Array:
    return np.asarray(asked.reshape(len(asked), -1).astype(np.float32) @ known.T / UNIT**2)


def close_pairs(likeness: Array, offset: int, enough: float, least: float) -> Iterator[tuple[int, int, float]]:
    """Row `n` of `likeness` is the picture of column `n + offset`."""
    for row, values in enumerate(likeness):
        values[row + offset] = -1
        reference = np.sort(values)[-REFERENCE_RANK] if len(values) > 2 * REFERENCE_RANK else 1
        close = np.flatnonzero(values >= min(enough, max(least, 1 - STANDING_OUT * (1 - reference))))
        for column in close[np.argsort(-values[close], kind="stable")[:MOST_PAIRS_PER_FILE]]:
            yield row + offset, int(column), float(values[column] - least) / (1 - least)


def pairs_among(paths: list[str], prints_of: Callable[[str], Prints]) -> Iterator[tuple[str, str, float]]:
    brightness = np.zeros(len(paths))
    shapes, colours = np.zeros((len(paths), SIDE, SIDE), np.int16), np.zeros((len(paths), COLOUR_BUCKETS), np.int16)
    for file, path in enumerate(paths):
        brightness[file], shapes[file], colours[file] = prints_of(path)
    order = np.argsort(brightness.round(3), kind="stable")
    for start in range(0, len(paths), FILES_AT_ONCE):
        first = max(start - REACH, 0)
        asked, near = order[start : start + FILES_AT_ONCE], order[first : start + FILES_AT_ONCE + REACH]
        known = shapes[near].reshape(len(near), -1).astype(np.float32)
        by_shape = np.full((len(asked), len(near)), -1, np.float32)
        for side in (shapes[asked], shapes[asked][:, ::-1]):
            for turns in range(4):
                np.maximum(by_shape, products(np.rot90(side, turns, (1, 2)), known), out=by_shape)
        by_colour = products(colours[asked], colours[near].astype(np.float32))
        for name, likeness in (("shape", by_shape), ("colour", by_colour)):
            for one, other, value in close_pairs(likeness, start - first, *LEAST_LIKENESS[name]):
                yield paths[near[one]], paths[near[other]], value


def main() -> None:
    with open("list/alike.jsonl", encoding="utf-8") as lines:
        entries = [json.loads(line) for line in lines]
    paths = [entry["path"] for entry in entries]
    with open("alike.jsonl", "w", encoding="utf-8") as results:
        for one, other, likeness in pairs_among(paths, PRINTS[entries[0]["kind"]]):
            print(json.dumps({"one": one, "other": other, "likeness": round(likeness, 4)}), file=results)


if __name__ == "__main__":
    main()
