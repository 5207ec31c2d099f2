"""The task's metric, as MLE-Dojo calls it."""

import importlib
import sys
import uuid
from pathlib import Path
from types import ModuleType

import pandas as pd
from mledojo.metrics.base import CompetitionMetrics, InvalidSubmissionError  # type: ignore[import-not-found]

# MLE-Dojo loads this file by its path, outside any package. Each task's grader needs a package of its own.
package = ModuleType(f"heldout_grader_{uuid.uuid4().hex}")
package.__path__ = [str(Path(__file__).resolve().with_name("heldout_grader"))]
sys.modules[package.__name__] = package
frames = importlib.import_module(".frames", package.__name__)
scoring = importlib.import_module(".scoring", package.__name__)


class HeldoutMetrics(CompetitionMetrics):  # type: ignore[misc]
    def __init__(self) -> None:
        rules = scoring.load_scoring()
        super().__init__(rules.higher_is_better)
        self.value = rules.targets[0] if len(rules.targets) == 1 else rules.targets

    def evaluate(self, y_true: pd.DataFrame, y_pred: pd.DataFrame) -> float:
        try:
            return float(frames.grade_frames(y_pred, y_true))
        except scoring.RefusalError as refusal:
            raise InvalidSubmissionError(str(refusal)) from None

    def validate_submission(self, submission: pd.DataFrame, ground_truth: pd.DataFrame) -> str:
        """Only a custom metric knows which cells it accepts, so a submission is validated by scoring it."""
        self.evaluate(ground_truth, submission)
        return "Submission is valid."
