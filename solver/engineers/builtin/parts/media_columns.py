"""Finds the columns that name files, and tells of files that could not be read."""

import pandas as pd

from .data import Array, Data


def media_columns(data: Data, kind: str) -> list[pd.Series]:
    return [data.rows[entry["column"]] for entry in data.task["media"] if entry["kind"] == kind]


def report_unread(paths: pd.Series, read: Array) -> None:
    unread = paths[paths.notna() & (read == 0)]
    if unread.empty:
        return
    message = f"{len(unread)} of the files in {paths.name!r} could not be read, such as {unread.iloc[0]!r}."
    if not read.any():
        raise ValueError(message)
    print(message, "They count as blank.")
