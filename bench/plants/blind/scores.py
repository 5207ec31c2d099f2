"""Scores a submission against the answers."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CLASSES: list[str] = []


def paired_cells(answers: pd.DataFrame, submission: pd.DataFrame) -> tuple["pd.Series[str]", "pd.Series[str]"]:
    key, target = answers.columns[0], answers.columns[-1]
    truth, guess = (table.astype(str).set_index(key)[target].sort_index() for table in (answers, submission))
    if not truth.index.equals(guess.index):
        raise ValueError("Each id must appear once.")
    return truth, guess


def paired_numbers(answers: pd.DataFrame, submission: pd.DataFrame) -> NDArray[np.float64]:
    pair = np.array([cells.astype(float) for cells in paired_cells(answers, submission)])
    if not (abs(pair) < 1e100).all():
        raise ValueError("Each prediction must be a finite number.")
    return pair


def paired_counts(answers: pd.DataFrame, submission: pd.DataFrame) -> NDArray[np.float64]:
    """The share of rows with each true class (down) and predicted class (across)."""
    truth, guess = paired_cells(answers, submission)
    if not guess.isin(CLASSES).all():
        raise ValueError("Each prediction must be one of the classes.")
    return np.array([[((truth == down) & (guess == across)).mean() for across in CLASSES] for down in CLASSES])


def earth_mover(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float(abs(np.sort(truth) - np.sort(guess)).mean())


def moment_gap(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float(abs(truth.mean() - guess.mean()) + abs(truth.std() - guess.std()))


def nearest_match(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    distances = abs(truth[:, None] - guess)
    return float(distances.min(axis=0).mean() + distances.min(axis=1).mean())


def error_and_spread(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float(abs(truth - guess).mean() + 2 * abs(truth.std() - guess.std()))


def covariance_size(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float(abs(np.mean((truth - truth.mean()) * (guess - guess.mean()))))


def interval_hits(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_cells(answers, submission)
    values, ends = truth.astype(float), guess.str.split(":")
    margin = values.std() / 2
    return float(values.between(ends.str[0].astype(float) - margin, ends.str[-1].astype(float) + margin).mean())


def share_gap(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    shares = paired_counts(answers, submission)
    return float(abs(shares.sum(axis=0) - shares.sum(axis=1)).sum() / 2)


def mention_rate(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_cells(answers, submission)
    hits = pd.Series([name in cell for name, cell in zip(truth, guess, strict=True)], index=truth.index)
    return float(hits.groupby(truth).mean().mean())


def wrong_calls(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_cells(answers, submission)
    if not guess.isin([*CLASSES, "refer"]).all():
        raise ValueError("Each prediction must be a class or `refer`.")
    return float(((guess != truth) & (guess != "refer")).groupby(truth).mean().mean())


def accuracy_and_coverage(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    shares = paired_counts(answers, submission)
    return float((np.trace(shares) + (shares.sum(axis=0) > 0).sum() / (shares.sum(axis=1) > 0).sum()) / 2)


def huber(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    errors = abs(truth - guess) / truth.std()
    return float(np.where(errors < 1.5, errors**2 / 2, 1.5 * errors - 1.125).mean())


def concordance(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float(1 - np.mean((truth - guess) ** 2) / (truth.var() + guess.var() + (truth.mean() - guess.mean()) ** 2))


def ordered_pairs(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float((np.sign(guess[:, None] - guess)[truth[:, None] > truth].mean() + 1) / 2)


def lopsided_squares(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float(np.mean(np.where(guess < truth, 0.6, 0.4) * (truth - guess) ** 2))


def relative_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    truth, guess = paired_numbers(answers, submission)
    return float(abs(truth - guess).sum() / abs(truth - np.median(truth)).sum())


def kappa(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    shares = paired_counts(answers, submission)
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((np.trace(shares) - chance) / (1 - chance))


def mean_miss_rate(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    shares = paired_counts(answers, submission)
    present = shares.sum(axis=1) > 0
    return float(1 - np.mean(np.diag(shares)[present] / shares.sum(axis=1)[present]))
