"""Joins side tables: a row that a key names gives its columns, and several rows give a summary."""

import pandas as pd

from .data import INPUT, Data, read_options
from .features import JOINS

MOST_SHARES = 6


def summarise(side: pd.DataFrame, key: str) -> pd.DataFrame:
    keys, columns = side[key], side.drop(columns=key)
    numbers = columns.select_dtypes(["number", "bool"]).astype(float)
    blocks = [keys.groupby(keys).size().to_frame("rows")]
    blocks += [numbers.groupby(keys).agg(kind).add_suffix(f"/{kind}") for kind in ("mean", "std", "min", "max", "sum")]
    for name, values in columns.drop(columns=numbers.columns).items():
        blocks.append(values.groupby(keys).nunique().to_frame(f"{name}/distinct"))
        counts = values.value_counts()
        for level in counts.index[counts.to_numpy() > len(values) / 50][:MOST_SHARES]:
            blocks.append((values == level).groupby(keys).mean().to_frame(f"{name}/share of {level}"))
    return pd.concat(blocks, axis=1)


def join_summaries(data: Data) -> None:
    # Rows that exist only for training examples, or only up to the test's start, would teach what test rows lack.
    for table in (table for table in data.task["sideTables"] if table["rows"] == "all"):
        side = pd.read_csv(INPUT / table["file"], **read_options([key["references"] for key in table["keys"]]))
        for key in (key for key in table["keys"] if key["column"] in data.rows):
            references = key["references"]
            by_key = side.set_index(references) if side[references].is_unique else summarise(side, references)
            values = data.rows[key["column"]].convert_dtypes().astype(str)
            joined = by_key.reindex(pd.Index(values)).reset_index(drop=True)
            data.rows = pd.concat([data.rows, joined.add_prefix(f"{key['column']}/{table['file']}/")], axis=1)


JOINS.append(join_summaries)
