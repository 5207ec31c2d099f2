"""Looks up test rows, and training rows as a control, among the training rows. It measures; the caller judges.

`rows/rows.csv` has the training rows and then the test rows, each in a random order.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .media_view import fingerprints, media_neighbours
from .neighbours import REFERENCE_RANK, Indexes, Neighbours
from .table_view import table_neighbours
from .text_view import text_neighbours

Search = Callable[[Indexes, Indexes, Indexes], Neighbours]

CONTROL_ROWS = 3000


def open_view(view: dict[str, Any], rows: pd.DataFrame) -> tuple[Indexes, Search]:
    """A number for each row that equal rows share (-1 if there is nothing to compare), and the view's search."""
    cells = rows[view["columns"]]
    if view["kind"] == "table":
        identity = pd.factorize(pd.util.hash_pandas_object(cells, index=False))[0]
        return identity, partial(table_neighbours, cells)
    if view["kind"] == "text":
        texts = [" ".join(parts).strip() for parts in cells.fillna("").to_numpy()]
        return pd.factorize(pd.Series(texts).replace("", None))[0], partial(text_neighbours, texts)
    prints = fingerprints([Path("public", path) for path in cells.iloc[:, 0].fillna("")], view["kind"])
    identity = pd.factorize(pd.Series([row.tobytes() if row.any() else None for row in prints]))[0]
    return identity, partial(media_neighbours, prints, view["kind"])


def look_up(view: dict[str, Any], rows: pd.DataFrame) -> dict[str, Any] | None:
    is_test = rows["test"].to_numpy() == "true"
    rows = rows[is_test | (np.arange(len(rows)) < view["trainRows"])]
    is_test = rows["test"].to_numpy() == "true"
    identity, search = open_view(view, rows)
    train, test = np.flatnonzero(~is_test & (identity >= 0)), np.flatnonzero(is_test & (identity >= 0))
    # Equal training rows count once, or they would fill every place among the neighbours.
    pool = np.sort(train[np.unique(identity[train], return_index=True)[1]])
    if len(pool) < 3 * REFERENCE_RANK or len(test) == 0:
        return None
    place = np.full(identity.max() + 1, -1)
    place[identity[pool]] = np.arange(len(pool))
    copies = np.bincount(identity[train], minlength=len(place))

    queries = np.concatenate([test, train[:CONTROL_ROWS]])
    exact = copies[identity[queries]] > np.where(is_test[queries], 0, 1)
    found = search(pool, queries, np.where(exact, -1, place[identity[queries]]))
    twins = np.where(exact, pool[place[identity[queries]]], pool[found.nearest[:, 0]])
    labels, ids = pd.factorize(rows["label"])[0], rows["id"].to_numpy()
    measured = pd.DataFrame(
        {
            "id": ids[queries],
            "twin": ids[twins],
            "exact": exact,
            "closeness": found.closeness,
            "isolation": found.isolation,
            "sameLabel": labels[queries] == labels[twins],
            "neighboursAgree": (labels[queries, None] == labels[pool[found.nearest[:, 1:]]]).mean(axis=1),
        }
    ).to_dict("records")
    return {"trainRows": len(train), "test": measured[: len(test)], "control": measured[len(test) :]}


def main() -> None:
    plan = json.loads(Path("plan.json").read_text(encoding="utf-8"))
    types: dict[str, Any] = {name: float if numeric else object for name, numeric in plan["numeric"].items()}
    rows = pd.read_csv("rows/rows.csv", dtype=types, keep_default_na=False, na_values=[""])
    Path("lookups.json").write_text(json.dumps([look_up(view, rows) for view in plan["views"]]), encoding="utf-8")


if __name__ == "__main__":
    main()
