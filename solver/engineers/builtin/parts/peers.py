"""Compares each row with the others of its query or group."""

import pandas as pd

from .data import Data
from .features import group_columns
from .table import DERIVED, Table

MOST_COMPARED = 40


def add_peers(data: Data, table: Table) -> None:
    for key in {name: None for name in group_columns(data.task) if name in data.rows}:
        columns = pd.DataFrame(dict(list(table.numbers.items())[:MOST_COMPARED]), index=data.rows.index)
        means = columns.groupby(data.rows[key], dropna=False).transform("mean")
        table.numbers |= {f"{name}/above peers": (values - means[name]).to_numpy() for name, values in columns.items()}
        table.numbers |= {f"{name}/peers": values.to_numpy() for name, values in means.items()}


DERIVED.append(add_peers)
