"""Joins side tables: a row that a key names gives its columns, and several rows give their count and means."""

import pandas as pd

from .data import INPUT, Data, read_options
from .features import JOINS


def join_side_tables(data: Data) -> None:
    for table in data.task["sideTables"]:
        # Rows that exist only for training examples would teach a pattern that test rows lack.
        if table["rows"] != "all":
            continue
        side = pd.read_csv(INPUT / table["file"], **read_options([key["references"] for key in table["keys"]]))
        for key in table["keys"]:
            if key["column"] not in data.rows:
                continue
            references = key["references"]
            if side[references].is_unique:
                by_key = side.set_index(references)
            else:
                groups = side.groupby(references)
                by_key = groups.mean(numeric_only=True).assign(rows=groups.size())
            values = data.rows[key["column"]].convert_dtypes().astype(str)
            joined = by_key.reindex(pd.Index(values)).reset_index(drop=True)
            data.rows = pd.concat([data.rows, joined.add_prefix(f"{key['column']}/{table['file']}/")], axis=1)


JOINS.append(join_side_tables)
