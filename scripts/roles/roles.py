"""Learns the roles of columns.

A kernel ridge regression over the vectors of word pieces scores each piece for each label, so a word that no example
has is scored like its neighbours in meaning. Only those scores are shipped. A logistic regression then weighs the
scores of a column's name and line, and what its whole name has been elsewhere, against its figures.
`pipeline/study/classifier.ts` repeats both steps.
"""

import base64
import functools
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from scipy import linalg, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

Array = np.typing.NDArray[Any]

ROLES = ["key", "entity", "time", "weight", "design", "trait", "measurement", "outcome", "text"]
FLAGS = ["natural", "after", "known", "lag", "censored"]
INPUTS = ["design", "trait", "measurement"]
LABELS = ROLES + FLAGS
OUTCOME, NATURAL = LABELS.index("outcome"), LABELS.index("natural")
FOLDS = 6
RIDGE = 5
OWN_SIMILARITY = 0.15
HALF_WEIGHT_WORD = 8
SHORTEST_WORD = 3
ENDING_WORTH = 0.75
COMMON_PIECE = 150
SCALE = 4
RANKING_FIGURES = 3
PHRASE_WEIGHT = 3
OUTCOME_WEIGHT = 2
UNSEEN_USES = 2
FIRST_TOKEN, LAST_TOKEN = 101, 102


def piece_vectors() -> tuple[list[str], Array]:
    """What the encoder makes of each word piece on its own."""
    vocabulary = Path(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "vocab.txt")).read_text().split("\n")
    tokens = [at for at, piece in enumerate(vocabulary) if re.fullmatch(r"(##)?[a-z]+|\d", piece)]
    encoder = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    batches = []
    for start in range(0, len(tokens), 512):
        ids = np.array([[FIRST_TOKEN, token, LAST_TOKEN] for token in tokens[start : start + 512]])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        batches.append(encoder.run(None, inputs)[0].mean(axis=1))
    return [vocabulary[token] for token in tokens], np.concatenate(batches)


def pieces_of(word: str, places: dict[str, int]) -> list[str]:
    """The cut into the longest pieces. Names such as `hrwage` run words together, so a word may follow another."""
    best: list[tuple[float, list[str]]] = [(0, [])]
    for end in range(1, len(word) + 1):
        cuts = []
        for start in range(end):
            part, (worth, pieces) = word[start:end], best[start]
            if part in places and (start == 0 or len(part) >= SHORTEST_WORD):
                cuts.append((worth + len(part) ** 2, [*pieces, part]))
            elif start > 0 and f"##{part}" in places:
                cuts.append((worth + ENDING_WORTH * len(part) ** 2, [*pieces, f"##{part}"]))
        best.append(max(cuts, key=lambda cut: cut[0]))
    return best[-1][1]


def bags(texts: list[list[str]], places: dict[str, int]) -> Any:
    """A row of unit length for each text, in which early words weigh more."""
    cut = functools.cache(lambda word: pieces_of(word, places))
    bag = sparse.lil_matrix((len(texts), len(places)), dtype=np.float32)
    for row, words in enumerate(texts):
        weights = [1 / (1 + at / HALF_WEIGHT_WORD) for at in range(len(words))]
        for word, weight in zip(words, weights, strict=True):
            lengths = [len(piece.lstrip("#")) for piece in cut(word)]
            for piece, length in zip(cut(word), lengths, strict=True):
                bag[row, places[piece]] += weight * length / math.hypot(*lengths) / math.hypot(*weights)
    return bag.tocsr()


