"""Stands in for the parts of MLE-bench that its graders import."""
