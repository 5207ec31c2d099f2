"""Describes clips by the course of their cepstra, their statistics over time and the small patches of their maps."""

import numpy as np
import pandas as pd
from scipy.fft import dct

from .audio_maps import read_clips
from .data import Array
from .image_patches import cell_means, patch_describer
from .linear import standardised
from .media_kernel import DESCRIBERS, Block
from .model import Model

CEPSTRA = 16
PITCH_CELLS = 5
BATCH_CLIPS = 500


def cepstra_of(maps: Array) -> Array:
    """Weighted so that the finer ones are not lost beside loudness and slope."""
    weights = np.sqrt(np.arange(1, CEPSTRA + 1, dtype=np.float32))[:, None]
    return np.asarray(dct(maps[:, 0].astype(np.float32), axis=1, norm="ortho")[:, :CEPSTRA] * weights)


def cepstral_course(maps: Array) -> Array:
    """Taking out each clip's mean takes out much of the voice and the microphone."""
    cepstra = cepstra_of(maps)
    course = (cepstra - cepstra.mean(axis=2, keepdims=True)) @ cell_means(maps.shape[3], 10).T
    return np.asarray(course.reshape(len(maps), -1))


def sound_statistics(maps: Array) -> Array:
    """What a clip is like whenever things happen in it."""
    tracks = np.concatenate([maps[:, 0], cepstra_of(maps)], axis=1)
    changes = [np.abs(tracks[..., lag:] - tracks[..., :-lag]).mean(axis=2) for lag in (1, 4)]
    return np.hstack([tracks.mean(axis=2), tracks.std(axis=2), tracks.max(axis=2), *changes])


def describe_clips(paths: pd.Series, model: Model) -> list[Block]:
    settings = model.settings
    maps, facts = read_clips(paths, settings["frames"], settings["trim"])
    batches = np.array_split(maps, 1 + len(maps) // BATCH_CLIPS)
    statistics = np.vstack([sound_statistics(batch) for batch in batches])
    blocks: list[Block] = [(standardised(np.hstack([statistics, facts]), model.rows), 0.5)]
    # With one moment, it does not matter when in a clip a sound comes.
    if settings["moments"] > 1:
        blocks.append((np.vstack([cepstral_course(batch) for batch in batches]), 1))
    if settings["filters"]:
        cells = PITCH_CELLS, settings["moments"]
        blocks.append((patch_describer(maps[: model.rows], settings["filters"], settings["patch"], cells)(maps), 2))
    return blocks


DESCRIBERS["audio"] = describe_clips
