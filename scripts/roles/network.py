"""The network that labels a table's columns. `pipeline/study/classifier.ts` runs it.

A text is the weighted sum of its pieces' vectors. Those start from a sentence encoder's, so a word that no example has
is read like its neighbours in meaning. Several small members then each judge a column alone, and again beside what
stands out among the table's other columns. Their outputs are averaged.
"""

import base64
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

VECTOR_WIDTH = 96
OWN_WIDTH = 16
WIDTH = 128
MEMBERS = 4
VECTOR_SCALE = 3
OWN_SCALE = 2

# The pieces of several texts, where each text starts, and each piece's weight.
Bag = tuple[Tensor, Tensor, Tensor]


@dataclass
class Batch:
    """Several tables. Titles and stories have a row for each table, and the rest one for each column."""

    titles: Bag
    stories: Bag
    names: Bag
    lines: Bag
    figures: Tensor
    tables: Tensor


def normalised(state: Tensor) -> Tensor:
    return functional.layer_norm(state, state.shape[-1:])


def stored_matrix(matrix: Tensor) -> dict[str, Any]:
    steps = matrix.detach().abs().amax(1, keepdim=True) / 127
    cells = (matrix.detach() / steps).round().to(torch.int8).numpy().tobytes()
    return {"cells": base64.b64encode(cells).decode(), "steps": [float(f"{step:.4g}") for step in steps[:, 0].tolist()]}


def stored_layers(module: nn.Module) -> dict[str, Any]:
    if isinstance(module, nn.Linear):
        return {**stored_matrix(module.weight), "bias": [round(bias, 4) for bias in module.bias.tolist()]}
    return {name: stored_layers(part) for name, part in module.named_children()}


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, state: Tensor) -> Tensor:
        return state + self.down(functional.dropout(self.up(normalised(state)).relu(), 0.2, self.training))


class Member(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.alone = nn.Linear(inputs, WIDTH), Block()
        self.offer, self.context = nn.Linear(WIDTH, WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.among, self.last = Block(), nn.Linear(WIDTH, outputs)

    def forward(self, inputs: Tensor, tables: Tensor) -> Tensor:
        states = self.alone(self.first(functional.dropout(inputs, 0.1, self.training)))
        offers = self.offer(normalised(states)).relu()
        empty, rows = offers.new_zeros(int(tables[-1]) + 1, WIDTH), tables[:, None].expand_as(offers)
        pooled = [empty.scatter_reduce(0, rows, offers, how, include_self=False) for how in ("amax", "mean")]
        states = self.among(states + self.context(torch.cat(pooled, 1))[tables])
        return self.last(functional.dropout(normalised(states), 0.1, self.training))


class Network(nn.Module):
    def __init__(self, encoded: Tensor, figures: int, outputs: int) -> None:
        super().__init__()
        self.encoded = VECTOR_SCALE * encoded
        # What the examples teach of each piece beyond its meaning.
        self.own = nn.Parameter(torch.zeros(len(encoded), OWN_WIDTH))
        self.narrow = nn.Linear(encoded.shape[1] + OWN_WIDTH, VECTOR_WIDTH, bias=False)
        self.members = nn.ModuleList(Member(2 * VECTOR_WIDTH + 4 + figures, outputs) for _ in range(MEMBERS))

    def read(self, bag: Bag) -> Tensor:
        pieces, starts, weights = bag
        meant = functional.embedding_bag(pieces, self.encoded, starts, mode="sum", per_sample_weights=weights)
        kept = functional.dropout(weights, 0.3, self.training)
        own = functional.embedding_bag(pieces, self.own, starts, mode="sum", per_sample_weights=kept)
        own = OWN_SCALE * functional.dropout1d(own, 0.3, self.training)
        return self.narrow(functional.dropout(torch.cat([meant, own], 1), 0.25, self.training))

    def forward(self, batch: Batch) -> Tensor:
        """Each member's outputs for each column."""
        texts = [self.read(bag) for bag in (batch.names, batch.lines)]
        subjects = [self.read(bag)[batch.tables] for bag in (batch.titles, batch.stories)]
        cosines = [functional.cosine_similarity(text, subject)[:, None] for text in texts for subject in subjects]
        inputs = torch.cat([*texts, *cosines, batch.figures], 1)
        return torch.stack([member(inputs, batch.tables) for member in self.members])

    def stored(self) -> dict[str, Any]:
        vectors = self.narrow(torch.cat([self.encoded, OWN_SCALE * self.own], 1))
        return {"vectors": stored_matrix(vectors), "members": [stored_layers(member) for member in self.members]}
