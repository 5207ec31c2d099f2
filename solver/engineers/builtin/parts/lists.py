"""Makes columns of lists, which a task writes with a semicolon and a space between their items."""

import numpy as np
import pandas as pd

SEPARATOR = "; "
ROWS_TRIED = 1000
MOST_ITEMS = 60
MOST_CELLS = 50_000_000


def number_columns(items: pd.Series, rows: int) -> pd.DataFrame:
    """`items` is indexed by row. In lists of one length, such as embeddings, each place has its own meaning."""
    by_row = items.groupby(level=0)
    columns = by_row.agg(["size", "mean", "std", "min", "max", "first", "last"])
    width = int(columns["size"].max())
    if columns["size"].min() == width and rows * width <= MOST_CELLS:
        places = pd.DataFrame(items.to_numpy(np.float32).reshape(-1, width), index=columns.index)
        return pd.concat([places, columns[["mean", "std"]]], axis=1)
    return columns


def item_columns(items: pd.Series) -> pd.DataFrame:
    """Whether each row holds each of the commonest items."""
    common = items[items.isin(items.value_counts().index[:MOST_ITEMS])]
    return pd.get_dummies(common, dtype=np.float32).groupby(level=0).max().add_prefix("has ")


def list_columns(values: pd.Series) -> list[pd.DataFrame | pd.Series]:
    """What stands in for a column: itself, unless it holds lists."""
    sample = values.dropna().head(ROWS_TRIED).astype(str)
    if sample.empty or sample.str.contains(SEPARATOR, regex=False).mean() < 0.1:
        return [values]
    tried = sample.str.split(SEPARATOR).explode()
    are_numbers, recur = pd.to_numeric(tried, errors="coerce").notna().all(), tried.nunique() < len(tried) / 4
    if not are_numbers and not recur:
        return [values]
    items = values.dropna().astype(str).str.split(SEPARATOR).explode()
    blocks = []
    if are_numbers:
        blocks.append(number_columns(pd.to_numeric(items, errors="coerce"), len(values)).reindex(values.index))
    # Whole numbers in lists of many lengths may be codes, which count as words do.
    are_labels = not are_numbers or (recur and tried.str.isdigit().all() and "size" in blocks[0])
    if are_labels:
        blocks.append(item_columns(items).reindex(values.index, fill_value=0))
    named = [block.add_prefix(f"{values.name}/") for block in blocks]
    return [values, *named] if are_labels else [*named]


def expand_lists(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """`keys` are the columns that must stay as they are."""
    texts = [name for name in rows.select_dtypes(exclude=["number", "bool"]) if name not in keys]
    found = {name: list_columns(rows[name]) for name in texts}
    if all(len(blocks) == 1 and blocks[0].ndim == 1 for blocks in found.values()):
        return rows
    return pd.DataFrame(pd.concat([block for name in rows for block in found.get(name, [rows[name]])], axis=1))
