"""Describes an image by a thumbnail, its colours and the directions of its edges."""

import numpy as np
from PIL import Image

from .data import INPUT, Array
from .features import MEDIA_READERS

IMAGE_SIDE = 32
EDGE_CELLS = 6
EDGE_DIRECTIONS = 8


def edge_histograms(grey: Array) -> Array:
    down, across = np.gradient(grey)
    direction = (np.arctan2(down, across) % np.pi / np.pi * EDGE_DIRECTIONS).astype(int) % EDGE_DIRECTIONS
    cell = np.arange(IMAGE_SIDE) * EDGE_CELLS // IMAGE_SIDE
    bins = (cell[:, None] * EDGE_CELLS + cell[None, :]) * EDGE_DIRECTIONS + direction
    strength = np.bincount(bins.ravel(), np.hypot(down, across).ravel(), EDGE_CELLS**2 * EDGE_DIRECTIONS)
    return np.asarray(np.sqrt(strength / (strength.sum() + 1e-9)))


def describe_image(path: str) -> Array:
    with Image.open(INPUT / path) as image:
        small = image.convert("RGB").resize((IMAGE_SIDE, IMAGE_SIDE), Image.Resampling.BILINEAR)
    pixels = np.asarray(small) / 255
    thumbnail = np.asarray(small.convert("L").resize((8, 8), Image.Resampling.BOX)) / 255
    colours = [np.histogram(pixels[..., channel], 8, (0, 1))[0] / IMAGE_SIDE**2 for channel in range(3)]
    return np.concatenate([thumbnail.ravel(), *colours, edge_histograms(pixels.mean(axis=2))])


MEDIA_READERS["image"] = describe_image
