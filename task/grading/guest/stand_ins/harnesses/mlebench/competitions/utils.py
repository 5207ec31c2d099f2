"""The names of functions and parameters are MLE-bench's, since graders call them by keyword."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..grade_helpers import InvalidSubmissionError


class MaskError(AssertionError, ValueError):
    """Graders catch an AssertionError here. One that does not has still met a bad value."""


def paired(submission: pd.DataFrame, answers: pd.DataFrame, id_column: str, columns: Any) -> tuple[Any, Any]:
    """The true and predicted values of a column or a list of them, in the order of their ids."""
    needed = [id_column, *(columns if isinstance(columns, list) else [columns])]
    truth = answers[list(dict.fromkeys(needed))].sort_values(id_column)
    if missing := [name for name in needed if name not in submission.columns]:
        raise InvalidSubmissionError(f"The submission lacks the columns {missing}.")
    predicted = submission.sort_values(id_column)
    if predicted[id_column].tolist() != truth[id_column].tolist():
        raise InvalidSubmissionError("The submission must have one row for each test id.")
    return truth[columns].to_numpy(), predicted[columns].to_numpy()


def prepare_for_accuracy_metric(
    submission: pd.DataFrame, answers: pd.DataFrame, target_column: str, id_column: str
) -> dict[str, Any]:
    truth, predicted = paired(submission, answers, id_column, target_column)
    return {"y_true": truth, "y_pred": predicted}


def prepare_for_auroc_metric(
    submission: pd.DataFrame, answers: pd.DataFrame, id_col: str, target_col: str
) -> dict[str, Any]:
    truth, chances = paired(submission, answers, id_col, target_col)
    if not pd.to_numeric(submission[target_col], errors="coerce").between(0, 1).all():
        raise InvalidSubmissionError(f"{target_col} must hold probabilities, from 0 to 1.")
    return {"y_true": truth, "y_score": chances}


def one_hot_dfs_to_log_loss_inputs(
    submission_one_hot: pd.DataFrame, answers_one_hot: pd.DataFrame, id_column: str = "id", apply_softmax: bool = True
) -> dict[str, Any]:
    classes = [name for name in answers_one_hot.columns if name != id_column]
    truth, chances = paired(submission_one_hot, answers_one_hot, id_column, classes)
    if apply_softmax and not (np.isin(chances, (0, 1)).all() and np.allclose(chances.sum(axis=1), 1)):
        chances = softmax(chances, axis=1)
    return {"y_true": truth, "y_pred": chances}


def rle_decode(rle_string: str, height: int, width: int) -> Any:
    """Pairs of a start, counted from 1 down each column in turn, and a length."""
    if not isinstance(rle_string, str):
        raise MaskError("A mask must be text.")
    numbers = [int(word) for word in rle_string.split()]
    mask = np.zeros(height * width, dtype=bool)
    end = 0
    for start, length in zip(numbers[::2], numbers[1::2], strict=True):
        if start <= end or length <= 0:
            raise MaskError("A mask's runs must be positive and in order, and must not overlap.")
        end = start + length - 1
        mask[start - 1 : end] = True
    return mask.reshape((height, width), order="F")


def rles_to_masks(rl_encodings: Sequence[str], image_heights: Sequence[int], image_widths: Sequence[int]) -> list[Any]:
    return [rle_decode(*image) for image in zip(rl_encodings, image_heights, image_widths, strict=False)]