def piece_scores(bag: Any, vectors: Array, truth: Array, weights: Array, subsets: list[Array]) -> list[Array]:
    """For each subset of the examples, every piece's score for each label as learnt from that subset."""
    damping = 1 / (1 + np.asarray((bag > 0).sum(axis=0), dtype=np.float32).T / COMMON_PIECE / 2)
    seen = np.unique(bag.indices)
    centred = vectors - vectors.mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    kernel = np.maximum(unit @ unit[seen].T, 0) ** 2
    kernel[seen, np.arange(len(seen))] += OWN_SIMILARITY
    kernel *= damping * damping[seen].T
    bag = bag[:, seen]
    scores = []
    for rows in subsets:
        # There are fewer pieces than examples, so the system is solved over the pieces.
        weighted = bag[rows].T.multiply(weights[rows]).tocsr()
        system = (weighted @ bag[rows]).astype(np.float32) @ kernel[seen] + RIDGE * np.eye(len(seen), dtype=np.float32)
        dual = linalg.solve(
            system, (weighted @ (truth[rows] - np.average(truth[rows], 0, weights[rows]))).astype(np.float32)
        )
        scores.append(SCALE * kernel @ dual)
    return scores


def whole_names(spelled: Array, outcomes: Array, weights: Array) -> dict[str, list[float]]:
    """How surely each name is an outcome, and how surely not. Words alone blur `sale price` with `price index`."""
    names, at = np.unique(spelled, return_inverse=True)
    counts = np.column_stack([np.bincount(at, weights * side) for side in (outcomes, 1 - outcomes)])
    shares = SCALE * counts / (counts.sum(axis=1, keepdims=True) + UNSEEN_USES)
    return dict(zip(names.tolist(), shares.round(2).tolist(), strict=True))


def figures_of(examples: list[dict[str, Any]], truth: Array, real: Array, folds: Array) -> Array:
    """An invented column has no rows, so it borrows the figures of a real one that has its role."""
    random = np.random.default_rng(0)
    role = truth[:, : len(ROLES)].argmax(axis=1)
    figures = []
    for at in range(len(examples)):
        lender = at
        if not real[at]:
            alike = real & (role == role[at])
            near = alike & (folds == folds[at])
            lender = random.choice(np.flatnonzero(near if near.any() else alike))
        figures.append(examples[lender]["figures"])
    return np.array(figures)


def shared_out(truth: Array, vague: Array, logits: Array) -> Array:
    """Shares the label `input` among its kinds, as the logits do."""
    kinds = np.array([LABELS.index(role) for role in INPUTS])
    shared = truth.copy()
    shared[np.ix_(vague, kinds)] = special.softmax(logits[np.ix_(vague, kinds)], axis=1)
    return shared


def fit(inputs: Array, truth: Array, real: Array) -> Array:
    """A row for each label: its weights, and then its intercept. Invented columns have an intercept of their own."""
    marked = np.column_stack([inputs, 3 * ~real])
    weights = np.where(real, 0.25, 0.7)
    placeless = marked.copy()
    placeless[:, -1 - RANKING_FIGURES : -1] = 0
    # A column that is labelled only as an input counts for each of that role's kinds, by its share.
    rows, roles = np.nonzero(truth[:, : len(ROLES)])
    problems = [(placeless[rows], roles, weights[rows] * truth[rows, roles])]
    for flag in range(len(ROLES), len(LABELS)):
        problems.append((marked if flag == NATURAL else placeless, truth[:, flag], weights))
    models = [LogisticRegression(C=0.6, max_iter=500).fit(*problem) for problem in problems]
    return np.vstack([np.column_stack([model.coef_[:, :-1], model.intercept_]) for model in models])


def report(kind: str, logits: Array, truth: Array, tables: Array) -> None:
    roles = logits[:, : len(ROLES)]
    scores = np.column_stack([roles - np.logaddexp.reduce(roles, axis=1, keepdims=True), logits[:, len(ROLES) :]])
    ranked = [truth[tables == table][np.argsort(-logits[tables == table, NATURAL]), NATURAL] for table in set(tables)]
    first, three = (np.mean([ranks[:count].any() for ranks in ranked if ranks.any()]) for count in (1, 3))
    print(f"{kind}: natural target first {first:.2f}, among three {three:.2f}")
    precisions = (
        f"{label} {average_precision_score(truth[:, at] == 1, scores[:, at]):.2f}"
        for at, label in enumerate(LABELS)
        if label not in INPUTS
    )
    print("  average precision:", ", ".join(precisions))


