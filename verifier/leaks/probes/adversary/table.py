"""The public rows as both models see them: fields to learn from, keys that group rows, and folds."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from ..facts import Fact, fact
from ..signals import Array, Signal, joint_codes, ranks_of
from ..task_rows import TaskRows
from .pieces import either_way, pieces_of, shares_values

FOLDS = 5
# Rows from each file on which a gain is measured. Their neighbours and groups come from all the rows.
SCORED_ROWS = 2_000
# Rows close in time share their errors, so noise is judged over this many stretches of each file.
STRETCHES = 40
MOST_LEVELS = 8
MOST_KEYS, MOST_PAIRED_KEYS = 12, 7
LARGEST_ENTITY = 8
# A statistic of more unknown labels than this tells next to nothing about any one of them.
MOST_RELATED = 64
MOST_SPLIT_COLUMNS, MOST_HIDDEN_KEYS = 5, 7
# Past this many rows fewer columns are split, and fewer relations searched.
LARGE = 10_000
KEY_NAME = re.compile(r"(^|[^a-z])(id|key|code|no|ref)$|user|customer|account|store|shop|patient|subject", re.I)
WRITTEN_DATE = re.compile(r"\d{1,2}[-/. ](\d{1,2}|[a-z]{3,9})[-/. ]\d{4}|[a-z]{3,9} \d{1,2},? \d{4}", re.I)
TWO_WORDS = re.compile(r"[^\W\d]{2} [^\W\d]{2}")
ISO_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")


@dataclass(frozen=True, eq=False)
class Field:
    """A column as numbers: its value, or indicators of its commonest levels. NaN is a blank."""

    origin: Fact
    matrix: Array
    is_number: bool = True
    file: str | None = None
    """The side table that it was joined from."""
    is_honest: bool = True
    """Whether the honest model may read it."""

    @property
    def is_undone(self) -> bool:
        """Whether it is another field without its partners."""
        return bool(self.origin["kind"] == "undone")

    @property
    def columns(self) -> list[str]:
        return [] if self.file else [self.origin["name"]]


@dataclass(frozen=True, eq=False)
class Key:
    origin: Fact
    codes: Array
    """A row with a blank key is alone in its group."""
    columns: list[str]

    @cached_property
    def sizes(self) -> Array:
        return self.total(np.ones((len(self.codes), 1)))

    @cached_property
    def is_of_pairs(self) -> bool:
        return bool((self.sizes <= 2).mean() > 0.9)

    @cached_property
    def mates(self) -> Array:
        """For each row, one other row of its group, or itself if it is alone."""
        order = np.argsort(self.codes, kind="stable")
        first = np.searchsorted(self.codes[order], self.codes[order])
        mates = np.empty_like(order)
        mates[order] = order[first + (np.arange(len(order)) - first + 1) % self.sizes[order, 0].astype(int)]
        return mates

    def total(self, matrix: Array) -> Array:
        """For each row, the sums over its group."""
        return np.array([np.bincount(self.codes, column) for column in matrix.T]).take(self.codes, axis=1).T

    def count_of_others(self, counted: Array) -> Array:
        """For each row, how many of its group's other rows are counted."""
        return np.asarray(self.total(counted[:, None]) - counted[:, None])

    def mean_of_others(self, matrix: Array, counted: Array | bool = True, prior: float = 0) -> Array:
        """The mean over the group's other counted rows, shrunk towards 0 by `prior` rows."""
        known = ~np.isnan(matrix) & np.reshape(counted, (-1, 1))
        values = np.where(known, matrix, 0)
        others = self.total(known) - known + prior
        return np.where(others > 0, (self.total(values) - values) / others, np.nan)


@dataclass(frozen=True, eq=False)
class Mentions:
    """What rows name: the row `rows[i]` names `words[codes[i]]`."""

    origin: Fact
    columns: list[str]
    file: str | None
    rows: Array
    codes: Array
    words: list[str]

    @cached_property
    def places(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.words)}


@dataclass(frozen=True)
class Source:
    """Where a hidden column was found: in columns, in a side table, or else in the ids."""

    columns: list[str]
    file: str | None = None


