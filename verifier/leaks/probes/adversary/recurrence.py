"""How often a key, a value, a text or a file's content recurs, in one column or across the two of a pair."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..facts import fact
from ..media import MOST_READ, public_file
from ..signals import Array, Signal, joint_codes
from .neighbours import SCREEN
from .pieces import SHARED
from .table import Key, is_whole, key_of
from .trial import Excuse, Study, Trial, curve

MOST_TRIED, MOST_COUNTED, MOST_PAIRED = 4, 100, 8
MOST_HASHED, LARGEST_DECODED = 12_000, 16_000
# Combinations of keys are many, and how common one is often stands for an honest interaction.
COMBINED_GAIN = 0.12
CATEGORY_ROWS = 5


def trials(study: Study) -> Iterator[Trial]:
    table = study.table
    signals = {name: by_content(s) if name in table.task.media else s for name, s in table.signals.items()}
    yield from single_columns(study, signals)
    many = [name for name, s in signals.items() if len(s.levels) > 0.03 * len(s.codes) and is_whole(s)]
    many = [name for name in many if name not in table.hidden]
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


def single_columns(study: Study, signals: dict[str, Signal]) -> Iterator[Trial]:
    table, rows = study.table, study.rows
    repeated = [s for s in signals.values() if 12 < len(s.levels) < s.filled.sum()][:MOST_COUNTED]
    keys = [*map(key_of, repeated)]
    singles = [key for key in table.keys if len(key.columns) == 1]
    most = MOST_PAIRED if len(table.is_test) <= MOST_HASHED else MOST_PAIRED // 2
    for together in [*combinations(singles[:most], 2), *combinations(singles[: most // 2 + 1], 3)]:
        codes = joint_codes(key.codes for key in together)
        if 1.2 * max(key.codes.max() for key in together) < codes.max() < 0.95 * len(codes):
            origin = fact("together", columns=[key.origin for key in together])
            keys.append(Key(origin, codes, [name for key in together for name in key.columns]))
    if len(table.signals) > 2:
        shown = [s for name, s in signals.items() if name not in table.hidden][:MOST_COUNTED]
        # Copies may have been given a little noise, or numbers of their own.
        for columns in filter(None, (shown, [s for s in shown if len(s.levels) < 0.5 * len(s.codes)])):
            keys.append(Key(fact("whole-row"), joint_codes(s.codes for s in columns), []))
    for name, days in list(table.dates.items())[:2]:
        for unit, ticks in (("minute", 1_440), ("hour", 24), ("day", 1)):
            period = Signal.of_numbers({}, np.floor(days * ticks + 1e-6))
            if 12 < len(period.levels) < len(signals[name].levels):
                keys.append(Key(fact("period", unit=unit, of=signals[name].origin), key_of(period).codes, [name]))
    found, is_keyed = [], table.split in ("time", "group")
    for key in keys:
        counts = np.log(np.column_stack([key.sizes, key.total(table.is_test[:, None]) + ~table.is_test[:, None]]))[rows]
        found.append((study.relatedness(np.column_stack([counts, counts[:, 0] > 0])).max(), key, counts))
    for score, key, counts in sorted(found, key=lambda entry: -entry[0])[:MOST_TRIED]:
        if score < SCREEN:
            return
        trained = curve(np.log1p(key.count_of_others(~table.is_test)[rows, 0]))
        excuses = [Excuse([trained])] if is_category(study, key) else []
        terms = [curve(counts[:, 0]), curve(counts[:, 1])]
        means = fact("recurs", columns=[key.origin])
        if key.columns:
            trial = Trial("target-in-other-row", means, terms, key.columns, excuses=excuses, must_be_learned=is_keyed)
            yield replace(trial, least_gain=COMBINED_GAIN if len(key.columns) > 1 else None)
        else:
            yield Trial("target-in-recurrence", means, terms, excuses=excuses)


def is_category(study: Study, key: Key) -> bool:
    """How common a category is among the training rows is a fair feature. That a rare value recurs is not."""
    return bool(np.median(key.sizes) >= CATEGORY_ROWS and not set(key.columns) & set(study.table.content))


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

    def shape_of(counted: Array) -> list[Array]:
        edges = graph(counted)
        # A row counts among its own edges, whichever file it is in.
        degrees = np.asarray(edges.sum(axis=1)).ravel()
        both = np.log1p(np.column_stack([degrees[a], degrees[b]]) + ~counted[rows, None])
        shared = np.log1p(np.asarray(edges[a].multiply(edges[b]).sum(axis=1)).ravel())
        component = connected_components(edges, directed=False)[1]
        shape = [*both.T, both.min(axis=1), both.max(axis=1), np.ptp(both, axis=1), shared]
        return [*shape, np.asarray(edges[a, b]).ravel(), np.log(np.bincount(component)[component[a]])]

    def curves(shape: list[Array]) -> list[Array]:
        return [curve(np.where(filled[rows], part, np.nan), 4) for part in shape]

    a, b = one[rows], other[rows]
    shape, columns = shape_of(filled), [first.name or "", second.name or ""]
    if study.relatedness(np.column_stack(shape)).max() >= SCREEN:
        # Strong teams play more often, and the training rows alone show that.
        is_fair = all(is_category(study, key_of(signal)) for signal in (first, second))
        honest = curves(shape_of(filled & ~table.is_test)) if is_fair else []
        means = fact("recurs", columns=[first.origin, second.origin])
        yield Trial("target-in-other-row", means, curves(shape), columns, honest=honest)
    if set(columns) <= set(table.content) and len(study.target.signal.levels) == 2:
        terms = []
        for label in np.unique(study.truth):
            matches = filled & ~table.is_test & (study.truth[:, 0] == label)
            family = connected_components(graph(matches), directed=False)[1]
            terms.append(family[a] == family[b])
        means = fact("chained", columns=[first.origin, second.origin])
        yield Trial("target-in-recurrence", means, terms, columns, rows=study.is_test)
