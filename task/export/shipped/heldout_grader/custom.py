"""Runs a task's own metric.py, in this process."""

import math
import sys
from types import ModuleType

import pandas as pd

from .scoring import Comparison, GraderError, RefusalError, Rows

LONGEST_COMPLAINT = 500


def run_metric(source: str, answers: pd.DataFrame, submission: pd.DataFrame) -> float:
    """Each call gets a fresh copy of the metric, which can remember nothing of the last."""
    module = ModuleType(f"{__name__}_metric")
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    exec(compile(source, "metric.py", "exec"), module.__dict__)
    return float(module.score(answers.copy(), submission.copy()))


def complaint_about(source: str, answers: pd.DataFrame, submission: pd.DataFrame) -> str | None:
    try:
        run_metric(source, answers, submission)
    except Exception as error:
        return str(error)
    return None


def scores_all(source: str, answers: pd.DataFrame, submissions: list[pd.DataFrame]) -> bool:
    """A metric that scores right and wrong answers works, so a submission on which it fails is refused."""
    try:
        return all(math.isfinite(run_metric(source, answers, submission)) for submission in submissions)
    except Exception:
        return False


def custom_score(source: str, ids: list[str], comparison: Comparison) -> float:
    def frame(cells: Rows) -> pd.DataFrame:
        table = pd.DataFrame(cells, columns=comparison.scoring.targets, dtype=str)
        table.insert(0, comparison.scoring.id_column, ids)
        return table

    answers, submission = frame(comparison.answers), frame(comparison.predictions)
    moved = frame(comparison.answers[-1:] + comparison.answers[:-1])
    complaint = ""
    try:
        score = run_metric(source, answers, submission)
        if math.isfinite(score) or not scores_all(source, answers, [answers, moved]):
            return score
    except ValueError as error:
        complaint = str(error)
    except Exception as error:
        if not scores_all(source, answers, [answers, moved]):
            # Harnesses show a contestant the text of any exception, and this one's could quote an answer.
            raise GraderError(f"The task's metric failed with {type(error).__name__}.") from None

    if complaint_about(source, answers, answers) is not None:
        raise GraderError("The task's metric refuses the task's own answers.")
    # A complaint is passed on only if the metric also makes it without seeing any answer.
    is_safe = complaint and complaint == complaint_about(source, submission, submission)
    why = complaint[:LONGEST_COMPLAINT] if is_safe else "compare it with the format in the description."
    raise RefusalError("refused-by-metric", f"The task's metric refused the submission: {why}")
