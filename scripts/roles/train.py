"""Trains the classifier of columns. README.md has the commands."""

import argparse
import functools
import gzip
import json
import random
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn import functional

from .network import Bag, Batch, Network
from .pieces import piece_vectors, pieces_of

Table = dict[str, Any]

# In the order of `pipeline/study/meanings.ts`.
LABELS = "ketwdbxmLACNOK"
OUTCOMES = "ACNO"
# An outcome that one reviewer would publish is this much of a leak, since another might not.
UNLISTED_OUTCOME = 0.3
FOLDS = 4
EPOCHS = 8
TABLES_PER_STEP = 24
LEARNING_RATE = 0.002
INVENTED_WEIGHT = 0.5
VERDICT_WEIGHTS = {"accepted": 0.15, "leak": 1, "need": 0.5}
# The classifier is also asked before any row is read.
UNMEASURED_SHARE = 0.15
HALF_WEIGHT_PIECE = 8
SLACK = 0.05
LEAST_REPORTED_ROWS = 300
CREDIT = "Word pieces and their vectors derive from sentence-transformers/all-MiniLM-L6-v2, licensed under Apache-2.0."


class Reader:
    """Turns tables into batches. It weighs pieces and scales figures by the tables that it is first given."""

    def __init__(self, pieces: list[str], tables: list[Table]) -> None:
        places = {piece: at for at, piece in enumerate(pieces)}
        self.cut = functools.cache(lambda word: pieces_of(word, places))
        uses: Counter[int] = Counter()
        for view in (table["views"][0] for table in tables):
            words = [word for column in view["columns"] for word in column["name"] + column["line"]]
            uses.update(set(self.pieces(view["title"] + view["story"] + words)))
        rarity = np.log(len(tables) / (1 + np.array([uses[at] for at in range(len(pieces))]))).clip(0.3, 5) / 5
        self.weights = (rarity * [min(1, len(piece.lstrip("#")) / 4) for piece in pieces]).round(2)
        figures = [
            np.array([column["figures"] for table in tables for column in table["views"][0]["columns"]]),
            np.array([row for table in tables for row in table["measured"]]),
        ]
        self.centres = np.concatenate([each.mean(axis=0) for each in figures]).round(3)
        self.spreads = np.concatenate([each.std(axis=0) + 0.1 for each in figures]).round(3)

    def pieces(self, words: list[str]) -> list[int]:
        return [piece for word in words for piece in self.cut(word)]

    def bag(self, texts: list[list[str]]) -> Bag:
        cut = [self.pieces(text) for text in texts]
        counts = torch.tensor([len(each) for each in cut])
        starts, owners = counts.cumsum(0) - counts, torch.repeat_interleave(counts)
        pieces = torch.tensor([piece for each in cut for piece in each], dtype=torch.long)
        places = torch.arange(len(pieces)) - starts[owners]
        weights = torch.tensor(self.weights[pieces.numpy()]).float() / (1 + places / HALF_WEIGHT_PIECE)
        return pieces, starts, weights / torch.full([len(cut)], SLACK).index_add(0, owners, weights**2).sqrt()[owners]

    def figures(self, table: Table, view: Table, is_measured: bool) -> Tensor:
        known = np.array([column["figures"] for column in view["columns"]])
        if is_measured:
            known = np.hstack([known, np.array(table["measured"])[view["order"]]])
        width = known.shape[1]
        scaled = np.zeros((len(known), len(self.centres) + 1), np.float32)
        scaled[:, :width], scaled[:, -1] = (known - self.centres[:width]) / self.spreads[:width], is_measured
        return torch.from_numpy(scaled)

    def batch(self, shown: list[tuple[Table, Table, bool]]) -> Batch:
        """Each table comes in one of its views, with or without what its rows show."""
        views = [view for _, view, _ in shown]
        columns = [column for view in views for column in view["columns"]]
        return Batch(
            titles=self.bag([view["title"] for view in views]),
            stories=self.bag([view["story"] for view in views]),
            names=self.bag([column["name"] for column in columns]),
            lines=self.bag([column["line"] for column in columns]),
            figures=torch.cat([self.figures(*each) for each in shown]),
            tables=torch.repeat_interleave(torch.tensor([len(view["columns"]) for view in views])),
        )


def lend_figures(tables: list[Table]) -> None:
    """An invented column has no rows, so it takes the figures of a real one that has its label and shape."""
    measured, pairs = defaultdict(list), defaultdict(list)
    for table in (table for table in tables if "source" in table):
        for label, shape, figures in zip(table["labels"], table["shapes"], table["measured"], strict=True):
            measured[label, shape].append(figures)
            measured[None, shape].append(figures)
        for review in (review for review in table["reviews"] if table["labels"][review["at"]] == "N"):
            for pair in review["pairs"]:
                pairs[table["labels"][pair["at"]]].append(pair)
    for table in (table for table in tables if "source" not in table):
        kinds = list(zip(table["labels"], table["shapes"], strict=True))
        table["measured"] = [random.choice(measured[kind] or measured[None, kind[1]]) for kind in kinds]
        lent = [{**random.choice(pairs[label]), "at": at} for at, (label, _) in enumerate(kinds) if label != "k"]
        table["reviews"] = [
            {"at": at, "isAccepted": True, "pairs": [pair for pair in lent if pair["at"] != at]}
            for at, (label, _) in enumerate(kinds)
            if label == "N"
        ]


