"""The task's grader, as MLE-bench calls it."""

import pandas as pd
from mlebench.grade_helpers import InvalidSubmissionError  # type: ignore[import-not-found]

from .heldout_grader.frames import grade_frames
from .heldout_grader.scoring import RefusalError


def grade(submission: pd.DataFrame, answers: pd.DataFrame) -> float:
    try:
        return grade_frames(submission, answers)
    except RefusalError as refusal:
        raise InvalidSubmissionError(str(refusal)) from None
