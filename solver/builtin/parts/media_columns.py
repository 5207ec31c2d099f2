"""Finds the columns that name files."""

import pandas as pd

from .data import Data


def media_columns(data: Data, kind: str) -> list[pd.Series]:
    return [data.rows[entry["column"]] for entry in data.task["media"] if entry["kind"] == kind]
