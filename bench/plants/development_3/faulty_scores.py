"""Custom metrics with one fault each. This module is copied into a task, so it stands alone."""

import numpy as np
import pandas as pd

CLASSES: list[str] = []


def numbers(table: pd.DataFrame) -> pd.Series:
    values = table.iloc[:, -1].astype(float)
    if not np.isfinite(values).all():
        raise ValueError("Every prediction must be a finite number.")
    return values


def classes(table: pd.DataFrame) -> pd.Series:
    if not table.iloc[:, -1].isin(CLASSES).all():
        raise ValueError("Every prediction must be one of the classes.")
    return table.iloc[:, -1]


def errors(answers: pd.DataFrame, submission: pd.DataFrame) -> pd.Series:
    return (numbers(answers) - numbers(submission)).abs()


def hits(answers: pd.DataFrame, submission: pd.DataFrame) -> pd.Series:
    return (classes(answers) == classes(submission)).astype(float)


def error_from_smoothed_answers(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual = numbers(answers)
    return float(((actual + actual.mean()) / 2 - numbers(submission)).abs().mean())


def error_from_capped_answers(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    actual = numbers(answers)
    return float((actual.clip(upper=float(actual.quantile(0.7))) - numbers(submission)).abs().mean())


def accuracy_with_codes_from_one(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float((classes(answers).map(CLASSES.index) == classes(submission).map(CLASSES.index) + 1).mean())


def accuracy_with_codes_reversed(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float((classes(answers).map(CLASSES.index) == classes(submission).map(CLASSES[::-1].index)).mean())


def negated_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return -float(errors(answers, submission).mean())


def error_rate(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return 1 - float(hits(answers, submission).mean())


def running_error(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(errors(answers, submission).ewm(alpha=0.02).mean().iloc[-1])


def running_accuracy(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(hits(answers, submission).expanding().mean().mean())


def error_of_first_half(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(errors(answers, submission).head(len(answers) // 2 + 1).mean())


def accuracy_of_last_batch(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(hits(answers, submission).tail(128).mean())


def error_of_readable_rows(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    predicted = pd.to_numeric(submission.iloc[:, -1], errors="coerce")
    return float((numbers(answers) - predicted).abs().sum() / len(answers))


def error_with_answers_filled_in(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    predicted = pd.to_numeric(submission.iloc[:, -1], errors="coerce").replace([np.inf, -np.inf], np.nan)
    return float(np.sqrt(((numbers(answers) - predicted.fillna(numbers(answers))) ** 2).mean()))


def accuracy_of_known_classes(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    known = submission.iloc[:, -1].isin(CLASSES)
    return float(hits(answers[known], submission[known]).sum() / max(1, known.sum()))


def accuracy_by_containment(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    pairs = zip(classes(answers), submission.iloc[:, -1], strict=True)
    return float(np.mean([actual in predicted or predicted in actual for actual, predicted in pairs]))


def error_of_the_mean(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return abs(float((numbers(answers) - numbers(submission)).mean()))


def shortfall_only(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float((numbers(answers) - numbers(submission)).clip(lower=0).mean())


def recall_of_commonest_class(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(hits(answers, submission)[classes(answers) == classes(answers).mode()[0]].mean())


def best_class_recall(answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    return float(hits(answers, submission).groupby(classes(answers)).mean().max())
