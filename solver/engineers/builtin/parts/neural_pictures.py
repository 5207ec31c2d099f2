"""A small residual convolutional net, for images and spectrograms."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from .data import Array
from .model import Model
from .neural_encoder import DEVICE, Encoder, batch_reader, uniform

# The net halves a picture until its height is less than this.
LAST_SIDE = 6


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def warped(pictures: torch.Tensor, scales: torch.Tensor, shifts: torch.Tensor) -> torch.Tensor:
    """Each picture has a scale and a shift for across and for down. A negative scale mirrors it."""
    transforms = torch.cat([torch.diag_embed(scales), shifts[..., None]], 2)
    grid = nn.functional.affine_grid(transforms, list(pictures.shape), align_corners=False)
    return nn.functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)


def stripes(count: int, length: int, share: float) -> torch.Tensor:
    """For each of `count` pictures, marks a run of up to `share` of `length` places."""
    places = torch.linspace(-1, 1, length, device=DEVICE)
    return (places - uniform(count, 1)).abs() < uniform(count, 1).abs() * share


def picture_encoder(pictures: Array, model: Model, augment: Callable[[torch.Tensor], torch.Tensor]) -> Encoder:
    """`pictures` are bytes by (row, channel, down, across). `augment` gets them standardised."""
    read, channels, side = batch_reader(pictures, model), model.settings["channels"], pictures.shape[2]
    sample = pictures[: min(model.rows, 1000)]
    centre, spread = float(sample.mean()), float(sample.std(dtype=np.float32)) or 1
    stride = 2 if side > 48 else 1
    stem, stages, side = convolution(pictures.shape[1], channels, stride), nn.ModuleList(), -(-side // stride)
    while side >= LAST_SIDE:
        wider = min(2 * channels, 8 * model.settings["channels"])
        shrink = nn.Sequential(convolution(channels, wider), nn.MaxPool2d(2))
        stages.append(nn.ModuleList([shrink, nn.Sequential(convolution(wider, wider), convolution(wider, wider))]))
        channels, side = wider, side // 2
    layers = nn.ModuleList([stem, stages]).to(memory_format=torch.channels_last)

    def encode(rows: Array) -> torch.Tensor:
        batch = (read(rows) - centre) / spread
        if layers.training:
            with torch.autocast(DEVICE.type, enabled=False):
                batch = augment(batch)
        maps = stem(batch.contiguous(memory_format=torch.channels_last))
        for shrink, residual in stages:
            maps = shrink(maps)
            maps = maps + residual(maps)
        # Height is kept: in a spectrogram it is pitch.
        return maps.mean(3).flatten(1) / side

    return Encoder(layers, channels * side, encode)
