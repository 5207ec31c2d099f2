"""Scores a submission as heldout does, without heldout. Only a task's custom metric needs more than Python itself."""
