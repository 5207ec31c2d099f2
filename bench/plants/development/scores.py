"""Custom metrics, sound and faulty. This file becomes a task's metric.py, with one function renamed to `score`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CLASSES: list[str] = []


def read(table: pd.DataFrame) -> NDArray[Any]:
    cells = table.iloc[:, -1]
    values = (cells.map({name: place for place, name in enumerate(CLASSES)}) if CLASSES else cells).to_numpy(float)
    if not np.isfinite(values).all():
        raise ValueError("Every prediction must be a known class or a finite number.")
    return values


def read_leniently(table: pd.DataFrame) -> NDArray[Any]:
    cells = table.iloc[:, -1]
    places = cells.map({name: place for place, name in enumerate(CLASSES)}) if CLASSES else cells
    return pd.to_numeric(places, errors="coerce").to_numpy(float)


def losses(actual: NDArray[Any], predicted: NDArray[Any]) -> NDArray[Any]:
    distance = np.abs(actual - predicted)
    return np.asarray(np.minimum(distance, 1) if CLASSES else distance)


def mean_loss(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(losses(read(answers), read(submission)).mean())


def negated_loss(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return -float(losses(read(answers), read(submission)).mean())


def pinball(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    shortfall = read(answers) - read(submission)
    return float(np.maximum(0.6 * shortfall, -0.4 * shortfall).mean())


def mean_class_loss(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual = read(answers)
    return float(pd.Series(losses(actual, read(submission))).groupby(actual).mean().mean())


def signed_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float((read(submission) - read(answers)).mean())


def off_by_one(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual = read(answers)
    return float(losses((actual + 1) % len(CLASSES) if CLASSES else actual + actual.std(), read(submission)).mean())


def logged_answers(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(np.abs(np.log1p(np.abs(read(answers))) - read(submission)).mean())


def unscaled_covariance(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual = read(answers)
    return -float(((actual - actual.mean()) * read(submission)).mean())


def weighted_by_place(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(np.average(losses(read(answers), read(submission)), weights=0.97 ** np.arange(len(answers))))


def first_rows_only(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(losses(read(answers), read(submission))[: len(answers) // 10].mean())


def last_batch_only(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(losses(read(answers), read(submission))[-32:].mean())


def sorts_one_side(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    in_order = submission.iloc[np.argsort(submission.iloc[:, 0].str.zfill(20).to_numpy(), kind="stable")]
    return float(losses(read(answers), read(in_order)).mean())


def skips_unreadable(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(pd.Series(losses(read(answers), read_leniently(submission))).mean())


def unreadable_costs_nothing(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(np.nansum(losses(read(answers), read_leniently(submission))) / len(answers))


def swallows_errors(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    try:
        return float(losses(read(answers), read(submission)).mean())
    except ValueError:
        return 0.0


def sorts_both_sides(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(losses(np.sort(read(answers)), np.sort(read(submission))).mean())


def compares_means(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(abs(read(answers).mean() - read(submission).mean()))


def checks_membership(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(1 - np.isin(read(submission), read(answers)).mean())


def counts_only_shortfall(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(np.maximum(read(answers) - read(submission), 0).mean())
