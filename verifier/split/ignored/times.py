"""What a contestant gains from the labels of the rows just before and after a row."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from .honest import FOLDS, JUDGED_ROWS, Floats, Indexes, gain_of, honest_misses

BLOCKS = 12
# How many time points on each side are averaged, for a hint at each reach.
REACHES = (0, 1, 4, 16)
TREND_DEGREE = 3
DAY_SECONDS = 86_400


def calendar(seconds: pd.Series) -> dict[str, pd.Series]:
    days = seconds / DAY_SECONDS
    return {"season": days % 365.25, "weekday": days // 1 % 7, "clock": days % 1}


def nearby_means(values: Floats, point: Indexes, reach: int) -> Floats:
    """The mean over the other rows within `reach` time points, shrunk where they are few."""
    counted = np.column_stack([values, np.ones(len(point))])
    running = np.column_stack([np.bincount(point + 1, column).cumsum() for column in counted.T])
    near = running[np.minimum(point + reach + 1, len(running) - 1)] - running[np.maximum(point - reach, 0)] - counted
    return np.asarray(near[:, :-1] / (near[:, -1:] + 1))


def measure_time(features: pd.DataFrame, y: Floats, times: pd.Series, dated: bool) -> dict[str, Any]:
    """Holds out stretches of time from a model that knows the date, the trend and the season."""
    rows = np.flatnonzero(times.notna())
    place = times.iloc[rows].rank(method="min").to_numpy() - 1
    blocks = np.unique(place * BLOCKS // max(len(rows), 1), return_inverse=True)[1]
    if blocks.max(initial=0) < FOLDS:
        return {"share": 0, "deviations": 0}
    # A long table is thinned by whole stretches, since thinning by rows would take each row's neighbours away.
    stretch = place * BLOCKS / len(rows) % 1
    kept = stretch < JUDGED_ROWS / len(rows)
    rows, place, blocks = rows[kept], place[kept], blocks[kept]

    known = features.assign(time=times, **(calendar(times) if dated else {})).iloc[rows]
    misses = honest_misses(known, y[rows], blocks % FOLDS)
    point = np.unique(place, return_inverse=True)[1]
    trend = np.vander(place / (place.max() or 1) - 0.5, min(TREND_DEGREE, point.max() // 4) + 1)
    labels, misses = (values - trend @ np.linalg.lstsq(trend, values)[0] for values in (y[rows], misses))
    hints = [nearby_means(values, point, reach) for values in (misses, labels) for reach in REACHES]
    return asdict(gain_of(misses, [labels - misses], hints))
