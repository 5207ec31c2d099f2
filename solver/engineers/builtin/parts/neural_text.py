"""Embeds texts as weighted bags of words, pairs of words and runs of letters."""

import torch
from torch import nn

from .data import Array
from .neural_encoder import DEVICE, ENCODERS, Encoder
from .table_model import TableModel
from .words import word_matrix


def text_encoders(model: TableModel) -> list[Encoder]:
    settings = model.settings
    bags = word_matrix(model.table, model.rows, settings["letters"]).astype("float32")
    embedding = nn.EmbeddingBag(bags.shape[1], settings["width"], mode="sum", include_last_offset=True)
    embedding.weight.data *= 0.02
    finish = nn.Sequential(nn.GELU(), nn.Dropout(settings["dropout"]))

    def encode(rows: Array) -> torch.Tensor:
        batch = bags[rows]
        terms, offsets, weights = (
            torch.from_numpy(part).to(DEVICE) for part in (batch.indices, batch.indptr, batch.data)
        )
        return finish(embedding(terms, offsets, nn.functional.dropout(weights, settings["dropout"], finish.training)))

    return [Encoder(nn.ModuleList([embedding, finish]), settings["width"], encode)]


ENCODERS.append(text_encoders)
