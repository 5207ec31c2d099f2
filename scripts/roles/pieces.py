"""The word pieces of a small sentence encoder, and what it makes of each on its own."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

Array = np.typing.NDArray[Any]

FIRST_TOKEN, LAST_TOKEN = 101, 102
SHORTEST_WORD = 3
LONGEST_WORD = 30
ENDING_WORTH = 0.75


def piece_vectors() -> tuple[list[str], Array]:
    """The vectors are centred, and of unit length."""
    vocabulary = Path(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "vocab.txt")).read_text().split("\n")
    tokens = [at for at, piece in enumerate(vocabulary) if re.fullmatch(r"(##)?[a-z]+|\d", piece)]
    encoder = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    batches = []
    for start in range(0, len(tokens), 512):
        ids = np.array([[FIRST_TOKEN, token, LAST_TOKEN] for token in tokens[start : start + 512]])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        batches.append(encoder.run(None, inputs)[0].mean(axis=1))
    vectors = np.concatenate(batches)
    centred = vectors - vectors.mean(axis=0)
    return [vocabulary[token] for token in tokens], centred / np.linalg.norm(centred, axis=1, keepdims=True)


def pieces_of(word: str, places: dict[str, int]) -> list[int]:
    """The cut into the longest pieces. Names such as `hrwage` run words together, so a word may follow another."""
    best: list[tuple[float, list[int]]] = [(0, [])]
    for end in range(1, min(len(word), LONGEST_WORD) + 1):
        cuts = []
        for start in range(end):
            part, (worth, pieces) = word[start:end], best[start]
            if part in places and (start == 0 or len(part) >= SHORTEST_WORD):
                cuts.append((worth + len(part) ** 2, [*pieces, places[part]]))
            elif start > 0 and f"##{part}" in places:
                cuts.append((worth + ENDING_WORTH * len(part) ** 2, [*pieces, places[f"##{part}"]]))
        best.append(max(cuts, key=lambda cut: cut[0]))
    return best[-1][1]
