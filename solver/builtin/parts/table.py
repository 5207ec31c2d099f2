"""Sorts columns into numbers, categories and texts."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .data import Array, Data
from .features import ISO_DATE, MAX_CATEGORIES, MEDIA_READERS, as_numbers, calendar, group_columns


@dataclass
class Table:
    """Every column runs over the training rows, then the test rows. `numbers` is never empty."""

    # NaN is missing.
    numbers: dict[str, Array] = field(default_factory=dict)
    # Codes from 0, commonest first. Missing is a category like any other.
    categories: dict[str, Array] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)


def ranked_codes(values: pd.Series) -> Array:
    codes, _ = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes])


def read_table(data: Data) -> Table:
    table = Table()
    media = {entry["column"]: entry["kind"] for entry in data.task.get("media") or []}
    for name, values in data.rows.drop(columns=data.task["idColumn"], errors="ignore").items():
        sample = values.dropna().head(1000).astype(str)
        if sample.empty or name in group_columns(data.task) or (name in media and not MEDIA_READERS):
            continue
        if (numbers := as_numbers(values)) is not None:
            table.numbers[str(name)] = numbers
        elif sample.str.match(ISO_DATE).all():
            table.numbers |= {f"{name}/{at}": part for at, part in enumerate(calendar(values))}
        elif values.nunique() > MAX_CATEGORIES and sample.str.count(r"\S+").mean() >= 2:
            table.texts[str(name)] = values.fillna("").astype(str).tolist()
        else:
            table.categories[str(name)] = ranked_codes(values)
    table.numbers = table.numbers or {"nothing": np.zeros(len(data.rows))}
    return table
