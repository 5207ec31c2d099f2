"""Turns texts into weighted bags of words and of runs of letters."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from .table import Table

MOST_CHARACTERS = 5000
MOST_PAIRS = 3
# Scripts without spaces, such as Chinese and Thai, are read a character at a time.
TOKEN = r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+|[^\w\s]"


def count_terms(texts: list[str], letters: bool) -> Any:
    if not letters:
        return CountVectorizer(ngram_range=(1, 2), token_pattern=TOKEN, dtype=np.float32).fit_transform(texts)
    # Spelling out each distinct word once is many times quicker than spelling out every text.
    splitter = CountVectorizer(token_pattern=r"\S+", dtype=np.float32)
    words = splitter.fit_transform(texts)
    speller = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), dtype=np.float32)
    return words @ speller.fit_transform(splitter.get_feature_names_out())


def weighted_bag(texts: list[str], rows: int, letters: bool) -> list[Any]:
    codes, distinct = pd.factorize(pd.Series([text[:MOST_CHARACTERS] for text in texts]))
    if not any(text.strip() for text in distinct):
        return []
    counts = count_terms(distinct.tolist(), letters)[codes]
    useful = (counts.getnnz(axis=0) > 1) & (counts[:rows].getnnz(axis=0) > 0)
    return [TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, useful])] if useful.any() else []


def word_sets(table: Table) -> list[list[tuple[set[str], set[str]]]]:
    """For each pair of text columns, each row's two sets of words."""
    split = CountVectorizer(token_pattern=TOKEN).build_analyzer()
    pairs = list(combinations(table.texts.values(), 2))[:MOST_PAIRS]
    return [[(set(split(a)), set(split(b))) for a, b in zip(*pair, strict=True)] for pair in pairs]


def differences(first: set[str], second: set[str]) -> str:
    """In a pair of texts, the words that differ often say more than either text, above all when one replaces another."""
    lost, gained = sorted(first - second), sorted(second - first)
    swaps = [f"{a}_to_{b}" for a in lost for b in gained] if len(lost) * len(gained) <= 30 else []
    return " ".join([f"a_{word}" for word in lost] + [f"b_{word}" for word in gained] + swaps)


def word_matrix(table: Table, rows: int, letters: bool) -> Any:
    """Each row has a length of about 1. Texts that hold nothing to learn from give one empty column."""
    bags = []
    for texts in table.texts.values():
        bags += weighted_bag(texts, rows, letters=False) + (weighted_bag(texts, rows, letters=True) if letters else [])
    for pairs in word_sets(table):
        bags += [2 * bag for bag in weighted_bag([differences(*pair) for pair in pairs], rows, letters=False)]
        shares = [(len(a & b) / max(len(a), 1), len(a & b) / max(len(b), 1)) for a, b in pairs]
        bags.append(sparse.csr_matrix(np.array(shares, dtype=np.float32)))
    if not bags:
        return sparse.csr_matrix((len(next(iter(table.numbers.values()))), 1), dtype=np.float32)
    return sparse.hstack(bags, format="csr") / np.float32(np.sqrt(len(bags)))
