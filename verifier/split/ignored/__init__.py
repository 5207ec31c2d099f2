"""Measures what a contestant gains from an entity or a time order that the split ignores."""
