"""Describes images by the directions of their edges, their colours and their small patches."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from .data import Array
from .image_patches import cell_means, patch_describer
from .image_pixels import read_images
from .media_kernel import DESCRIBERS, Block
from .model import Model

GRADIENT_DIRECTIONS = 12
COLOUR_LEVELS = 4
BATCH_PIXELS = 100_000


def pooled(maps: Array, cells: int) -> Array:
    means = cell_means(maps.shape[-1], cells)
    return np.asarray(means @ maps @ means.T)


def gradient_histograms(pixels: Array) -> Array:
    down, across = np.gradient(np.sqrt(pixels.mean(axis=1, dtype=np.float32)), axis=(1, 2))
    strength, turn = np.hypot(down, across), np.arctan2(down, across) * (GRADIENT_DIRECTIONS / 2 / np.pi)
    # An edge is shared between the two nearest directions.
    lower = np.floor(turn)
    maps = np.zeros((len(pixels), GRADIENT_DIRECTIONS, *strength.shape[1:]), np.float32)
    for direction, share in ((lower, 1 - turn + lower), (lower + 1, turn - lower)):
        np.put_along_axis(maps, direction.astype(int)[:, None] % GRADIENT_DIRECTIONS, (strength * share)[:, None], 1)
    scales = [pooled(maps, cells) for cells in (2, 4, 8)]
    shares = [np.sqrt(scale / (scale.sum(axis=1, keepdims=True) + 0.3)) for scale in scales]
    return np.hstack([share.reshape(len(pixels), -1) for share in shares])


def colour_statistics(pixels: Array) -> Array:
    """A thumbnail, and how much there is of each colour."""
    count, channels = pixels.shape[:2]
    levels = COLOUR_LEVELS if channels == 3 else COLOUR_LEVELS**2
    colours = np.ravel_multi_index(tuple(np.moveaxis(pixels // (256 // levels), 1, 0)), (levels,) * channels)
    shares = np.stack([np.bincount(picture.ravel(), minlength=levels**channels) / picture.size for picture in colours])
    return np.hstack([pooled(pixels / np.float32(255), 6).reshape(count, -1), np.sqrt(shares, dtype=np.float32)])


def describe_images(paths: pd.Series, model: Model) -> list[Block]:
    pixels, facts = read_images(paths, model.settings["side"])
    # Each with its weight.
    describers: dict[Callable[[Array], Array], float] = {gradient_histograms: 1, colour_statistics: 0.3}
    if filters := model.settings["filters"]:
        cells = model.settings["cells"]
        describers[patch_describer(pixels[: model.rows], filters, model.settings["patch"], (cells, cells))] = 2

    def describe(describer: Callable[[Array], Array], batch: Array) -> Array:
        plain = describer(batch)
        if not model.settings["mirror"]:
            return plain
        # The same for an image and its mirror image.
        mirrored = describer(batch[..., ::-1])
        return np.hstack([plain + mirrored, np.abs(plain - mirrored)])

    batches = np.array_split(pixels, 1 + pixels.size // BATCH_PIXELS)
    blocks = [np.vstack([describe(describer, batch) for batch in batches]) for describer in describers]
    return [(facts, 0.02), *zip(blocks, describers.values(), strict=True)]


DESCRIBERS["image"] = describe_images
