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
from .neighbours import REFERENCE_RANK, Floats, Indexes, Neighbours
from .table_view import table_neighbours
from .text_view import text_neighbours

Search = Callable[[Indexes, Indexes, Indexes], Neighbours]

# With fewer of its rows in training than this, a test set was cut so as to keep equal rows together.
STRAY_SHARE = 0.005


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


def guessing_error(labels: pd.Series, asked: Indexes, others: Indexes) -> Floats:
    """The squared error of the mean of the other rows' labels: in ranks for a number, as a Brier score for a class."""
    if pd.api.types.is_float_dtype(labels):
        places = labels.rank(pct=True).fillna(0.5).to_numpy()
        return np.asarray((places[asked] - places[others].mean(axis=1)) ** 2)
    codes = pd.factorize(labels)[0]
    votes = codes[others]
    right, united = (votes == codes[asked, None]).mean(axis=1), (votes[:, None] == votes[:, :, None]).mean(axis=(1, 2))
    return np.asarray((1 + united) / 2 - right).clip(0)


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

    control = train[: view["controlRows"]]
    # Where the split kept equal rows together, a test row has lost its equals, so a control row must lose its own.
    together = (copies[identity[test]] > 0).mean() < STRAY_SHARE
    if together and not view["everyRow"]:
        test, control = (side[np.sort(np.unique(identity[side], return_index=True)[1])] for side in (test, control))
    queries = np.concatenate([test, control])
    exact = copies[identity[queries]] > np.where(is_test[queries], 0, len(rows) if together else 1)
    found = search(pool, queries, np.where(exact, -1, place[identity[queries]]))
    twins = np.where(exact, pool[place[identity[queries]]], pool[found.nearest[:, 0]])
    ids = rows["id"].to_numpy()
    measured = pd.DataFrame(
        {
            "id": ids[queries],
            "twin": ids[twins],
            "exact": exact,
            "closeness": found.closeness,
            "isolation": found.isolation,
            "twinError": guessing_error(rows["label"], queries, twins[:, None]),
            "neighboursError": guessing_error(rows["label"], queries, pool[found.nearest[:, 1:]]),
        }
    ).to_dict("records")
    return {"trainRows": len(train), "test": measured[: len(test)], "control": measured[len(test) :]}


def main() -> None:
    plan = json.loads(Path("plan.json").read_text(encoding="utf-8"))
    types: dict[str, Any] = {name: float if numeric else object for name, numeric in plan["numeric"].items()}
    rows = pd.read_csv("rows/rows.csv", dtype=types, keep_default_na=False, na_values=[""])
    Path("measured.json").write_text(json.dumps([look_up(view, rows) for view in plan["views"]]), encoding="utf-8")


if __name__ == "__main__":
    main()
