class CompetitionMetrics:
    """A subclass adds evaluate(y_true, y_pred) and validate_submission(submission, ground_truth)."""

    def __init__(self, higher_is_better: bool = True) -> None:
        self.higher_is_better = higher_is_better


class InvalidSubmissionError(Exception):
    """Raised by a metric to refuse a submission."""