def verdicts(outputs: Tensor, table: Table, view: Table) -> dict[str, tuple[Tensor, Tensor]]:
    """The logits and the truths of what a reviewer said: of each target, and of each column beside an accepted one."""
    outputs, labels = outputs[..., torch.tensor(view["order"]).argsort(), :], table["labels"]
    reviews = table["reviews"]
    pairs = [(review["at"], pair) for review in reviews for pair in review["pairs"]]
    found = {}
    if reviews:
        accepted = outputs[..., [review["at"] for review in reviews], len(LABELS)]
        found["accepted"] = accepted, torch.tensor([float(review["isAccepted"]) for review in reviews])
    if pairs:
        targets = outputs[..., [at for at, _ in pairs], : len(LABELS)].detach().softmax(-1)
        figures = torch.tensor([pair["card" if view["hasCard"] else "bare"] for _, pair in pairs])
        inputs = torch.cat([figures.expand(*targets.shape[:-1], -1), targets[..., [LABELS.index("N")]]], -1)
        leak, need = outputs[..., [pair["at"] for _, pair in pairs], len(LABELS) + 1 :].chunk(2, -1)
        said = [(pair.get("said"), labels[pair["at"]] in OUTCOMES) for _, pair in pairs]
        leaks = [{"hide": 1, "need": 0}.get(word, UNLISTED_OUTCOME * is_outcome) for word, is_outcome in said]
        found["leak"] = (leak * inputs).sum(-1), torch.tensor(leaks).float()
        found["need"] = (need * inputs).sum(-1), torch.tensor([float(word == "need") for word, _ in said])
    return found


def loss_of(network: Network, reader: Reader, tables: list[Table]) -> Tensor:
    views = [random.choices(table["views"], [view["weight"] for view in table["views"]])[0] for table in tables]
    shown = [(table, view, random.random() > UNMEASURED_SHARE) for table, view in zip(tables, views, strict=True)]
    outputs = network(reader.batch(shown)).split([len(table["labels"]) for table in tables], 1)
    losses = []
    for (table, view, is_measured), own in zip(shown, outputs, strict=True):
        labels = torch.tensor([LABELS.index(table["labels"][at]) for at in view["order"]])
        loss = functional.cross_entropy(own[..., : len(LABELS)].mT, labels.expand(len(own), -1))
        for name, (logits, truths) in verdicts(own, table, view).items() if is_measured else []:
            error = functional.binary_cross_entropy_with_logits(logits, truths.expand_as(logits))
            loss = loss + VERDICT_WEIGHTS[name] * error
        # A wide table would otherwise count for many.
        losses.append(loss * len(labels) ** 0.5 * (1 if "source" in table else INVENTED_WEIGHT))
    return torch.stack(losses).mean()


def train(network: Network, reader: Reader, tables: list[Table]) -> None:
    starts = range(0, len(tables), TABLES_PER_STEP)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, EPOCHS * len(starts), pct_start=0.1)
    for _ in range(EPOCHS):
        random.shuffle(tables)
        for start in starts:
            optimiser.zero_grad()
            loss_of(network, reader, tables[start : start + TABLES_PER_STEP]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()


def report(network: Network, reader: Reader, tables: list[Table]) -> None:
    network.eval().requires_grad_(False)
    firsts = []
    judged: dict[str, list[tuple[bool, float]]] = defaultdict(list)
    for table in tables:
        view = table["views"][0]
        outputs = network(reader.batch([(table, view, True)])).mean(0)
        chances = outputs[:, : len(LABELS)].softmax(1)[:, LABELS.index("N")]
        usable = [(float(chances[at]), table["labels"][at] == "N") for at in np.flatnonzero(table["usable"])]
        if any(is_natural for _, is_natural in usable):
            firsts.append(max(usable)[1])
        for name, (logits, truths) in verdicts(outputs, table, view).items():
            judged[name] += zip((truths == 1).tolist(), logits.tolist(), strict=True)
    print(f"The natural target comes first in {sum(firsts)} of {len(firsts)} tables.")
    for name, cases in judged.items():
        print(f"Average precision of {name}: {average_precision_score(*zip(*cases, strict=True)):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("examples", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument(
        "--without", type=int, choices=range(FOLDS), help="leave out a fold of packages, and test on it"
    )
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    held: list[Table] = []
    tables: list[Table] = []
    for table in map(json.loads, arguments.examples.read_text().splitlines()):
        is_held = "source" in table and zlib.crc32(table["source"][::-1].encode()) % FOLDS == arguments.without
        (held if is_held else tables).append(table)

    lend_figures(tables)
    pieces, vectors = piece_vectors()
    reader = Reader(pieces, tables)
    pair = next(pair for table in tables for review in table["reviews"] for pair in review["pairs"])
    network = Network(torch.tensor(vectors), len(reader.centres) + 1, len(LABELS) + 1 + 2 * (len(pair["card"]) + 1))
    train(network, reader, tables)
    if held:
        report(network, reader, [table for table in held if table["rows"] >= LEAST_REPORTED_ROWS])
    scales = {name: getattr(reader, name).tolist() for name in ("weights", "centres", "spreads")}
    model = {"format": 3, "credit": CREDIT, "pieces": pieces, **scales, **network.stored()}
    arguments.model.write_bytes(gzip.compress(json.dumps(model, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    main()
