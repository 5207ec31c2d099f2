"""A convolution whose filters are the typical small patches of the images or spectrograms themselves."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .data import Array

SAMPLED_PATCHES = 20_000
CLUSTERING_ROUNDS = 5
# In standard deviations of a filter's response.
FIRING_LEVEL = 1
# Added to a patch's variance, in bytes squared, so that the noise in a flat patch is not blown up.
LEAST_VARIANCE = 100
# So many responses at a time stay in the processor's cache.
BATCH_RESPONSES = 500_000


def cell_means(length: int, cells: int) -> Array:
    """A matrix that averages `length` places into overlapping cells, so that a small shift changes little."""
    centres = (np.arange(cells) + 0.5) * length / cells - 0.5
    weights = np.maximum(0, 1 - np.abs(np.arange(length) - centres[:, None]) / max(length / cells, 1))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), dtype=np.float32)


def patches_of(pictures: Array, size: int, stride: int) -> Array:
    """By (picture, down, across, value), each with its brightness and most of its contrast taken out."""
    windows = sliding_window_view(pictures, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]
    patches = np.moveaxis(windows, 1, 3).astype(np.float32, order="C")
    patches = patches.reshape(*patches.shape[:3], -1)
    patches -= patches @ np.full((patches.shape[3], 1), 1 / patches.shape[3], np.float32)
    patches /= np.sqrt(np.einsum("...i,...i", patches, patches) / patches.shape[3] + LEAST_VARIANCE)[..., None]
    return patches


def learn_filters(patches: Array, count: int) -> Array:
    """Spherical k-means on whitened patches. The whitening is folded into the filters."""
    variances, axes = np.linalg.eigh(patches.T @ patches / len(patches))
    whitening = axes / np.sqrt(variances + 0.1) @ axes.T
    white = patches @ whitening
    filters = np.random.default_rng(0).standard_normal((white.shape[1], count), np.float32)
    for _ in range(CLUSTERING_ROUNDS):
        responses = white @ filters
        filters += white.T @ (responses * (responses == responses.max(axis=1, keepdims=True)))
        filters /= np.linalg.norm(filters, axis=0)
    return np.asarray(whitening @ filters)


def patch_describer(pictures: Array, count: int, size: int, cells: tuple[int, int]) -> Callable[[Array], Array]:
    """Learns `count` filters from some pictures of bytes. Its result says how strongly each fires in each cell."""
    stride = 1 + pictures[0, 0].size // 2000
    random = np.random.default_rng(0)
    sample = patches_of(pictures[random.permutation(len(pictures))[:200]], size, stride)
    _, down, across, values = sample.shape
    filters = learn_filters(random.permutation(sample.reshape(-1, values))[:SAMPLED_PATCHES], count)
    pooling = np.kron(cell_means(down, cells[0]), cell_means(across, cells[1]))
    step = max(BATCH_RESPONSES // (down * across * count), 1)

    def describe(described: Array) -> Array:
        pooled = np.empty((len(described), len(pooling), count), np.float32)
        for start in range(0, len(described), step):
            responses = patches_of(described[start : start + step], size, stride).reshape(-1, values) @ filters
            fired = np.maximum(responses - FIRING_LEVEL, 0, out=responses)
            pooled[start : start + step] = pooling @ fired.reshape(-1, down * across, count)
        return np.sqrt(pooled.reshape(len(described), -1))

    return describe
