class InvalidSubmissionError(Exception):
    """Raised by a grader to refuse a submission."""
