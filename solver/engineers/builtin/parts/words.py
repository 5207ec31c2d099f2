"""Turns texts into weighted bags of words and of runs of letters."""

import re
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from .data import Array
from .table import Table

MOST_CHARACTERS = 5000
MOST_COMPARED_TEXTS = 3
# Scripts without spaces, such as Chinese and Thai, are read a character at a time.
TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+|[^\w\s]")


def tally(rows: Array, terms: Array, height: int) -> Any:
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, terms)), (height, terms.max(initial=0) + 1))


def count_terms(texts: list[str], letters: bool) -> Any:
    """Counts words and pairs of words, or runs of letters. Words become numbers first, which is much the quickest."""
    split = [text.lower().split() if letters else TOKEN.findall(text.lower()) for text in texts]
    words, spellings = pd.factorize(np.array(list(chain.from_iterable(split)), dtype=object))
    rows = np.repeat(np.arange(len(texts)), [len(each) for each in split])
    counts = tally(rows, words, len(texts))
    if letters:
        return counts @ CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), dtype=np.float32).fit_transform(
            spellings
        )
    within = rows[1:] == rows[:-1]
    pairs, _ = pd.factorize((words[:-1] * len(spellings) + words[1:])[within])
    return sparse.hstack([counts, tally(rows[1:][within], pairs, len(texts))], format="csr")


def weighted_bag(texts: list[str], rows: int, letters: bool) -> list[Any]:
    codes, distinct = pd.factorize(pd.Series([text[:MOST_CHARACTERS] for text in texts]))
    if not any(text.strip() for text in distinct):
        return []
    counts = count_terms(distinct.tolist(), letters)[codes]
    useful = (counts.getnnz(axis=0) > 1) & (counts[:rows].getnnz(axis=0) > 0)
    return [TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, useful])] if useful.any() else []


def word_sets(table: Table) -> list[list[tuple[set[str], set[str]]]]:
    """For each pair of text columns, each row's two sets of words."""
    columns = list(table.texts.values())[:MOST_COMPARED_TEXTS] if len(table.texts) > 1 else []
    sets = [[set(TOKEN.findall(text.lower())) for text in texts] for texts in columns]
    return [list(zip(first, second, strict=True)) for first, second in combinations(sets, 2)]


def differences(first: set[str], second: set[str]) -> str:
    """The words that differ often say more than either text of a pair, above all when one replaces another."""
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
