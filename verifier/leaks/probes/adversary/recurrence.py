"""How often a key, a value, a text or a file's content recurs, in one column or across the two of a pair."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..facts import Fact, fact
from ..media import MOST_READ, public_file
from ..signals import Array, Signal, joint_codes
from .neighbours import SCREEN
from .table import Key, Table, is_whole, key_of
from .trial import Excuse, Study, Trial, curve

MOST_TRIED, MOST_COUNTED, MOST_PAIRED = 4, 100, 8
MOST_HASHED, LARGEST_DECODED = 12_000, 16_000
# Two columns are a pair if this share of the values of one turn up in the other.
SHARED = 0.05
CATEGORY_ROWS = 5


def trials(study: Study) -> Iterator[Trial]:
    table = study.table
    signals = {name: by_content(s) if name in table.task.media else s for name, s in table.signals.items()}
    yield from single_columns(study, signals)
    many = [name for name, s in signals.items() if len(s.levels) > 0.03 * len(s.codes) and is_whole(s)]
    many.sort(key=lambda name: (name not in table.content, signals[name].numbers is not None))
    for names in combinations([name for name in many if name not in table.dates][:MOST_PAIRED], 2):
        yield from pair(study, signals[names[0]], signals[names[1]])


@cache
def by_content(paths: Signal) -> Signal:
    """Copies of one file count as one, whatever they are called. So do small pictures with the same pixels."""
    budget = MOST_READ

    def digest(word: str) -> str:
        nonlocal budget
        path = public_file(word)
        if path is None or (budget := budget - path.stat().st_size) < 0:
            return word
        data = path.read_bytes()
        if len(data) <= LARGEST_DECODED and data.startswith(b"\x89PNG"):
            try:
                with Image.open(io.BytesIO(data)) as image:
                    data = image.tobytes() if image.width * image.height <= LARGEST_DECODED else data
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
                pass
        return hashlib.sha256(data).hexdigest()

    return paths.map(paths.origin, digest) if len(paths.levels) <= MOST_HASHED else paths


def blamed(table: Table, means: Fact, columns: list[str], terms: list[Array], excuses: list[Excuse]) -> Trial:
    """A text or a picture is the task itself, so it cannot be withheld as a key can."""
    code = "target-in-recurrence" if set(columns) & set(table.content) else "target-in-other-row"
    return Trial(code, means, terms, columns, excuses=excuses)


def single_columns(study: Study, signals: dict[str, Signal]) -> Iterator[Trial]:
    table, rows = study.table, study.rows
    repeated = [s for s in signals.values() if 12 < len(s.levels) < s.filled.sum()][:MOST_COUNTED]
    keys = [*map(key_of, repeated), *(key for key in table.keys if len(key.columns) > 1)]
    if len(table.signals) > 2:
        whole_rows = joint_codes(signal.codes for signal in list(signals.values())[:MOST_COUNTED])
        keys.append(Key(fact("whole-row"), whole_rows, []))
    found = []
    for key in keys:
        counts = np.log(np.column_stack([key.sizes, key.total(table.is_test[:, None]) + ~table.is_test[:, None]]))[rows]
        found.append((study.relatedness(np.column_stack([counts, counts[:, 0] > 0])).max(), key, counts))
    for score, key, counts in sorted(found, key=lambda entry: -entry[0])[:MOST_TRIED]:
        if score < SCREEN:
            return
        training = ~table.is_test[:, None]
        trained = curve(np.log1p(key.total(training) - training)[rows, 0])
        # How common a category is among the training rows is a fair feature. That a rare value recurs is not.
        is_category = np.median(key.sizes) >= CATEGORY_ROWS and not set(key.columns) & set(table.content)
        excuses = [Excuse([trained])] if is_category else []
        terms = [curve(counts[:, 0]), curve(counts[:, 1])]
        means = fact("recurs", columns=[key.origin])
        if key.columns:
            yield blamed(table, means, key.columns, terms, excuses)
        else:
            yield Trial("target-in-recurrence", means, terms, excuses=excuses)


def pair(study: Study, first: Signal, second: Signal) -> Iterator[Trial]:
    """The rows as the edges of a graph, whose shape says which are matches."""
    table, rows = study.table, study.rows
    levels, names = pd.factorize(np.concatenate([first.levels, second.levels]))
    if len(levels) - len(names) < SHARED * min(len(first.levels), len(second.levels)):
        return
    one, other = levels[first.codes], levels[len(first.levels) + second.codes]
    filled = first.filled & second.filled

    def graph(edges: Array) -> sparse.csr_matrix:
        half = sparse.csr_matrix((np.ones(edges.sum()), (one[edges], other[edges])), shape=(len(names),) * 2)
        return half + half.T

    edges, (a, b) = graph(filled), (one[rows], other[rows])
    degrees = np.log1p(np.asarray(edges.sum(axis=1)).ravel())
    both = np.column_stack([degrees[a], degrees[b]])
    shared = np.log1p(np.asarray(edges[a].multiply(edges[b]).sum(axis=1)).ravel())
    component = connected_components(edges, directed=False)[1]
    shape = [*both.T, both.min(axis=1), both.max(axis=1), np.ptp(both, axis=1), shared]
    shape += [np.asarray(edges[a, b]).ravel(), np.log(np.bincount(component)[component[a]])]
    columns = [first.name or "", second.name or ""]
    if study.relatedness(np.column_stack(shape)).max() >= SCREEN:
        means = fact("recurs", columns=[first.origin, second.origin])
        yield blamed(table, means, columns, [curve(np.where(filled[rows], term, np.nan), 4) for term in shape], [])
    if set(columns) <= set(table.content) and len(study.target.signal.levels) == 2:
        terms = []
        for label in np.unique(study.truth):
            matches = filled & ~table.is_test & (study.truth[:, 0] == label)
            family = connected_components(graph(matches), directed=False)[1]
            terms.append(family[a] == family[b])
        means = fact("chained", columns=[first.origin, second.origin])
        yield Trial("target-in-recurrence", means, terms, columns, rows=study.is_test)
