"""Describes a clip by its log-mel spectrogram, stretched to a fixed length."""

import numpy as np
import soundfile

from .data import INPUT, Array
from .features import MEDIA_READERS

MEL_BANDS = 24
CLIP_SEGMENTS = 8
MAX_CLIP_SECONDS = 30


def log_mel(samples: Array, rate: int) -> Array:
    window = max(int(rate * 0.032), 16)
    padded = np.pad(samples, (0, max(window * CLIP_SEGMENTS - len(samples), 0)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[:: window // 2]
    power = np.abs(np.fft.rfft(frames * np.hanning(window))) ** 2
    mels = np.log1p(np.fft.rfftfreq(window, 1 / rate) / 700)
    centres, width = np.linspace(0, mels[-1], MEL_BANDS + 2, retstep=True)
    filters = np.maximum(0, 1 - np.abs(mels[:, None] - centres[None, 1:-1]) / width)
    return np.asarray(np.log(power @ filters + 1e-8))


def describe_audio(path: str) -> Array:
    with soundfile.SoundFile(INPUT / path) as clip:
        samples = clip.read(clip.samplerate * MAX_CLIP_SECONDS, always_2d=True).mean(axis=1)
        spectrogram = log_mel(samples, clip.samplerate)
    level = spectrogram.mean(axis=0)
    shape = [segment.mean(axis=0) - level for segment in np.array_split(spectrogram, CLIP_SEGMENTS)]
    return np.concatenate(
        [level - level.mean(), spectrogram.std(axis=0), *shape, [level.mean(), np.log(len(spectrogram))]]
    )


MEDIA_READERS["audio"] = describe_audio
