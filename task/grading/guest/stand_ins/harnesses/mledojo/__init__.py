"""Stands in for the parts of MLE-Dojo that its metrics import."""