def train_roles(examples: list[dict[str, Any]], folds: Array) -> tuple[list[dict[str, Any]], Array]:
    """A model without each fold and then one with all, and each example's logits from the one that lacks its fold."""
    kinds, tables = (np.array([example[key] for example in examples]) for key in ("kind", "table"))
    real, phrases = ~np.isin(kinds, ["invented", "invented bare", "phrase"]), kinds == "phrase"
    # These views differ from others only in their figures.
    moved = np.isin(kinds, ["plain", "moved", "moved bare"])
    truth = np.array([[label in example["labels"] for label in LABELS] for example in examples], dtype=float)
    truth[~real, NATURAL] = truth[~real, OUTCOME]
    vague = np.array(["input" in example["labels"] for example in examples])
    truth = shared_out(truth, vague, np.zeros_like(truth))

    pieces, vectors = piece_vectors()
    places = {piece: at for at, piece in enumerate(pieces)}
    names, lines = (bags([example["words"][part] for example in examples], places) for part in ("name", "line"))
    trust = np.where(phrases, PHRASE_WEIGHT, np.where(real & (truth[:, OUTCOME] == 1), OUTCOME_WEIGHT, 1))
    all_scores = piece_scores(
        (names + lines)[~moved],
        vectors,
        truth[~moved],
        trust[~moved],
        [folds[~moved] != fold for fold in range(FOLDS + 1)],
    )
    # The second step learns from scores that did not see the column's package, as they will be in use.
    worded = np.zeros((len(examples), 2 * len(LABELS)))
    for fold, scored in enumerate(all_scores[:FOLDS]):
        worded[folds == fold] = np.column_stack([names[folds == fold] @ scored, lines[folds == fold] @ scored])
    outcome = worded[:, OUTCOME] + worded[:, len(LABELS) + OUTCOME]
    behind = np.zeros(len(examples))
    for table, kind in set(zip(tables, kinds, strict=True)):
        rows = (tables == table) & (kinds == kind)
        behind[rows] = outcome[rows].max() - outcome[rows]
    spelled = np.array(["".join(example["words"]["name"]) for example in examples])
    bare = np.isin(kinds, ["bare", "invented bare", "phrase"])
    recalls = [
        whole_names(spelled[rows], truth[rows, OUTCOME], trust[rows])
        for rows in (bare & (folds != fold) for fold in range(FOLDS + 1))
    ]
    recalled = np.array([recalls[fold].get(name, [0, 0]) for name, fold in zip(spelled, folds, strict=True)])
    # With no line to go by, a name counts for more.
    lineless = np.array([[not example["words"]["line"]] for example in examples])
    alone = lineless * np.column_stack([worded[:, : len(LABELS)], recalled, lineless])
    inputs = np.column_stack([worded, recalled, alone, behind, figures_of(examples, truth, real, folds)])

    first = fit(inputs[~vague & ~phrases], truth[~vague & ~phrases], real[~vague & ~phrases])
    truth = shared_out(truth, vague, inputs @ first[:, :-1].T + first[:, -1])

    logits = np.zeros_like(truth)
    models = []
    for fold, scores in enumerate(all_scores):
        others = (folds != fold) & ~phrases
        weights = fit(inputs[others], truth[others], real[others])
        logits[folds == fold] = inputs[folds == fold] @ weights[:, :-1].T + weights[:, -1]
        step = float(np.abs(scores).max() / 127)
        models.append(
            {
                "labels": LABELS,
                "pieces": pieces,
                "names": recalls[fold],
                "step": step,
                "scores": base64.b64encode(np.round(scores / step).astype(np.int8).tobytes()).decode(),
                "weights": weights.round(4).tolist(),
            }
        )
    for kind in ("card", "bare", "moved bare", "invented"):
        report(kind, logits[kinds == kind], truth[kinds == kind], tables[kinds == kind])
    return models, logits


def folds_of(examples: list[dict[str, Any]]) -> Array:
    """Packages go to the folds in turn, the largest first. Phrases teach only the first step, and are in no fold."""
    packages = [example["table"].split("-")[0] for example in examples]
    turns = {package: turn % FOLDS for turn, (package, _) in enumerate(Counter(packages).most_common())}
    return np.where([example["kind"] == "phrase" for example in examples], -1, [turns[each] for each in packages])
