"""What a neural net is made of: an encoder for each kind of column, on the GPU if there is one."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn

from .data import Array
from .model import Model
from .table_model import TableModel

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"
Reader = Callable[[Array], torch.Tensor]


@dataclass
class Encoder:
    layers: nn.Module
    width: int
    # From row numbers to `width` values for each.
    encode: Reader


# Each part adds itself here, so that a script holds only the encoders that its task needs.
ENCODERS: list[Callable[[TableModel], list[Encoder]]] = []


def batch_reader(values: Array, model: Model) -> Reader:
    """The values stay on the device if they fit in `residentMb`. Otherwise they are sent a batch at a time."""
    stored = torch.from_numpy(values)
    if ON_GPU and torch.cuda.memory_allocated() + values.nbytes < model.settings["residentMb"] * 2**20:
        stored = stored.to(DEVICE)
    return lambda rows: stored[torch.from_numpy(rows).to(stored.device, non_blocking=True)].to(DEVICE)


def uniform(*shape: int) -> torch.Tensor:
    """Between -1 and 1."""
    return torch.empty(shape, device=DEVICE).uniform_(-1, 1)
