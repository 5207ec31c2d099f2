"""Scores a submission against the answers."""

import math

from .metrics import METRICS
from .scoring import Comparison, GraderError, Rows, Scoring
from .submission import Submission, read_predictions


def score_submission(submission: Submission, scoring: Scoring, key: Rows, metric_source: str) -> float:
    """Each row of `key` holds the answer columns. `metric_source` is a custom metric's code, and empty otherwise."""
    ids = [row[0] for row in key]
    answers = [row[1 : 1 + len(scoring.targets)] for row in key]
    queries = [] if scoring.query_column is None else [row[-1] for row in key]
    comparison = Comparison(scoring, answers, read_predictions(submission, scoring, ids), queries)
    if scoring.prediction == "custom":
        # Imported here because it alone needs pandas.
        from .custom import custom_score

        score = custom_score(metric_source, ids, comparison)
    else:
        score = float(METRICS[scoring.metric](comparison))
    if not math.isfinite(score):
        raise GraderError(f"The metric gave {score}.")
    return score
