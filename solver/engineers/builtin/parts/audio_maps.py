"""Reads a column of sound clips, of any lengths, rates and channels, into log-mel maps of one size."""

import struct
from functools import cache

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from .data import INPUT, Array
from .image_patches import cell_means
from .media_columns import report_unread

MAP_BANDS = 40
WINDOW_SECONDS = 0.025
HOP_SECONDS = 0.01
LONGEST_CLIP_SECONDS = 30
HIGHEST_HERTZ = 11_025
SAMPLED_CLIPS = 32
FEWEST_FRAMES = 16
# A map's bytes span so many decibels below its loudest point.
RANGE_DECIBELS = 80
SILENCE_DECIBELS = -140


def decode(path: str) -> tuple[int, Array]:
    try:
        import soundfile
    except ImportError:
        from scipy.io import wavfile

        rate, samples = wavfile.read(INPUT / path)
        full_scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * samples.itemsize - 1)
        return rate, samples[: rate * LONGEST_CLIP_SECONDS] / full_scale
    with soundfile.SoundFile(INPUT / path) as clip:
        return clip.samplerate, clip.read(clip.samplerate * LONGEST_CLIP_SECONDS, "float32")


def open_clip(path: object) -> tuple[int, Array] | None:
    """The rate and one channel of samples, or None for a file that is missing, unreadable or empty."""
    try:
        rate, samples = decode(str(path))
    except (OSError, ValueError, RuntimeError, struct.error):
        return None
    if not len(samples):
        return None
    mono = np.nan_to_num(samples.reshape(len(samples), -1).mean(axis=1, dtype=np.float32))
    return rate, mono - mono.mean()


@cache
def mel_filters(rate: int, window: int, top_hertz: float) -> Array:
    """The bands are the same at every rate, so clips of different rates can be compared."""
    mels = np.log1p(np.fft.rfftfreq(window, 1 / rate) / 700)
    centres, width = np.linspace(0, np.log1p(top_hertz / 700), MAP_BANDS + 2, retstep=True)
    return np.asarray(np.maximum(0, 1 - np.abs(mels - centres[1:-1, None]) / width) / window**2, dtype=np.float32)


def mel_power(rate: int, samples: Array, top_hertz: float, trim_decibels: float) -> Array:
    """By (band, frame), without the quiet at either end."""
    window = max(int(rate * WINDOW_SECONDS), 16)
    frames = sliding_window_view(np.pad(samples, window // 2), window)[:: max(int(rate * HOP_SECONDS), 1)]
    power = mel_filters(rate, window, top_hertz) @ np.abs(rfft(frames * np.hanning(window).astype(np.float32))).T ** 2
    loudness = power.sum(axis=0)
    loud = np.flatnonzero(loudness >= loudness.max() * 10 ** (-trim_decibels / 10))
    return np.asarray(power[:, loud[0] : loud[-1] + 1])


def read_clips(paths: pd.Series, most_frames: int, trim_decibels: float) -> tuple[Array, Array]:
    """Maps as bytes by (row, 1, band, frame), each stretched to the usual length. Beside them, for each clip, whether
    it was read and what the map leaves out: its length and loudness."""
    sample = [clip for path in paths.dropna().head(SAMPLED_CLIPS) if (clip := open_clip(path))]
    top_hertz = min(float(np.median([rate / 2 for rate, _ in sample] or [HIGHEST_HERTZ])), HIGHEST_HERTZ)
    usual = np.median([mel_power(*clip, top_hertz, trim_decibels).shape[1] for clip in sample] or [0])
    frames = int(np.clip(usual, FEWEST_FRAMES, most_frames))
    maps, facts = np.zeros((len(paths), 1, MAP_BANDS, frames), np.uint8), np.zeros((len(paths), 3), np.float32)
    for row, path in enumerate(paths):
        if clip := open_clip(path):
            decibels = 10 * np.log10(mel_power(*clip, top_hertz, trim_decibels) + 10 ** (SILENCE_DECIBELS / 10))
            floor = max(decibels.max() - RANGE_DECIBELS, SILENCE_DECIBELS)
            levels = np.maximum(decibels - floor, 0) / RANGE_DECIBELS
            maps[row, 0] = 255 * levels @ cell_means(levels.shape[1], frames).T
            facts[row] = 1, np.log(levels.shape[1]), decibels.max()
    report_unread(paths, facts[:, 0])
    return maps, facts
