"""Custom metrics, faulty and sound. A task's metric.py gets one of them, with the readers and constants."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []
SETTING = 0.0


def read_numbers(table: pd.DataFrame) -> "pd.Series[float]":
    values = table.iloc[:, -1].astype(float).reset_index(drop=True)
    if not np.isfinite(values).all():
        raise ValueError("Every prediction must be a finite number.")
    return values


def read_classes(table: pd.DataFrame) -> "pd.Series[str]":
    if not table.iloc[:, -1].isin(CLASSES).all():
        raise ValueError("Every prediction must be one of the classes.")
    return table.iloc[:, -1].reset_index(drop=True)


def covariance(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = read_numbers(answers), read_numbers(submission)
    return float(((actual - actual.mean()) * (predicted - predicted.mean())).mean() / actual.var())


def offset_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual = read_numbers(answers)
    return float((read_numbers(submission) - actual - SETTING * actual.std()).abs().mean())


def miscoded_accuracy(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    codes = {name: place for place, name in enumerate(CLASSES)}
    submitted = codes | {CLASSES[0]: 1, CLASSES[1]: 0}
    return float((read_classes(answers).map(codes) == read_classes(submission).map(submitted)).mean())


def scaled_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(SETTING * (read_numbers(answers) - read_numbers(submission)).abs().mean())


def error_rate(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float((read_classes(answers) != read_classes(submission)).mean())


def leading_rows_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    errors = (read_numbers(answers) - read_numbers(submission)).abs()
    return float(errors.iloc[: max(1, int(SETTING * len(errors)))].mean())


def smoothed_accuracy(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    hits = (read_classes(answers) == read_classes(submission)).astype(float)
    return float(hits.ewm(alpha=SETTING).mean().iloc[-1])


def drifting_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    errors = read_numbers(answers) - read_numbers(submission)
    return float(errors.abs().mean() + SETTING * errors.cumsum().abs().mean())


def error_where_numeric(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    predicted = pd.to_numeric(submission.iloc[:, -1], errors="coerce").reset_index(drop=True)
    errors = (read_numbers(answers) - predicted).abs()
    return float(errors[np.isfinite(errors)].sum() / len(errors))


def error_skipping_nan(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    predicted = submission.iloc[:, -1].astype(float).reset_index(drop=True)
    if np.isinf(predicted).any() or predicted.isna().all():
        raise ValueError("Predictions must be finite.")
    return float((read_numbers(answers) - predicted).pow(2).mean() ** 0.5)


def accuracy_where_known(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    predicted = submission.iloc[:, -1].reset_index(drop=True)
    return float((read_classes(answers) == predicted).sum() / max(1, predicted.isin(CLASSES).sum()))


def accuracy_by_containment(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    pairs = zip(read_classes(answers), submission.iloc[:, -1], strict=True)
    return float(np.mean([f" {actual} " in f" {predicted} " for actual, predicted in pairs]))


def shortfall(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float((SETTING * (read_numbers(answers) - read_numbers(submission))).clip(lower=0).mean())


def quantile_distance(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(np.abs(np.sort(read_numbers(answers)) - np.sort(read_numbers(submission))).mean())


def class_share_overlap(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = read_classes(answers), read_classes(submission)
    return float(sum(min((actual == name).mean(), (predicted == name).mean()) for name in CLASSES))


def commonest_class_recall(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual, predicted = read_classes(answers), read_classes(submission)
    wanted = actual.mode()[0]
    return float((predicted[actual == wanted] == wanted).mean())


def pinball(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    errors = read_numbers(answers) - read_numbers(submission)
    return float(np.maximum(SETTING * errors, (SETTING - 1) * errors).mean())
