"""The rows of a task as the probes see them."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from .facts import Fact, named_column
from .panel import FEWEST_ENTITIES, Bar, bar_of, is_entity
from .signals import Array, Signal, find_rows

EXPORTED = Path("exported")
PUBLIC = Path("public")
# Rows from each of the train and test files for fitting rules. Skill is then known to about one point in a hundred.
SAMPLE_ROWS = 3_000
MOST_TARGETS = 32
MOST_ENTITY_COLUMNS = 30
# A numeric target with no more values than this is also probed as classes.
FEW_VALUES = 20

Kind = Literal["class", "ordinal", "number", "label-set", "text"]


@dataclass(frozen=True, eq=False)
class Target:
    signal: Signal
    kind: Kind
    is_test: Array
    bar: Bar = field(default_factory=Bar)
    rank_bar: Bar = field(default_factory=Bar)

    @property
    def origin(self) -> Fact:
        return self.signal.origin

    @property
    def codes(self) -> Array:
        return self.signal.codes

    @property
    def is_ordered(self) -> bool:
        return self.kind in ("number", "ordinal")

    @cached_property
    def numbers(self) -> Array | None:
        """The target's values, where arithmetic on them means something. Two classes count as 0 and 1."""
        if self.kind != "label-set" and self.signal.numbers is not None:
            return self.signal.numbers
        return np.where(self.signal.filled, self.codes, np.nan) if len(self.signal.levels) == 2 else None

    @cached_property
    def coarse(self) -> Array:
        """The classes, or the tenths of a number."""
        return self.signal.bins(10) if self.kind == "number" else self.codes

    @property
    def highest_bar(self) -> float:
        return max(self.bar.anywhere, self.rank_bar.anywhere)

    def take(self, rows: Array) -> Target:
        return Target(self.signal.take(rows), self.kind, self.is_test[rows], self.bar, self.rank_bar)


@dataclass(eq=False)
class Rows:
    plan: dict[str, Any]
    cells: Array
    """Text: the position in the file, the id, then the targets, the split's keys and the features."""
    is_test: Array
    kinds: list[Kind]
    index: Array
    """Each row's place among all the exported rows."""
    parsed: dict[str, Signal] = field(default_factory=dict)
    bars: dict[int, list[Bar]] = field(default_factory=dict)
    """For the numeric targets of a panel, by their place: in value, and in rank."""

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Array) -> Rows:
        parsed = {name: signal.take(rows) for name, signal in self.parsed.items()}
        return Rows(self.plan, self.cells[rows], self.is_test[rows], self.kinds, self.index[rows], parsed, self.bars)

    @cached_property
    def positions(self) -> Array:
        return self.cells[:, 0].astype(np.int64)

    @cached_property
    def ids(self) -> Signal:
        return Signal.of_text(named_column(self.plan["scoring"]["idColumn"]), self.cells[:, 1], blanks=[""])

    @cached_property
    def targets(self) -> list[Target]:
        targets = []
        for at, (name, kind) in enumerate(zip(self.plan["scoring"]["targets"], self.kinds, strict=False)):
            signal = Signal.of_text(named_column(name), self.cells[:, 2 + at], blanks=[""])
            if kind == "label-set":
                signal = signal.map(signal.origin, lambda labels: " ".join(sorted(labels.split())))
            targets.append(Target(signal, kind, self.is_test, *self.bars.get(at, [])))
        return targets

    @cached_property
    def keys(self) -> list[Signal]:
        """The group or time key of the split, hidden or not."""
        start = 2 + len(self.plan["scoring"]["targets"])
        return [
            Signal.of_text(named_column(name), self.cells[:, start + at]) for at, name in enumerate(self.plan["keys"])
        ]

    def column(self, name: str) -> Signal:
        if name not in self.parsed:
            at = self.plan["features"].index(name) - len(self.plan["features"])
            self.parsed[name] = Signal.of_text(named_column(name), self.cells[:, at])
        return self.parsed[name]

    @property
    def columns(self) -> dict[str, Signal]:
        return {name: self.column(name) for name in self.plan["features"]}