class Table:
    def __init__(self, task: TaskRows, withheld: set[str]) -> None:
        self.task, self.is_test = task, task.rows.is_test
        self.split: str = task.plan["splitKind"]
        self.signals = {n: s for n, s in task.rows.columns.items() if n not in withheld and s.filled.any()}
        self.prose = [name for name, signal in self.signals.items() if name not in task.media and is_prose(signal)]
        self.content = [name for name in self.signals if name in task.media or name in self.prose]
        self.dates = {name: days for name, s in self.signals.items() if (days := days_of(s)) is not None}
        self.hidden: dict[str, Source] = {}
        """The signals that are no columns of the task, under made-up names."""
        self.mentions: list[Mentions] = []
        """What the rows name through the records of side tables."""
        shown = [name for name in self.signals if name not in task.media]
        fields = [self.field_of(name) for name in [*shown, *self.add_pieces()]]
        self.fields = [field for field in fields if field.matrix.shape[1]]
        shuffled = np.random.default_rng(0).permutation(len(self.is_test))
        self.shuffled = shuffled
        self.scored = np.sort(np.concatenate([shuffled[self.is_test[shuffled] == s][:SCORED_ROWS] for s in (0, 1)]))

    def named(self, signal: Signal, source: Source, called: str = "") -> Signal:
        """The signal under a made-up name, by which a finding is traced back to its source."""
        name = f"#hidden {len(self.hidden)} {called}"
        self.hidden[name] = source
        return Signal({**signal.origin, "name": name}, signal.codes, signal.levels)

    def add(self, signal: Signal, source: Source, called: str = "") -> Signal:
        """Makes it a column like any other, so that it can be a key, an order or a pointer."""
        signal = self.named(signal, source, called)
        name = signal.origin["name"]
        self.signals[name] = signal
        if (days := days_of(signal)) is not None:
            self.dates[name] = days
        return signal

    def add_pieces(self) -> list[str]:
        """Returns the names of those that are measurements in a row's own cells."""
        many = {n: s for n, s in self.signals.items() if len(s.levels) > 2 and n not in self.dates and is_whole(s)}
        names = sorted(many, key=lambda name: (many[name].numbers is not None, -len(many[name].levels)))
        names = [name for name in names if name not in self.task.media]
        names = names[: MOST_SPLIT_COLUMNS if len(self.is_test) <= LARGE else MOST_SPLIT_COLUMNS // 2]
        pieces = [self.add(piece, Source([name])) for name in names for piece in pieces_of(many[name])]
        for piece in pieces_of(self.task.rows.ids):
            if len(piece.levels) <= 0.95 * len(piece.codes):
                self.add(piece, Source([]))
        for first, second in combinations([name for name in names if is_code(many[name])], 2):
            if shares_values(many[first], many[second]):
                self.add(either_way(many[first], many[second]), Source([first, second]))
        return [piece.name or "" for piece in pieces if piece.numbers is not None or len(piece.levels) <= MOST_LEVELS]

    def is_hidden(self, key: Key) -> bool:
        return any(name in self.hidden for name in key.columns)

    def is_entity(self, key: Key) -> bool:
        """Whether its groups are too small to be a category that a model may fairly learn, or lie inside an id."""
        sources = [self.hidden[name] for name in key.columns if name in self.hidden]
        is_in_id = any(not s.file and all(is_unique(self.signals[name]) for name in s.columns) for s in sources)
        shared = key.sizes[key.sizes > 1]
        return not len(shared) or bool(np.median(shared) <= (MOST_RELATED if is_in_id else LARGEST_ENTITY))

    def field_of(self, name: str) -> Field:
        signal = self.signals[name]
        return Field(signal.origin, self.dates[name][:, None]) if name in self.dates else field_of(signal)

    @cached_property
    def time(self) -> Array:
        """Each row's place in time from 0 to 1, under a time split."""
        keys = [sortable(signal) for signal in self.task.rows.keys]
        order = np.lexsort([np.arange(len(self.is_test)), *keys[::-1], self.is_test])
        return np.asarray(np.argsort(order) / len(order))

    @cached_property
    def clusters(self) -> Array:
        """Rows that the split treats as one, numbered so that the remainder by FOLDS keeps them in one fold."""
        if self.split == "time":
            stretch = np.zeros(len(self.is_test), dtype=int)
            for side in (self.is_test, ~self.is_test):
                stretch[side] = ranks_of(self.time[side]) * STRETCHES
            each = STRETCHES // FOLDS
            return np.asarray(stretch // each + FOLDS * (stretch % each + each * self.is_test))
        if self.split == "group" and self.task.rows.keys:
            groups = joint_codes(signal.codes for signal in self.task.rows.keys)
            return np.asarray(np.random.default_rng(0).permutation(groups.max() + 1)[groups])
        return np.argsort(self.shuffled)

    @cached_property
    def keys(self) -> list[Key]:
        """Columns whose values repeat, the likeliest entities first, and then pairs of them."""
        repeated = [
            (name, signal)
            for name, signal in self.signals.items()
            if name not in self.content and 2 <= len(signal.levels) <= 0.95 * signal.filled.sum()
        ]
        repeated.sort(key=lambda entry: self.unlikeness(*entry))
        singles = [key_of(signal) for name, signal in repeated if name not in self.hidden][:MOST_KEYS]
        shown = {key.codes.tobytes() for key in singles}
        hidden = [
            key_of(s)
            for name, s in repeated
            if name in self.hidden and (is_whole(s) or len(s.levels) < 0.6 * len(s.codes))
        ]
        hidden = [key for key in hidden if key.codes.tobytes() not in shown][:MOST_HIDDEN_KEYS]
        pairs = []
        for first, second in combinations(singles[:MOST_PAIRED_KEYS], 2):
            codes = joint_codes([first.codes, second.codes])
            if max(first.codes.max(), second.codes.max()) * 1.5 < codes.max() < 0.6 * len(codes):
                origin = fact("together", columns=[first.origin, second.origin])
                pairs.append(Key(origin, codes, first.columns + second.columns))
        # The groups of a true compound key, such as shop and item, are more even than chance makes them.
        pairs.sort(key=lambda key: np.bincount(key.codes).var() / np.bincount(key.codes).mean())
        # Any difference of two counts repeats, but few are keys.
        doubted = [
            key for key in hidden if key.origin["kind"] == "undone" and not is_even(self.signals[key.columns[0]])
        ]
        hidden = [key for key in hidden if key not in doubted]
        return singles[:3] + hidden + singles[3:] + doubted + pairs[:MOST_PAIRED_KEYS]

    def unlikeness(self, name: str, signal: Signal) -> tuple[bool, bool, float]:
        """An entity has a name or a code, many values, and groups of about one size."""
        is_named = signal.numbers is None or bool(KEY_NAME.search(name)) or name in self.task.plan["keys"]
        evenness = signal.counts.mean() / (signal.counts.mean() + signal.counts.std())
        return not (is_named or is_even(signal)), not is_whole(signal), -evenness * np.log(min(len(signal.levels), 50))


def is_even(signal: Signal) -> bool:
    """Whether many values have a few rows each, as if dealt to them. A measurement has rare values."""
    counts = signal.counts
    return bool(len(counts) > 12 and counts.mean() >= 3 and counts.var() <= 1.5 * counts.mean())


def key_of(signal: Signal) -> Key:
    alone = len(signal.levels) + np.cumsum(~signal.filled) - 1
    return Key(signal.origin, np.where(signal.filled, signal.codes, alone), [signal.name or ""])


def field_of(signal: Signal, file: str | None = None) -> Field:
    is_number = signal.numbers is not None
    parts: list[Array] = []
    if signal.numbers is not None:
        parts.append(without_sentinel(signal.numbers))
    if not is_number and len(signal.levels) > 4 * MOST_LEVELS:
        # A history such as "WLLWD" has its news at one end, and so has a note that quotes an outcome.
        for end in (lambda text: text[:1], lambda text: text[-1:], lambda text: text.rpartition(" ")[2]):
            parts += indicators(signal.map(signal.origin, end), 3)
        parts += common_words(signal)
    if not is_number or 2 < len(signal.levels) <= MOST_LEVELS:
        parts += indicators(signal, MOST_LEVELS)
    if 0.02 < signal.filled.mean() < 0.98:
        parts.append(signal.filled)
    varied = [part for part in parts if np.nanmax(part) > np.nanmin(part)]
    matrix = np.column_stack(varied).astype(float) if varied else np.empty((len(signal.codes), 0))
    return Field(signal.origin, matrix, is_number, file)


def common_words(signal: Signal) -> list[Array]:
    """Indicators of the words that many of the texts have, and many lack."""
    if " " not in signal.words[0]:
        return []
    words = [dict.fromkeys(re.findall(r"[^\W\d]+", text[:400])) for text in signal.words]
    counts = Counter(word for text in words[:500] for word in text)
    common = [word for word, count in counts.most_common(60) if 0.05 < count / len(words[:500]) < 0.95]
    # The words of one phrase come and go together, and count as one.
    phrases = {tuple(word in text for text in words[:500]): word for word in common}
    kept = list(phrases.values())[: 2 * MOST_LEVELS]
    return [np.array([*(word in text for text in words), np.nan])[signal.codes] for word in kept]


def indicators(signal: Signal, most: int) -> list[Array]:
    commonest = np.argsort(-signal.counts, kind="stable")[: 1 if len(signal.levels) == 2 else most]
    common = [level for level in commonest if signal.counts[level] >= 0.005 * len(signal.codes)]
    return [np.where(signal.filled, signal.codes == level, np.nan) for level in common]


def without_sentinel(numbers: Array) -> Array:
    """A value such as -999, far below all the others, stands for a blank."""
    lowest = np.nanmin(numbers)
    rest = numbers[numbers > lowest]
    is_apart = lowest < 0 and len(rest) > 0 and rest.min() - lowest > 3 * rest.std() > 0
    return np.where(numbers == lowest, np.nan, numbers) if is_apart else numbers


def is_whole(signal: Signal) -> bool:
    return signal.numbers is None or bool((np.nan_to_num(signal.numbers) % 1 == 0).all())


def is_unique(signal: Signal) -> bool:
    return len(signal.levels) >= 0.9 * len(signal.codes)


def is_code(signal: Signal) -> bool:
    """Whether the cells name things. Numbers do if they are called keys, or are long, of one length and sparse."""
    if len(signal.levels) <= 12 or not is_whole(signal):
        return False
    if signal.numbers is None or KEY_NAME.search(signal.name or ""):
        return True
    lengths = {len(word) for word in signal.words[:200]}
    return len(lengths) == 1 and min(lengths) >= 4 and is_sparse(signal)


def is_sparse(signal: Signal) -> bool:
    """Whether another column would seldom hold the same values by chance, as it would those of a counter."""
    numbers = signal.numbers
    return numbers is None or bool(np.nanmax(numbers) - np.nanmin(numbers) > 5 * len(signal.levels))


def is_prose(signal: Signal) -> bool:
    if signal.numbers is not None or len(signal.levels) < min(100, len(signal.codes) / 4):
        return False
    first = signal.words[:50]
    return bool(np.mean([text.count(" ") >= 3 or (len(text) > 10 and not text.isascii()) for text in first]) > 0.5)


def is_worded(signal: Signal) -> bool:
    """Whether the cells are names of several words that seldom repeat."""
    return is_unique(signal) and bool(np.mean([bool(TWO_WORDS.search(text)) for text in signal.words[:50]]) > 0.5)


def days_of(signal: Signal) -> Array | None:
    first = [str(level) for level in signal.levels[:5]]
    if first and all(ISO_DATE.match(text) for text in first):
        return signal.numbers
    if not first or not all(WRITTEN_DATE.match(text) and len(text) < 32 for text in first):
        return None
    readings = [pd.to_datetime(signal.levels, errors="coerce", dayfirst=way, utc=True) for way in (False, True)]
    times = min(readings, key=lambda read: np.count_nonzero(read.isna()))
    days = np.asarray((times - pd.Timestamp(0, tz="UTC")).total_seconds(), dtype=float) / 86_400
    return None if np.isnan(days).all() else np.asarray(np.append(days, np.nan)[signal.codes])


def sortable(signal: Signal) -> Array:
    """Numbers that sort as a person would sort the cells, so that "row 9" comes before "row 10"."""
    values = days_of(signal)
    values = signal.numbers if values is None else values
    if values is not None and not np.isnan(values[signal.filled]).any():
        return values
    words = signal.words
    if len({len(word) for word in words}) > 1:
        words = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), word[:60]) for word in words]
    return np.asarray(np.append(np.argsort(np.argsort(np.array(words), kind="stable")), np.nan)[signal.codes])
