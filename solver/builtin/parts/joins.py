"""Joins side tables."""

from .side_tables import join_side_tables

__all__ = ["join_side_tables"]
