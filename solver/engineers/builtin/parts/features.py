"""Turns columns into numbers, categories and bags of words."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from .data import Array, Data

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
MISSING_NUMBERS = ["na", "n/a", "nan", "null", "none", "?", "-"]
MAX_CATEGORIES = 255
FEW_COLUMNS = 3

# The parts for side tables and media add themselves here, so that a script holds only those that its task needs.
JOINS: list[Callable[[Data], None]] = []
MEDIA_READERS: dict[str, Callable[[str], Array]] = {}


@dataclass
class Features:
    numbers: list[Array] = field(default_factory=list)
    # Codes from 0, commonest first; -1 is missing or rare.
    categories: list[Array] = field(default_factory=list)
    media: list[Array] = field(default_factory=list)
    words: list[Any] = field(default_factory=list)


def as_numbers(values: pd.Series) -> Array | None:
    if not pd.api.types.is_numeric_dtype(values):
        present = values.dropna().astype(str).head(1000)
        present = present[~present.str.lower().isin(MISSING_NUMBERS)]
        if present.empty or pd.to_numeric(present, errors="coerce").isna().any():
            return None
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def calendar(values: pd.Series) -> list[Array]:
    moments = pd.to_datetime(values, errors="coerce", format="ISO8601", utc=True)
    days = (moments - moments.min()).dt.total_seconds() / 86_400
    parts: list[pd.Series] = [days, moments.dt.month, moments.dt.day_of_week, moments.dt.hour]
    return [part.to_numpy(dtype=float, na_value=np.nan) for part in parts]


def category_codes(values: pd.Series, training_rows: int) -> Array:
    counts = values.iloc[:training_rows].value_counts()
    known = counts.index[counts.to_numpy() > 1][:MAX_CATEGORIES]
    return np.asarray(known.get_indexer(pd.Index(values)))


def bag_of_words(texts: list[str], training_rows: int, letters: bool) -> list[Any]:
    """Vocabularies come from the training rows alone."""
    analysers: list[dict[str, Any]] = [{"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"}]
    if letters:
        analysers.append({"analyzer": "char_wb", "ngram_range": (2, 5)})
    if not any(text.strip() for text in texts[:training_rows]):
        return []
    bags = []
    for analyser in analysers:
        vectoriser = TfidfVectorizer(sublinear_tf=True, max_features=100_000, **analyser)
        bags.append(vectoriser.fit(texts[:training_rows]).transform(texts))
    return bags


def words_matter(bags: list[Any], labels: pd.Series) -> bool:
    """Whether rows with like words have like labels. Remarks and reference codes only give a model noise to learn."""
    rows = min(len(labels), 5000)
    numbers = pd.to_numeric(labels.head(rows), errors="coerce")
    if numbers.notna().all() and numbers.nunique() > 20:
        y = numbers.rank().to_numpy()[:, None]
    else:
        held = labels.head(rows)
        y = np.column_stack([held == label for label in held.value_counts().index[:20]]).astype(float)
    y, words = y - y.mean(axis=0), sparse.hstack(bags, format="csr")[:rows]
    guesses = words[1::2] @ (words[0::2].T @ y[0::2])
    guesses, truth = guesses - guesses.mean(axis=0), y[1::2]
    return bool((guesses * truth).sum() > 2 * np.sqrt(((guesses * truth).sum(axis=1) ** 2).sum()))


def add_texts(features: Features, columns: list[list[str]], training_rows: int, letters: bool) -> None:
    for texts in columns:
        features.words += bag_of_words(texts, training_rows, letters)
        features.numbers.append(np.log1p([len(text) for text in texts]))
    # In a pair of texts, the words that differ and the share that agree often say more than either text.
    for first, second in list(combinations(columns, 2))[:3]:
        pairs = [(set(a.lower().split()), set(b.lower().split())) for a, b in zip(first, second, strict=True)]
        features.numbers.append(np.array([len(a & b) / max(len(a | b), 1) for a, b in pairs]))
        changes = [" ".join([f"a_{w}" for w in sorted(a - b)] + [f"b_{w}" for w in sorted(b - a)]) for a, b in pairs]
        features.words += bag_of_words(changes, training_rows, letters=False)


def group_columns(task: dict[str, Any]) -> list[str]:
    split = task.get("split") or {}
    groups = np.ravel(split.get("column", [])).tolist() if split.get("kind") == "group" else []
    return [task.get("queryColumn", ""), *groups]


def describe_files(paths: pd.Series, describe: Callable[[str], Array]) -> Array:
    """Each file is read once. A row without one has zeros."""
    first = describe(paths.dropna().iloc[0])
    block = np.zeros((len(paths), len(first)), first.dtype)
    for path, rows in paths.groupby(paths).indices.items():
        block[rows] = describe(str(path))
    return block


def build_features(data: Data, letters: bool) -> Features:
    for join in JOINS:
        join(data)
    media = {entry["column"]: entry["kind"] for entry in data.task.get("media") or []}
    features = Features(numbers=[np.zeros(len(data.rows))])
    texts = []
    for name, values in data.rows.drop(columns=data.task["idColumn"], errors="ignore").items():
        sample = values.dropna().head(1000).astype(str)
        prose = not pd.api.types.is_numeric_dtype(values) and sample.str.count(r"\S+").mean() >= 2
        # No test row shares a group with a training row, so a group's name teaches nothing; its words or content can.
        if sample.empty or (name in group_columns(data.task) and not prose and name not in media):
            continue
        if name in media:
            features.media.append(describe_files(values, MEDIA_READERS[media[name]]))
        elif (numbers := as_numbers(values)) is not None:
            features.numbers.append(numbers)
        elif sample.str.match(ISO_DATE).all():
            features.numbers += calendar(values)
        elif values.nunique() > MAX_CATEGORIES and prose:
            texts.append(values.fillna("").astype(str).tolist())
        elif values.nunique() > len(values) / 2:
            # Single words that rarely repeat, such as names or text without spaces, speak through their letters.
            features.words += bag_of_words(values.fillna("").astype(str).tolist(), data.training_rows, letters=True)
        else:
            features.categories.append(category_codes(values.astype(str), data.training_rows))
    add_texts(features, texts, data.training_rows, letters)
    beside_words = len(features.numbers) - len(texts) + len(features.categories) + len(features.media)
    if features.words and beside_words > FEW_COLUMNS and not words_matter(features.words, data.labels.iloc[:, 0]):
        features.words = []
    return features
