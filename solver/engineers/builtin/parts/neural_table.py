"""Embeds a table's categories, and its numbers as waves of learned frequencies, which lets a net follow sharp steps."""

import numpy as np
import torch
from torch import nn

from .data import Array
from .model import Model
from .neural_encoder import ENCODERS, Encoder, batch_reader
from .table_model import TableModel, bell_shaped

WAVES = 16
NUMBER_WIDTH = 4
CATEGORY_WIDTH = 8
RAREST_CATEGORY = 3


def number_encoder(columns: list[Array], model: Model) -> Encoder:
    scaled = [bell_shaped(values, model.rows, 0.5) for values in columns]
    read, count = batch_reader(np.column_stack(scaled).astype(np.float32), model), len(columns)
    layers = nn.ParameterDict()
    layers["frequency"] = torch.randn(count, WAVES) * 2 * torch.pi * model.settings["frequency"]
    layers["phase"] = torch.rand(count, WAVES) * 2 * torch.pi
    layers["mix"] = torch.randn(count, WAVES, NUMBER_WIDTH) / WAVES

    def encode(rows: Array) -> torch.Tensor:
        numbers = read(rows)
        waves = torch.cos(numbers[..., None] * layers["frequency"] + layers["phase"])
        return torch.cat([numbers, torch.einsum("rcw,cwe->rce", waves, layers["mix"]).flatten(1)], 1)

    return Encoder(layers, count * (1 + NUMBER_WIDTH), encode)


def category_encoder(columns: list[Array], model: Model) -> Encoder:
    """All columns share one table of embeddings, in which 0 stands for any rare category."""
    numbered, size = [], 1
    for codes in columns:
        common = np.bincount(codes[: model.rows], minlength=codes.max() + 1) >= RAREST_CATEGORY
        numbered.append(np.where(common, size + np.cumsum(common) - 1, 0)[codes])
        size += int(common.sum())
    read, embedding = batch_reader(np.column_stack(numbered), model), nn.Embedding(size, CATEGORY_WIDTH, padding_idx=0)
    embedding.weight.data *= 0.1
    return Encoder(embedding, len(columns) * CATEGORY_WIDTH, lambda rows: embedding(read(rows)).flatten(1))


def table_encoders(model: TableModel) -> list[Encoder]:
    numbers = list(model.table.numbers.values())
    gaps = [np.isnan(values).astype(int) for values in numbers if np.isnan(values).any()]
    categories = [*model.table.categories.values(), *gaps]
    return [number_encoder(numbers, model), *([category_encoder(categories, model)] if categories else [])]


ENCODERS.append(table_encoders)
