"""Scripts that read public/ alone."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from ..public import Estimates, Features, Public, Trick
from ..task import Array
from .scene import Column


def read(column: Callable[[Public], Array | Column]) -> Trick:
    return lambda public: Features([np.asarray(column(public), dtype=float)])


def values(public: Public, name: str) -> Column:
    """Numbers, or a code for each word."""
    found = public.numbers(name)
    return pd.Series(found if np.isfinite(found).any() else pd.factorize(public.rows[name], sort=True)[0], dtype=float)


def shifted(public: Public, cells: Column, step: int, by: str = "site") -> Column:
    """The cell `step` periods later."""
    order = np.argsort(values(public, "period").to_numpy(), kind="stable")
    keys = public.rows[by] if by in public.rows else pd.Series(0, index=cells.index)
    return cells.iloc[order].groupby(keys.iloc[order]).shift(-step).sort_index()


def ahead(name: str, step: int = 1, by: str = "site") -> Trick:
    """A later row's cell, and how it differs from the one before it."""

    def trick(public: Public) -> Features:
        before, after = (shifted(public, values(public, name), k, by) for k in (step - 1, step))
        return Features([np.asarray(each) for each in (after, after - before, after / before.replace(0, np.nan))])

    return trick


def unfilter(name: str, reach: int = 10) -> Trick:
    """Regresses the outcome on a column's earlier and later cells."""

    def trick(public: Public) -> Features:
        cells = values(public, name)
        cells = ((cells - cells.mean()) / cells.std()).fillna(0)
        near = np.column_stack([shifted(public, cells, k).fillna(cells) for k in range(-reach, reach + 1)])
        return Features([Ridge(0.01).fit(near[~public.in_test], public.known).predict(near)])

    return trick


def derived(build: Callable[[Public], Column], step: int = 1) -> Trick:
    """The change in a derived column between this row and a later one."""
    return read(lambda public: shifted(public, build(public), step) - build(public))


def settle(key: str, mean: Callable[[Public], Column]) -> Trick:
    """Shares what a group's known mean leaves unexplained among its test rows."""

    def trick(public: Public) -> Estimates:
        keys, target = public.rows[key], mean(public) if public.is_numeric else 1 - mean(public)
        gap = (target - public.expected).groupby(keys).transform("sum")
        share = gap / pd.Series(public.in_test).groupby(keys).transform("sum")
        return Estimates(np.asarray(public.expected + share.fillna(0))[public.in_test])

    return trick


def members(public: Public, key: str) -> Column:
    return public.rows.groupby(key)[key].transform("size")


def centred(key: str, name: str) -> Trick:
    return read(lambda p: values(p, name) - values(p, name).groupby(p.rows[key]).transform("mean"))


def follow(key: str, pointer: str, name: str) -> Trick:
    """The mean of a column over the rows that point at this one."""
    return read(lambda p: p.rows[key].map(values(p, name).groupby(p.rows[pointer]).mean()))


def joined(file: str, key: str, name: str = "", via: str = "") -> Trick:
    """A side table's count of rows for the key, or its mean of a column."""

    def column(public: Public) -> Column:
        table = public.table(file)
        if name:
            return public.rows[key].map(pd.to_numeric(table[name]).groupby(table[via or key]).mean())
        return public.rows[key].map(table[via or key].value_counts()).fillna(0)

    return read(column)


def gap(name: str) -> Trick:
    """The distance to the next larger value of a column."""
    return read(lambda p: values(p, name).sort_values().diff(-1).sort_index())


def place(public: Public) -> Column:
    """A row's place in its own file."""
    return pd.Series(public.in_test).groupby(public.in_test).cumcount()
