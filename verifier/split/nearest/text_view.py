"""Near copies among texts: the cosine of their sets of character runs, rare runs counting most."""

import numpy as np
from scipy import sparse

from .neighbours import REFERENCE_RANK, Indexes, Neighbours, best_candidates

RUN_BYTES = 5
BUCKET_BITS = 22
# Candidates are found through runs that at most this many texts share, which keeps the product sparse.
RARE_TEXTS = 60
# A copy closes all but this share of the distance between its reference neighbour and identity.
COPY_RATIO = 0.3
# About the weight of a dozen rare runs.
COPY_WEIGHT = 20


def text_neighbours(texts: list[str], pool: Indexes, queries: Indexes, own: Indexes) -> Neighbours:
    runs = character_runs(texts)
    frequency = np.bincount(runs.indices, minlength=runs.shape[1])
    runs.data = np.log(len(texts) / frequency[runs.indices] + 1).astype(np.float32)
    lengths = np.sqrt(np.asarray(runs.multiply(runs).sum(axis=1)).ravel())
    runs.data /= np.repeat(lengths, np.diff(runs.indptr))
    known, asked = runs[pool], runs[queries]

    rare = asked.copy()
    rare.data[frequency[rare.indices] > RARE_TEXTS] = 0
    rare.eliminate_zeros()
    shared = (rare @ known.T).tocsr()
    # A text that shares too little is filled up with arbitrary rows, which are as good a reference as any.
    candidates = np.tile(np.arange(REFERENCE_RANK + 2), (len(queries), 1))
    for query in range(len(queries)):
        cells = slice(shared.indptr[query], shared.indptr[query + 1])
        best = shared.indices[cells][np.argsort(-shared.data[cells], kind="stable")[: candidates.shape[1]]]
        candidates[query, : len(best)] = best

    cosines = np.column_stack([asked.multiply(known[column]).sum(axis=1) for column in candidates.T])
    nearest, cosines = best_candidates(candidates, cosines, own)
    distances = np.maximum(1 - cosines, 1e-3)
    closeness = np.log(distances[:, 0] / distances[:, -1]) / np.log(COPY_RATIO)
    # Short texts are often alike by chance. A long, unusual one that only a single row shares is not.
    return Neighbours(
        nearest, closeness, (cosines[:, 0] - cosines[:, 1]) * cosines[:, 0] * lengths[queries] / COPY_WEIGHT
    )


def character_runs(texts: list[str]) -> sparse.csr_array:
    encoded = [f" {text} ".encode().ljust(RUN_BYTES) for text in texts]
    characters = np.frombuffer(b"".join(encoded), np.uint8).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in encoded])
    count = len(characters) - RUN_BYTES + 1
    packed = np.zeros(count, np.uint64)
    for offset in range(RUN_BYTES):
        packed = packed << np.uint64(8) | characters[offset : offset + count]
    buckets = (packed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - BUCKET_BITS)).astype(np.int32)
    within = owners[:count] == owners[RUN_BYTES - 1 :]
    cells = (np.ones(within.sum(), np.float32), (owners[:count][within], buckets[within]))
    return sparse.csr_array(cells, shape=(len(texts), 1 << BUCKET_BITS))
