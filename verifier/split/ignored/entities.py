"""Finds the columns whose values stand for things that have several rows each, and what knowing the thing gains."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from .honest import FOLDS, JUDGED_ROWS, Floats, Indexes, gain_of, honest_misses, totals

# Why a column is taken for an entity, strongest first. Without any of these it is an ordinary category or number.
SIGNS = ["subject", "text", "id", "traits", "panel", "small-groups", "measurement"]
MOST_MEASURED = 4
LEAST_RELATED_ROWS = 50
# A category's commonest values hold more of the rows than this, whatever it is called.
LARGEST_TYPICAL_SHARE = 0.06
# A small group's rows, as a share of the square root of all rows.
SMALL_GROUP = 0.8
# With fewer, a category may be no more than somebody's guess at the class.
VALUES_PER_CLASS = 3
# How much of the way from chance to always the rows of one entity agree in a trait.
TRAIT_AGREEMENT = 0.95
LEAST_TRAITS = 2
# A number that several entities happen to share agrees with their other measurements only this often.
PARTIAL_AGREEMENT = 0.3
# A column that follows the key this closely is computed from it, and is no further trait.
DERIVED_CORRELATION = 0.8
MEASUREMENT_VALUES = 10
# Unless related rows have targets this much more alike than strangers do, no model is worth fitting.
LEAST_RESEMBLANCE = 0.02


@dataclass
class Entity:
    columns: list[str]
    sign: str
    # -1 where the key is missing or no row of another unit (a declared group, or a set of equal rows) shares it.
    codes: Indexes
    resemblance: float


def pairs_of(codes: Indexes) -> tuple[Indexes, Indexes]:
    """Each row with the next that has its code."""
    order = np.argsort(codes, kind="stable")
    same = (codes[order[1:]] == codes[order[:-1]]) & (codes[order[1:]] >= 0)
    return order[:-1][same], order[1:][same]


def joint(first: Indexes, second: Indexes) -> Indexes:
    return np.asarray(pd.factorize((first + 1) * (second.max() + 2) + second + 1)[0])


def sharing(codes: Indexes) -> Indexes:
    """For each row, how many have its code."""
    return np.bincount(codes + 1)[codes + 1]


class Table:
    def __init__(self, features: pd.DataFrame, y: Floats, classes: int, groups: Indexes) -> None:
        self.features, self.y, self.classes, self.groups = features, y, classes, groups
        self.codes = {str(name): pd.factorize(values, sort=True)[0] for name, values in features.items()}
        self.chance = {name: float(sharing(codes).mean() / len(y)) for name, codes in self.codes.items()}

    def is_number(self, name: str) -> bool:
        return pd.api.types.is_float_dtype(self.features[name])

    def traits(self, name: str, key: Indexes, least: float) -> list[str]:
        """The other columns in which rows with one key agree."""
        first, second = (rows[:JUDGED_ROWS] for rows in pairs_of(key))
        found = []
        for other, codes in self.codes.items():
            chance = self.chance[other]
            if other == name or chance > 0.8 or (codes[first] == codes[second]).mean() < chance + least * (1 - chance):
                continue
            both_numbers = self.is_number(name) and self.is_number(other)
            if not (both_numbers and abs(np.corrcoef(self.codes[name], codes)[0, 1]) > DERIVED_CORRELATION):
                found.append(other)
        return found

    def is_panel(self, name: str, occasions: list[str]) -> bool:
        """Whether each value has one row for each year, wave or the like, where chance would give it several."""
        key = self.codes[name]
        others = sharing(key).mean() - 1
        return any(
            others * self.chance[other] > 0.3 and sharing(joint(key, self.codes[other])).mean() < 1.01
            for other in occasions
        )

    def entity(self, name: str, named: str | None, occasions: list[str]) -> Entity | None:
        columns, key = [name], self.codes[name]
        if len(pairs_of(key)[0]) < LEAST_RELATED_ROWS:
            return None
        if named is None and self.is_number(name):
            constant = self.traits(name, key, TRAIT_AGREEMENT)
            for other in self.traits(name, key, PARTIAL_AGREEMENT):
                is_measurement = self.is_number(other) and self.codes[other].max() >= MEASUREMENT_VALUES
                # The builder drops a row that lacks any part of its key.
                if is_measurement and other not in constant and self.codes[other].min() >= 0:
                    columns, key = [*columns, other], np.where(key < 0, -1, joint(key, self.codes[other]))
        related = (key >= 0) & (sharing(key) > sharing(joint(key, self.groups)))
        key = np.where(related, key, -1)
        first, second = pairs_of(key)
        if len(first) < LEAST_RELATED_ROWS:
            return None
        resemblance = 1 - ((self.y[first] - self.y[second]) ** 2).sum(axis=1).mean() / (2 * self.y.var(axis=0).sum())
        typical = sharing(key)[related].mean()
        if not resemblance >= LEAST_RESEMBLANCE:
            return None
        if named in ("subject", "text"):
            sign = named
        elif typical > LARGEST_TYPICAL_SHARE * len(key):
            return None
        elif named == "id":
            sign = named
        elif len(self.traits(name, key, TRAIT_AGREEMENT)) >= LEAST_TRAITS:
            sign = "traits"
        elif self.is_panel(name, occasions):
            sign = "panel"
        # An entity's values grow in number with the table, and a category's only gain rows.
        elif typical <= SMALL_GROUP * np.sqrt(len(key)) and len(key) >= VALUES_PER_CLASS * self.classes * typical:
            sign = "measurement" if self.is_number(name) and (self.features[name] % 1).any() else "small-groups"
        else:
            return None
        return Entity(columns, sign, key, float(resemblance))

    def measure(self, entity: Entity, known: pd.DataFrame) -> dict[str, Any]:
        """Holds whole entities out from a model, and then tells it the labels of each row's fellows."""
        count = entity.codes.max() + 1
        draws = np.random.default_rng(0).permutation(count + len(self.y))
        draws = draws[np.where(entity.codes < 0, count + np.arange(len(self.y)), entity.codes)]
        rows = np.sort(np.argsort(draws, kind="stable")[: max(JUDGED_ROWS, 20 * len(draws) // len(set(draws)))])
        folds = np.unique(draws[rows], return_inverse=True)[1] % FOLDS
        names = [name for name in entity.columns if not self.is_number(name)]
        misses = honest_misses(known.iloc[rows].drop(columns=names), self.y[rows], folds)

        related = entity.codes[rows] >= 0
        misses, rows = misses[related], rows[related]
        key = np.unique(entity.codes[rows], return_inverse=True)[1]
        own = joint(key, self.groups[rows])
        labels = self.y[rows] - self.y[rows].mean(axis=0)
        fellows = (sharing(key) - sharing(own) + 1)[:, None]
        hints: list[Floats] = [(totals(values, key) - totals(values, own)) / fellows for values in (misses, labels)]
        # What a quantity's adjacent values tell as well is a curve that the model fitted badly, and no entity.
        is_quantity = not names and entity.sign in ("small-groups", "measurement")
        allowed = [adjacent_means(misses, key)] if is_quantity else []
        return {
            "columns": entity.columns,
            "sign": entity.sign,
            "holdsGroups": bool(own.max() + 1 == len(set(self.groups[rows]))),
            **asdict(gain_of(misses, [labels - misses, *allowed], hints)),
        }


def adjacent_means(values: Floats, key: Indexes) -> Floats:
    means = np.column_stack([np.bincount(key, column) / np.bincount(key) for column in values.T])
    padded = np.pad(means, ((1, 1), (0, 0)))
    return np.asarray(padded[key] + padded[key + 2]) / 2


def measure_entities(
    table: Table, known: pd.DataFrame, named: dict[str, str | None], occasions: list[str]
) -> list[dict[str, Any]]:
    """`known` is all that an honest model may use, and `named` what each candidate's name or kind says of it."""
    found = [entity for name, sign in named.items() if (entity := table.entity(name, sign, occasions))]
    found.sort(key=lambda entity: (SIGNS.index(entity.sign), -entity.resemblance))
    distinct = {frozenset(entity.columns): entity for entity in found}
    return [table.measure(entity, known) for entity in list(distinct.values())[:MOST_MEASURED]]