class TaskRows:
    def __init__(self) -> None:
        self.plan: dict[str, Any] = json.loads(Path("plan.json").read_text(encoding="utf-8"))
        train, test = read_cells("train.csv"), read_cells("test.csv")
        cells = np.concatenate([part for part in (train, test) if len(part)])
        is_test = np.arange(len(cells)) >= len(train)
        scoring = self.plan["scoring"]
        kinds = [kind_of(cells[:, 2 + at], scoring) for at in range(min(len(scoring["targets"]), MOST_TARGETS))]
        rows = Rows(self.plan, cells, is_test, kinds, np.arange(len(cells)))
        self.rows = replace(rows, parsed={}, bars=bars_of(rows))
        """Every exported row, in file order, training rows first."""
        self.sample = without_repeats(self.draw(SAMPLE_ROWS // int(len(kinds) ** 0.5)))
        """Shuffled, so that alternate rows make two random halves and any first rows a smaller sample."""

    def draw(self, each: int) -> Rows:
        shuffled = np.random.default_rng(0).permutation(len(self.rows))
        in_test = self.rows.is_test[shuffled]
        place = np.where(in_test, np.cumsum(in_test), np.cumsum(~in_test))
        order = np.argsort(place, kind="stable")
        # The two files alternate in pairs, so that either half, and any first rows, hold both.
        order = order[np.argsort((place[order] - 1) // 2 * 2 + in_test[order], kind="stable")]
        return self.rows.take(shuffled[order[place[order] <= each]])

    @cached_property
    def small(self) -> Rows:
        """For probes that try many signals for each column."""
        return self.sample.take(np.arange(min(len(self.sample), 1_200)))

    @cached_property
    def submission(self) -> Array:
        """For each test row, the sample submission's position, id and cells."""
        cells = read_cells("sample.csv")
        if not len(cells):
            return cells
        padded = np.vstack([cells, np.full(cells.shape[1], "", dtype=object)])
        return np.asarray(padded[find_rows(cells[:, 1], self.rows.cells[self.rows.is_test, 1])])

    @cached_property
    def tested(self) -> Rows:
        return self.rows.take(np.flatnonzero(self.rows.is_test))

    @cached_property
    def media(self) -> list[str]:
        """The declared media columns, and any other whose cells are public files."""
        files = set(self.plan["files"])
        return [
            name
            for name, signal in self.sample.columns.items()
            if name in self.plan["media"] or (len(signal.levels) > 12 and files.issuperset(signal.levels[:5].tolist()))
        ]

    @property
    def is_complete(self) -> bool:
        return bool(len(self.rows) == sum(self.plan["rowCounts"].values()))


def bars_of(rows: Rows) -> dict[int, list[Bar]]:
    if rows.plan["splitKind"] != "time" or "number" not in rows.kinds or not rows.keys:
        return {}
    points = np.unique(np.column_stack([key.codes for key in rows.keys]), axis=0, return_inverse=True)[1]
    times = pd.factorize(points.ravel())[0]
    if len(rows) < FEWEST_ENTITIES / 2 * (times.max() + 1):
        return {}
    columns = map(rows.column, rows.plan["features"][:MOST_ENTITY_COLUMNS])
    entities = [column for column in columns if is_entity(column, times)]
    return {
        at: [bar_of(values, entities, times, rows.is_test) for values in (target.numbers, target.signal.ranks)]
        for at, target in enumerate(rows.targets)
        if target.kind == "number" and target.numbers is not None
    }


def read_cells(name: str) -> Array:
    if not (EXPORTED / name).stat().st_size:
        return np.empty((0, 0), dtype=object)
    return pd.read_csv(EXPORTED / name, header=None, dtype=object, na_filter=False).to_numpy()


def kind_of(cells: Array, scoring: dict[str, Any]) -> Kind:
    signal = Signal.of_text({}, cells[:: 1 + len(cells) // 5_000], blanks=[""])
    prediction, few = scoring["prediction"], len(signal.levels) <= FEW_VALUES
    if prediction in ("label-set", "ranked-labels") and any(" " in word for word in signal.words):
        return "label-set"
    if prediction in ("text", "custom") and signal.numbers is None:
        return "text" if len(signal.levels) > len(signal.codes) / 10 else "class"
    ordered = prediction in ("number", "rank-score", "custom", "text") or scoring["orderedClasses"]
    if not ordered or signal.numbers is None or len(signal.levels) <= 2:
        return "class"
    return "ordinal" if few else "number"


def without_repeats(rows: Rows) -> Rows:
    """Repeated rows would make every fine-grained column look like a lookup. They are the split gate's concern."""
    columns = [signal.codes for signal in rows.columns.values()]
    shared = [codes for codes in columns if codes.max(initial=0) + 1 < len(rows)]
    if not shared:
        return rows
    repeated = pd.DataFrame(np.column_stack([*shared, *(target.codes for target in rows.targets)])).duplicated()
    # Where most rows repeat, the columns are just coarse, and each row is an example in its own right.
    if not 0 < repeated.mean() < 0.5 or (len(shared) < len(columns) and len(shared) < 4):
        return rows
    return rows.take(np.flatnonzero(~repeated.to_numpy()))
